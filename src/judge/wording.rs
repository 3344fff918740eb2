//! Makes a piece of a message read well alone. It only trims and mends grammar: the quote stays beside it, exact.

use std::ops::Range;

use super::clauses::gives_name;
use crate::text::cues::Words;

/// These steer the talk, with or without a comma after them.
const FILLERS: &str = "oh|ah|and|also|btw|but|so|um|uh|hm|hmm|ok|okay|hey|hi|hello|fyi|anyway|actually|honestly|plus|yeah|yea|yep|\
    by the way|for context|for the record|just so you know|you know|to be honest|tbh|remember that|keep in mind that|note that|\
    아|음|그리고|근데|그런데|참고로|그나저나|사실|안녕|안녕하세요";
/// These do so only before a comma.
const LEAD_INS: &str = "well|yes|no|that's wrong|thats wrong|that is wrong|that's not right|scratch that|아니|그거 틀렸어|你记错了|不对|right|sure|thanks|great|however|on another note|on a different note|that reminds me|unrelated|\
    come to think of it|now that you mention it|哦|嗯|啊|对了|另外|还有|话说|其实|顺便说一下|你好|您好";
const TAILS: [&str; 9] = [" btw", " lol", " haha", " tbh", " fyi", " by the way", "ㅋ", "ㅎ", "ㅠ"];

pub(crate) fn statement(message: &str, bytes: Range<usize>) -> String {
    let mut text = message[bytes.clone()].trim();
    while let Some(rest) = without_opening(text).or_else(|| TAILS.iter().find_map(|tail| text.strip_suffix(tail))) {
        text = rest.trim_matches([' ', ',', '，']);
    }
    let before = message[..bytes.start].trim_end();
    match () {
        () if text.is_empty() => message[bytes].trim().to_owned(),
        // "I'm Dana, a nurse" is two facts, and the second has lost its subject.
        () if Words::new(text).opens("_a_|_an_") && gives_name(before.trim_end_matches(" and")) => {
            format!("I'm {text}")
        }
        () => closed(text),
    }
}

fn without_opening(text: &str) -> Option<&str> {
    let after = |opening: &str, marks: &[char]| {
        let rest = text.get(opening.len()..).filter(|_| text[..opening.len()].eq_ignore_ascii_case(opening))?;
        let rest = rest.starts_with(marks).then(|| rest.trim_start_matches([' ', ',', '，', '!', '-', '—', ':']))?;
        // "So far" and "also known as" go on, where "so I moved" starts afresh.
        let is_bare = text[opening.len()..].starts_with(' ') && opening.is_ascii();
        (!is_bare || !Words::new(rest).opens("_far_|_many_|_much_|_that_|_do_|_size_|_how_|_what_")).then_some(rest)
    };
    let steers = || {
        let (opening, rest) = text.split_once(',')?;
        let points_back = Words::new(rest).has("_it_|_them_|_him_|_her_|_his_|_their_|_there_|_that_|_one_|_those_");
        (Words::new(opening).opens("_speaking_of_|_talking_of_|_talking_about_") && !points_back).then_some(rest)
    };
    let filler = FILLERS.split('|').find_map(|filler| after(filler, &[' ', ',', '!', ':']));
    filler.or_else(|| LEAD_INS.split('|').find_map(|lead_in| after(lead_in, &[',', '，', '!']))).or_else(steers)
}

/// Korean gives a request's background in a clause that hangs in the air once the request is gone. This ends it as a
/// note would.
fn closed(text: &str) -> String {
    let stem = |ending| text.strip_suffix(ending);
    if let Some(noun) = stem("인데").or(stem("인데요")) {
        return format!("{noun}임");
    }
    // This 이 stays, as it may be the noun's own: 고양이고.
    if let Some(noun) = stem("이고").or(stem("이라서")) {
        return format!("{noun}이다");
    }
    match stem("는데").or(stem("는데요")) {
        // A syllable's place in Unicode tells whether it ends in a consonant.
        Some(verb)
            if verb.ends_with(|last: char| {
                ('가'..='힣').contains(&last) && !(last as u32 - '가' as u32).is_multiple_of(28)
            }) =>
        {
            format!("{verb}음")
        }
        Some(verb) => [("하", "함"), ("다니", "다님"), ("키우", "키움"), ("쓰", "씀")]
            .iter()
            .find_map(|(open, noted)| Some(format!("{}{noted}", verb.strip_suffix(open)?)))
            .unwrap_or_else(|| text.to_owned()),
        None => text.to_owned(),
    }
}
