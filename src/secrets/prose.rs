//! Passwords, PINs, keys and recovery phrases told in English, Korean and Chinese sentences.

use std::ops::Range;

use super::names::looks_generated;
use super::value::{Value, has_digit, is_technical, listed};
use super::{Hit, Rule};

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule { kind: "recovery phrase", triggers: "phrase|passphrase|seed words|recovery words|mnemonic|복구|시드|니모닉|助记词", read: phrase,
        pattern: r#"(?:(?i:(?:seed|recovery|backup|secret) (?:phrase|words)|pass ?phrase|mnemonic(?: phrase)?)(?: (?:for|to|of)(?: [A-Za-z']+){1,4}?)?(?: is| are| was|:| ?=)|(?:복구|시드) ?(?:문구|구문)[은는:]|니모닉[은:]|助记词[是为：:])[:：\s]*["'“]?([a-z]+(?:,? [a-z]+){2,23})"#,
        sample: "my seed phrase is «tulip rain orbit candle fox maple»." },
    Rule { kind: "password", triggers: "password|passwd|pass|pw", read: english,
        pattern: r"(?i)\b(?:pass ?(?:word|phrase|code)|passwd|pwd?|(?:wi-?fi|my|admin|root) pass)\b(?: (?:for|to|on|of|at|in|i|we|that)(?: [a-z0-9'’.@/_-]+){1,6}?)??(?:, [a-z ]{3,20},)?(?:,? (?:is|was|will be|should be|has been|remains|to|as|now|still|just|simply|actually|currently|always|set|reset|changed|updated|it['’]?s|literally|probably|either)\b|['’]s|\*{0,2} ?[:=：](?:\*\*)?| [-–—]|\? it['’]?s)+:?\s+()",
        sample: "the wifi password for the office is «sunflower»." },
    Rule { kind: "password", triggers: "password|passwd|passcode|passphrase|pw", read: unannounced,
        pattern: r"(?i)\b(?:password|passwd|passcode|passphrase|pw) (?:from [!-~]+ to )?()", sample: "log in as ann with password «Tulip#¦42» please" },
    Rule { kind: "password", triggers: "password", read: before_noun,
        pattern: r"(?i)([!-~]+) (?:is|as) (?:my|our|the) (?:[a-z-]+ ){0,2}password\b", sample: "I use «Tulip#¦42» as my bank password" },
    Rule { kind: "password", triggers: "login|credentials|creds|user/pass", read: unannounced,
        pattern: r"(?i)\b(?:login|credentials|creds)(?: is| are|:) [a-z0-9@._-]+(?: / |[/:])()", sample: "the login is ann / «Tulip#¦42»" },
    Rule { kind: "PIN", triggers: "pin|door|gate|alarm|garage|lock|safe |access code|keypad", read: pin,
        pattern: r#"(?i)\b(?:pin(?: code| number)?|(?:door|gate|alarm|garage|lock|lockbox|unlock|safe|access|keypad) (?:code|combination))(?: (?:for|to|on|of)(?: [a-z']+){1,4}?)?(?: is| was| to| now| still|'s|번호|[ :：="'*은는을를码是为])+(\d{4,8}|\d\d?(?:[ -]\d\d?){2,5})\b"#,
        sample: "my debit card PIN is «4821»." },
    Rule { kind: "password", triggers: "비밀번호|비밀 번호|비번|암호|패스워드|핀번호|핀 번호|pw", read: korean,
        pattern: r"(?:비밀 ?번호|비번|암호|패스워드|핀 ?번호|\b(?i:pw)[는은를])(?:[은는이가을를도]|[ :：=]|이제|그냥|지금|현재|아직|원래|바로|새로|어제|오늘|아마|일단|다시|[네여] ?자리|섯 ?자리|[46]자리|(?:바꿨|변경했)(?:어|는데)요?[.,]?|말인데,?|알려줄게[.,]?)*()",
        sample: "내 비밀번호는 «tulip¦rain»이야." },
    Rule { kind: "password", triggers: "密码|密碼|口令", read: chinese,
        pattern: r"(?:密[码碼]|口令)(?:[是为為 :：=就还也改成了到设設置定换換叫]|已经|已|现在|目前|应该|修改|更改|重置|默认|我|刚|被)*()", sample: "密码改成了«tulip¦rain»。" },
    Rule { kind: "key or token", triggers: "key|token|secret|키는|키가|토큰|密钥|秘钥|令牌", read: key,
        pattern: r"(?:(?i:\b(?:api|access|secret|private|license|encryption|my|recovery) key|\btoken|\bsecret)(?:(?: for(?: [A-Za-z]+){1,4}?)? (?:is|was):? |:? |[은는:] ?| ?[是为：] ?)|(?:키|토큰)[은는이가] |(?:密钥|秘钥|令牌)[是为：: ]+)()",
        sample: "my API key is «q7Rw2Lm¦Z9xTb4Kd8»." },
];

