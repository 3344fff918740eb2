//! Takes out of a reply what it quotes of its thread. A quote stays where it is the only copy of its words.

use std::sync::LazyLock;

use regex::Regex;

use super::said::Said;

/// How far a header in a quote reaches, and "On …, … wrote:" when it is wrapped.
const HEADER_LINES: usize = 14;
const ATTRIBUTION_LINES: usize = 3;
const ATTRIBUTION_BYTES: usize = 400;

macro_rules! patterns {
    ($($name:ident = $pattern:expr;)+) => {$(
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new(&$pattern).expect("the pattern is valid"));
    )+};
}

fn field(names: &str) -> String {
    format!(r"(?i)^[*|\s]*(?:{names})[*\s]*[:：|]")
}

patterns! {
    FROM = field("from|von|de|da|van|från|от|보낸 ?사람|보낸 ?이|发件人|寄件者|寄件人|差出人");
    DATE = field("sent|date|gesendet|datum|envoyé|enviado(?: el)?|fecha|data|inviato|verzonden|skickat|отправлено|\
        보낸 ?날짜|보낸 ?시간|날짜|发送时间|发送日期|时间|日期|寄件日期|傳送時間|送信日時");
    TO = field("to|b?cc|reply-to|importance|an|à|para|a|aan|till|кому|받는 ?사람|받는 ?이|참조|收件人|收件者|抄送人?|副本|宛先");
    SUBJECT = field(r"subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|тема|제\s*목|主\s*题|主旨|件名");
    ORIGINAL = "(?i)^-{2,}\\s*(?:original(?: message| appointment)?|reply message|ursprüngliche nachricht|message d'origine|\
        mensaje original|원본 ?(?:메일|메시지)|原始邮件|原始郵件|回复的原邮件|元のメッセージ)\\s*-{2,}$";
    FORWARDED = "(?i)^(?:-{2,}\\s*|begin )(?:forwarded message|weitergeleitete nachricht|message transféré|mensaje reenviado|\
        전달된 ?(?:메일|메시지)|转发的?(?:邮件|消息)|轉寄的?郵件)|^(?:전달된 메시지 시작|下面是被转发的邮件)";
    RULE = "^[-_=]{10,}$";
    INITIALS = r"^\s*[A-Z]{1,4}>";
    WROTE = "(?i)(?:wrote(?: on .*)?|writes|schrieb.*|a écrit|escribió|escreveu|ha scritto|schreef.*|skrev.*|написал.*|пишет|\
        작성함?|작성한 내용|写道|寫道|書きました)\\s*[:：]$";
    DATED_ADDRESS = r"[0-9]{4}.*[0-9]{1,2}.*<\s*\S+@\S+\s*>\s*[:：]?$";
    OPENING = r"^(?:(?:On|Am|Le|El|Il|Em|Op|Den|At)\s.*[0-9]|[在於]? ?[0-9]{4}[-/.년年 ])";
}

/// What became of the mail that a reply answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parent {
    InThread,
    /// As spam or trash, which a quote must not bring back.
    LeftOut,
    Missing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Own,
    /// Says whose words follow.
    Frame,
    /// Behind `>`, under a line that names its date or sender.
    Attributed,
    /// Behind `>`, or under a quoted header. People write answers in there, and paste other things.
    Quoted,
}

pub(super) fn without_quotes(body: &str, parent: Parent, said: &mut Said) -> String {
    let lines: Vec<&str> = body.lines().collect();
    let kinds = classify(&lines);
    let (mut is_kept, mut kept_last) = (vec![true; lines.len()], false);
    for (at, (line, kind)) in lines.iter().zip(&kinds).enumerate() {
        kept_last = match (kind, parent) {
            (Line::Own, _) => continue,
            (Line::Frame, _) | (_, Parent::LeftOut) | (Line::Attributed, Parent::InThread) => false,
            _ => said.holds(&INITIALS.replace(line, "")).map_or(kept_last, |is_repeat| !is_repeat),
        };
        is_kept[at] = kept_last;
    }
    // A frame stays with its quote. Over a few answers that are left of one, it would name the wrong author.
    let (mut balance, mut is_in_frame) = (0_isize, false);
    for at in (0..lines.len()).rev() {
        if is_in_frame && kinds[at] != Line::Frame {
            balance = 0;
        }
        is_in_frame = kinds[at] == Line::Frame;
        match kinds[at] {
            Line::Own => {}
            Line::Frame => is_kept[at] = balance > 0,
            _ => balance += bare(lines[at]).len().cast_signed() * if is_kept[at] { 1 } else { -1 },
        }
    }
    let (mut text, mut is_after_cut) = (String::new(), false);
    for (line, is_kept) in lines.into_iter().zip(is_kept) {
        if !is_kept || is_after_cut && line.trim().is_empty() {
            is_after_cut = true;
            continue;
        } else if std::mem::take(&mut is_after_cut) && !text.is_empty() {
            text.truncate(text.trim_end().len());
            text.push_str("\n\n");
        }
        text.extend([line, "\n"]);
    }
    text.trim_end().to_owned()
}