/// Words that carry a sentence on, or that describe a password and do not give it.
const ORDINARY: &str = "the a an and but not too very this that these those what which who where when why how something \
    anything nothing everything one same different other another my your his her its our their mine yours you them him \
    here there now then also only still again back out off over down for from with without into about like than in on at to \
    of is are was be been must should will can cannot could may has have it or if so no yes please enter least \
    weak weaker strong stronger short shorter long longer simple easy easier hard harder complex secure insecure safe unsafe \
    good bad fine okay great terrible awful wrong right correct incorrect valid invalid new old blank empty unique random \
    private public common obvious set reset sent lost forgotten stolen gone known unknown shown written given taken chosen \
    kept broken found made put due ready present absent important necessary mandatory sensitive case-sensitive plain plaintext \
    clear default temporary permanent enough better worse best similar identical unchanged numeric alphanumeric lowercase \
    uppercase tough tricky silly stupid dumb lame crap garbage ridiculous impossible essential crucial critical fake real \
    work works login log change update continue proceed access unlock match expire protect verify confirm use open \
    somewhere elsewhere anywhere inside below above today yesterday tomorrow soon later never always sufficient robust \
    solid decent perfect fresh stale active inactive current anyone someone everyone others well ok all any some more \
    field option flag argument parameter instead prompt bcrypt scrypt argon hash confidential personal overdue \
    ancient history rubbish trash awesome cool super pretty quite rather really kind sort way far almost already \
    dead toast pathetic basic generic funny weird crazy memorable mine literal lengthy faulty accurate adequate \
    characters letters digits numbers symbols words";

pub(super) fn is_ordinary(word: &str) -> bool {
    let word = word.trim_matches(|c: char| c.is_ascii_punctuation()).to_ascii_lowercase();
    let derived = ["ed", "ing", "ly", "able", "ible", "less", "n't", "tion", "ive", "ous"]
        .iter()
        .any(|ending| word.ends_with(ending));
    listed(ORDINARY, &word) || (derived && word.len() > 4 && !word.ends_with("fly"))
}

fn english(hit: &Hit) -> Option<Range<usize>> {
    punctuated(hit).or_else(|| english_value(hit))
}

/// After "is", a jumble of letters, digits and punctuation is the password, however much it looks like code.
fn punctuated(hit: &Hit) -> Option<Range<usize>> {
    let word = hit.after.split(|c: char| !c.is_ascii_graphic()).next()?.trim_end_matches(['.', ',', ';', '?', ')']);
    let jumble = word.starts_with(char::is_alphanumeric) && word.contains(char::is_alphabetic) && has_digit(word);
    let punctuated = word.contains(['(', '[', '{', '<', ';', ',', '.']) && !word.contains(['"', '\'', '`']);
    (hit.lead.ends_with(" is ") && word.len() >= 6 && jumble && punctuated && !is_technical(word))
        .then_some(0..word.len())
}

/// The length of a password of several words that fills the rest of the sentence.
pub(super) fn several_words(text: &str) -> Option<usize> {
    let clause = text.split(['.', ',', ';', '\n']).next()?.trim_end();
    let words: Vec<_> = clause.split(' ').take(7).collect();
    // A long row of full words may hold one that also describes passwords.
    let allowed = usize::from(words.len() >= 4 && words.iter().all(|word| word.len() >= 5));
    let plain = words.iter().all(|word| word.chars().all(char::is_alphanumeric))
        && words.iter().filter(|word| is_ordinary(word)).count() <= allowed;
    ((3..=6).contains(&words.len()) && plain && clause.starts_with(char::is_alphabetic)).then_some(clause.len())
}

fn english_value(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let (before, lead) = (hit.before.to_ascii_lowercase(), hit.lead.to_ascii_lowercase());
    let link = lead.split_whitespace().next_back()?;
    let changed = ["chang", "set", "updat", "switch"].iter().any(|verb| before.contains(verb) || lead.contains(verb));
    if link.ends_with(['=', ':', '*']) && !lead.contains(" is") {
        // A label in a sentence. Code is the business of the assignment rules.
        let stated = value.is_unlike_a_word() && value.text.contains(|c: char| !c.is_alphabetic() && c != '_');
        let short = lead.starts_with("pw:") && value.ends_clause() && !is_ordinary(value.text) && !value.is_code();
        let quoted = value.quoted && !value.text.contains(' ') && lead.contains(" for ");
        return (!link.ends_with('=') && !value.text.contains([')', ' ']) && (stated || short || quoted))
            .then_some(value.bytes);
    }
    if (listed("to as", link) && !changed) || listed("set reset changed updated", link) {
        return None;
    }
    if value.quoted {
        let emphasis =
            hit.after.starts_with('*') && !value.is_unlike_a_word() && value.text.split(' ').any(is_ordinary);
        let complaint = value.text.split(' ').all(is_ordinary) && !before.ends_with("my ");
        return (!emphasis && !complaint && !value.is_code()).then_some(value.bytes);
    }
    if value.is_unlike_a_word() {
        return Some(value.bytes);
    }
    let owned = before
        .split_whitespace()
        .rev()
        .take(4)
        .any(|word| listed("my our the his her their wifi wi-fi new admin", word) || word.ends_with("'s"))
        || before.trim_end().is_empty();
    let conditional = before.split_whitespace().rev().take(3).any(|word| listed("if whether when unless ensure", word));
    let hyphenated_prose = value.text.matches('-').count() < 3 && value.text.split('-').any(is_ordinary);
    let plain = value.text.len() >= 4
        && !hyphenated_prose
        && !value.is_code()
        && !has_digit(value.text)
        && !is_technical(value.text);
    if !owned || conditional || link.len() < 2 {
        return None;
    }
    if plain && value.ends_clause() { Some(value.bytes) } else { several_words(hit.after).map(|length| 0..length) }
}

/// With no verb to announce it, only a value that is plainly no word counts.
fn unannounced(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let marked = value.text.trim_end_matches('!').contains(|c: char| c.is_ascii_digit() || "!@#$".contains(c));
    let quoted =
        value.quoted && hit.after.starts_with(['"', '\'', '“']) && value.text.chars().all(char::is_alphanumeric);
    (value.is_unlike_a_word() && marked && !value.text.contains(' ') || quoted).then_some(value.bytes)
}

fn before_noun(hit: &Hit) -> Option<Range<usize>> {
    unannounced(&Hit { after: hit.candidate, ..*hit }).filter(|_| !hit.after.contains("password manager"))
}

fn phrase(hit: &Hit) -> Option<Range<usize>> {
    const GRAMMAR: &str =
        "the a an is to of and but so for in on not too very my your that it you with as by used please";
    let words: Vec<_> = hit.candidate.split(' ').take_while(|word| !listed(GRAMMAR, word)).collect();
    let ordinary = words.iter().filter(|word| is_ordinary(word)).count();
    let enough = if hit.lead.to_ascii_lowercase().starts_with("pass") { 3 } else { 6 };
    (words.len() >= enough && ordinary * 2 < words.len()).then(|| 0..words.join(" ").trim_end_matches(',').len())
}

fn pin(hit: &Hit) -> Option<Range<usize>> {
    let postal = hit.lead.to_ascii_lowercase().starts_with("pin code") && hit.candidate.len() == 6;
    let measured = listed("ohm ohms hz khz mv ma mm rpm times", hit.after.split_whitespace().next().unwrap_or(""));
    (!postal && !measured && hit.candidate.len() >= 4).then_some(0..hit.candidate.len())
}

/// Latin letters or digits after a Korean or Chinese lead-in stand out by themselves, unless they count something.
fn foreign_value<'a>(hit: &Hit<'a>) -> Option<Value<'a>> {
    const COUNTERS: &str = "자 글자 개 년 일마다 비트 번 회 位 个 次 年 天 字";
    let value = Value::at_start_of(hit.after)?;
    let rest = value.rest.trim_start();
    let counts = !value.text.contains(char::is_alphabetic) && COUNTERS.split(' ').any(|unit| rest.starts_with(unit));
    let word = value.text.chars().all(char::is_alphabetic) && value.text.len() >= 4 && !is_technical(value.text);
    let joined = value.text.contains('-') && !has_digit(value.text) && !is_technical(value.text);
    (!counts && (value.quoted || value.is_unlike_a_word() || word || joined)).then_some(value)
}