fn is_marked(line: &str) -> bool {
    line.trim_start().starts_with('>')
}

fn bare(line: &str) -> &str {
    line.trim_start_matches(|letter: char| letter == '>' || letter.is_whitespace()).trim_end()
}

fn classify(lines: &[&str]) -> Vec<Line> {
    let mut kinds = Vec::with_capacity(lines.len());
    let (mut marked, mut unmarked) = (Line::Quoted, Line::Own);
    while kinds.len() < lines.len() {
        let rest = &lines[kinds.len()..];
        if unmarked == Line::Own && !is_marked(rest[0]) && FORWARDED.is_match(bare(rest[0])) {
            kinds.resize(lines.len(), Line::Own);
        } else if let Some(length) = header(rest) {
            unmarked = if is_marked(rest[0]) { unmarked } else { Line::Quoted };
            kinds.resize(kinds.len() + length, Line::Frame);
        } else if let Some((length, is_exact)) = attribution(rest) {
            let is_over_marks =
                rest[length..].iter().find(|line| !line.trim().is_empty()).is_some_and(|line| is_marked(line));
            if is_exact && is_over_marks {
                marked = Line::Attributed;
            } else if is_exact && !is_marked(rest[0]) {
                unmarked = Line::Quoted;
            }
            let kind = if is_exact || is_over_marks { Line::Frame } else { unmarked };
            kinds.resize(kinds.len() + length, kind);
        } else {
            kinds.push(match kinds.last() {
                Some(Line::Frame) if bare(rest[0]).is_empty() => Line::Frame,
                _ if is_marked(rest[0]) => marked,
                _ if INITIALS.is_match(rest[0]) => Line::Quoted,
                _ => unmarked,
            });
        }
    }
    kinds
}

/// How many lines are a quoted header, such as Outlook's "From:", "Sent:" and "Subject:", with the rule above it.
fn header(lines: &[&str]) -> Option<usize> {
    let lines = &lines[..lines.len().min(HEADER_LINES)];
    let first = bare(lines[0]);
    let is_announced = ORIGINAL.is_match(first);
    let above = usize::from(is_announced || RULE.is_match(first));
    let from = above + lines[above..].iter().take_while(|line| above > 0 && bare(line).is_empty()).count();
    let is_field = |line: &str| [&FROM, &DATE, &TO, &SUBJECT].iter().any(|field| field.is_match(line));
    if !lines.get(from).is_some_and(|line| FROM.is_match(bare(line)) || is_announced && is_field(bare(line))) {
        return is_announced.then_some(1);
    }
    let (mut end, mut has_date, mut has_subject) = (from, false, false);
    for (at, line) in lines.iter().map(|line| bare(line)).enumerate().skip(from) {
        // A long list of recipients is wrapped.
        if is_field(line) && (at == from || end == from || is_announced || !FROM.is_match(line)) {
            end = at + 1;
            has_date |= DATE.is_match(line);
            has_subject |= SUBJECT.is_match(line);
        } else if has_subject || !line.is_empty() && !line.contains(['@', ';']) {
            break;
        }
    }
    (is_announced || has_date && (has_subject || lines[from].contains('@'))).then_some(end)
}

/// How many lines are "On …, … wrote:", and whether they name a date or an address, as a program's would.
fn attribution(lines: &[&str]) -> Option<(usize, bool)> {
    let first = bare(lines[0]);
    if first.len() > ATTRIBUTION_BYTES {
        return None;
    } else if !OPENING.is_match(first) {
        let is_exact = || first.contains('@') && first.contains('<');
        return (first.ends_with([':', '：']) && WROTE.is_match(first)).then(|| (1, is_exact()));
    }
    let mut joined = String::new();
    for (at, line) in lines.iter().take(ATTRIBUTION_LINES).enumerate() {
        let words = bare(line);
        // The writer's own "On the 5th we meet" can stand right above the program's line.
        if at > 0 && (words.is_empty() || OPENING.is_match(words) || is_marked(line) != is_marked(lines[0])) {
            break;
        }
        joined.extend([" ", words]);
        if WROTE.is_match(&joined) {
            return Some((at + 1, true));
        }
    }
    let is_over_marks = lines.iter().skip(1).take(2).any(|line| is_marked(line));
    (is_over_marks && DATED_ADDRESS.is_match(first)).then_some((1, true))
}