fn korean(hit: &Hit) -> Option<Range<usize>> {
    const ENDINGS: &str =
        "이야 야 이에요 예요 에요 입니다 이고 고 인데 이다 임 이었 였 이라 라고 이니 니까 이거든 거든 이지 이요 요";
    const DESCRIPTIONS: &str = "뭐 뭔 무엇 무슨 어디 얼마 몇 언제 비밀 아니 필수 기본 문제 중요 보안 생일 생년 번호 이름 자리 그대로 그거 이거 \
        동일 똑같 같은 다른 정보 숫자 영문 문자 암호 오류 만료 예전 하나 별개 선택 처음 개인 최소 상태 엉망 걱정 초기 임시 해시 평문 것 걸";
    if let Some(value) = foreign_value(hit) {
        let rest = value.rest.trim_start();
        let told = !rest.starts_with(char::is_alphabetic)
            || ENDINGS.split(' ').any(|ending| rest.starts_with(ending))
            || is_change(rest);
        return (told || value.quoted || has_digit(value.text)).then_some(value.bytes);
    }
    // A Korean word is a password only as the whole predicate of the sentence.
    let word = hit.after.split(|c: char| !c.is_alphanumeric() && !"!@#".contains(c)).next()?.trim_end_matches('!');
    let rest = &hit.after[word.len()..];
    let copula =
        ["이야", "이에요", "예요", "입니다", "이고", "인데", "야"].iter().find_map(|ending| word.strip_suffix(ending));
    let stem = copula.or_else(|| {
        let stem = word.strip_suffix("으로").or_else(|| word.strip_suffix('로'))?;
        is_change(&hit.after[stem.len()..]).then_some(stem)
    })?;
    let obligation = word.ends_with('야')
        && !word.ends_with("이야")
        && rest
            .strip_prefix(' ')
            .is_some_and(|rest| rest.starts_with(['해', '하', '한', '할', '합', '함', '돼', '되', '된', '됩']));
    let described = DESCRIPTIONS.split(' ').any(|description| stem.contains(description))
        || stem.ends_with(['적', '거', '어', '해', '꿔', '중']);
    let topic = hit.lead.trim_end().ends_with(['은', '는', '을', '를', ':']) && hit.lead.ends_with(' ');
    (topic && stem.chars().count() >= 2 && !obligation && !described && !rest.starts_with('?')).then_some(0..stem.len())
}

/// Whether the text says "changed to" of the word before it.
fn is_change(rest: &str) -> bool {
    let verb = rest.trim_start_matches('으').strip_prefix("로 ");
    verb.is_some_and(|verb| {
        ["바꿨", "바꿈", "바뀌었", "변경했", "설정했", "했", "해놨", "해뒀", "정했"]
            .iter()
            .any(|done| verb.starts_with(done))
    })
}

fn chinese(hit: &Hit) -> Option<Range<usize>> {
    const DESCRIPTIONS: &str = "什么 什麼 多少 啥 哪 谁 怎 如何 不 没 否 的 了 很 太 最 一个 一种 一样 一串 用 我 你 他 她 这 那 吗 呢 生日 \
        加密 明文 安全 错 对 必 随机 默认 空 保 数字 字母 位 码 重要 关键 存 在 由 指 可以 需要 要 隐私 秘密 正确 个 第一 必填";
    let announced = hit.lead.contains(['是', '为', '為', '成', ':', '：', '=']);
    if let Some(value) = foreign_value(hit) {
        let modifies = !has_digit(value.text)
            && !hit.before.ends_with("我的")
            && value.rest.trim_start().starts_with(char::is_alphabetic);
        return (if value.quoted {
            announced || value.text.is_ascii()
        } else {
            !modifies && (announced || has_digit(value.text))
        })
        .then_some(value.bytes);
    }
    let word = hit.after.split(|c: char| !c.is_alphanumeric()).next()?;
    let told = hit.lead.ends_with(['是', '成', '了']) && announced && !hit.after[word.len()..].starts_with(['？', '?']);
    let described = DESCRIPTIONS.split(' ').any(|description| word.contains(description));
    (told && !word.is_ascii() && (3..=12).contains(&word.chars().count()) && !described).then_some(0..word.len())
}

fn key(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    (looks_generated(value.text) && !value.is_code() && !value.text.contains(' ')).then_some(value.bytes)
}
