//! Card, bank account and government id numbers: by checksum where there is one, otherwise by the words before them.

use std::ops::Range;

use super::value::listed;
use super::{Hit, Rule};

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule { kind: "card number", triggers: "", read: card,
        pattern: r"\b(\d{13,19}|\d{4}[ -]\d{6}[ -]\d{4,5}|\d{4}(?:(?:[ \t.-]|  | - )\d{4}){3}(?:[ -]\d{3})?)\b", sample: "pay with «4539 1488 ¦0343 6467» 123" },
    Rule { kind: "IBAN", triggers: "", read: iban,
        pattern: r"\b([A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?)\b", sample: "to «DE89 3704 0044 ¦0532 0130 00» EUR" },
    Rule { kind: "social security number", triggers: "", read: unless_otherwise_named,
        pattern: r"\b([0-8]\d\d-\d\d-\d{4})\b", sample: "it is «536-¦22-1847»." },
    Rule { kind: "resident registration number", triggers: "", read: unless_otherwise_named,
        pattern: r"\b(\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01]) ?- ?[1-8]\d{6})\b", sample: "«900412-¦1234567»입니다" },
    Rule { kind: "resident id number", triggers: "", read: chinese_id,
        pattern: r"\b([1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dXx])\b", sample: "我是«110105¦19491231002X»。" },
    Rule { kind: "card security code", triggers: "cvv|cvc|security code|보안코드|보안 코드|安全码", read: whole,
        pattern: r#"(?i:\bcv[vc]2?|security code|보안 ?코드|安全码)(?: is| was| code| number| on the back|번호|[ :："'=는은是为码])*(\d{3,4})\b"#, sample: "CVV is «831»" },
    Rule { kind: "bank account number", triggers: "account|acct|a/c|routing|sort code|iban|checking|savings|card|aba|bsb", read: named_number,
        pattern: r#"(?i)\b(?:(?:account|acct\.?|a/c|card)[ _]?(?:number|num|no\b\.?|#)|(?:bank|checking|savings) account|(?:credit|debit) card|(?:routing|aba|bsb)(?:[ _]number)?|acct|sort code|iban)(?: (?:at|with|for|on)(?: [a-z']+){1,4}?)?(?: is| was|'s|[ :=#"'*`(-])*((?:[A-Z]{2})?\d+(?:[ -]\d{2,})*)\b"#,
        sample: "my account number at the bank is «0048 2917 55»." },
    Rule { kind: "bank account number", triggers: "account", read: account_after_bank_words,
        pattern: r"(?i)\baccount(?: is|:)? (\d+(?:[ -]\d{2,})*)\b", sample: "wire it to account «48291755»" },
    Rule { kind: "bank account number", triggers: "계좌|통장|은행|뱅크|농협|신한|국민|우리|하나|기업|카드|새마을|우체국|토스|卡号|账号|帐号|账户|帳號|银行卡|信用卡|储蓄卡", read: cjk_account,
        pattern: r"(?:(?:계좌|통장|카드 ?번호|은행|뱅크|농협|卡号|账号|帐号|账户|帳號|银行卡|信用卡|储蓄卡)[^\d\n.。]{0,12}|(?:신한|국민|우리|하나|기업|새마을금고|우체국|토스) )(\d+(?:[ -]\d{2,})*)\b",
        sample: "계좌번호는 신한 «110-482-917553»이야" },
    Rule { kind: "government id number", triggers: "ssn|social|passport|licen|national i|tax|itin |ein |id number|id card|aadhaar|medicare|nhs|identity", read: named_number,
        pattern: r#"(?i)\b(?:ssn|social(?: security| insurance)?|passport|driv(?:er['’]?s?|ing)[ _]licen[cs]e|licen[cs]e number|national (?:id|insurance)|tax(?:payer)?[ _](?:id|file)|itin|ein|(?:government|state|resident) id|id card|identity card|aadhaar|medicare|nhs)(?:[ _]?(?:number|num|no\b\.?))?(?: is| was|'s|[ :=#"'*`(,-])*((?-i:[A-Z]{2}(?: \d\d){3} [A-D]|[A-Z]{0,5}-?\d[A-Z0-9]*(?:[ -]\d{2,})*))\b"#,
        sample: "my passport number is «K48291755», issued 2019" },
    Rule { kind: "government id number", triggers: "주민|여권|면허|외국인|身份证|身份證|护照|護照|驾照|驾驶证|社保", read: named_number,
        pattern: r"(?:주민(?:등록)? ?번호|여권|면허증?|외국인 ?등록|身份[证證]|护照|護照|驾照|驾驶证|社保)[^\dA-Z\n.。,，]{0,8}([A-Z]{0,2}\d[A-Z0-9]*(?:[ -]\d{2,}X?)*)\b",
        sample: "护照号码是«E48291755»。" },
];

/// Whether eight digits stand close together, as they do in every number that needs no context.
pub(super) fn has_long_number(text: &[u8]) -> bool {
    let mut rest = text;
    while let Some(start) = rest.iter().position(u8::is_ascii_digit) {
        let run = rest[start..]
            .iter()
            .take_while(|byte| matches!(byte, b'0'..=b'9' | b' ' | b'\t' | b'-' | b'.' | b'A'..=b'Z'));
        let (number, after) = rest[start..].split_at(run.count());
        if number.iter().filter(|byte| byte.is_ascii_digit()).count() >= 8 {
            return true;
        }
        rest = after;
    }
    false
}

fn digits(text: &str) -> impl DoubleEndedIterator<Item = u32> {
    text.chars().filter_map(|c| c.to_digit(10))
}

fn whole(hit: &Hit) -> Option<Range<usize>> {
    Some(0..hit.candidate.len())
}

fn mentions(text: &str, words: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    words.split('|').any(|word| lower.contains(word))
}

const HARMLESS_NUMBERS: &str = "order|isbn|tracking|invoice|serial|imei|timestamp|phone|ticket|part n|sku|reference|\
    주문|송장|전화|연락처|订单|单号|电话|手机|快递|qq";

const SERIAL_NUMBERS: &str =
    "id ids uid ts tweet snowflake seed nonce hash checksum offset barcode ean txn transaction trace";

/// Rejects a piece of a longer code or a fraction, and a number that is introduced as something else.
fn unless_otherwise_named(hit: &Hit) -> Option<Range<usize>> {
    let joined = |mut side: std::str::Chars| matches!((side.next(), side.next()), (Some('-' | '.'), Some(c)) if c.is_ascii_hexdigit());
    let behind: String = hit.before.chars().rev().take(2).collect();
    let near = &hit.before[hit.before.floor_char_boundary(hit.before.len().saturating_sub(24))..];
    let mut words = near.rsplit(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty() && *word != "is");
    // An id that is written in groups is a person's.
    let is_id = hit.candidate.bytes().all(|byte| byte.is_ascii_digit())
        && hit.candidate.len() != 18
        && words
            .next()
            .is_some_and(|word| listed(SERIAL_NUMBERS, word) || word.ends_with("Id") || word.ends_with("ID"));
    let named = (is_id || mentions(near, HARMLESS_NUMBERS)) && !mentions(near, "card|visa|amex|ssn|카드|주민|卡|身份");
    whole(hit).filter(|_| !named && !behind.starts_with('/') && !joined(behind.chars()) && !joined(hit.after.chars()))
}

fn card(hit: &Hit) -> Option<Range<usize>> {
    unless_otherwise_named(hit)?;
    let text = hit.candidate;
    // A last group of three is either part of a 19-digit number or the security code.
    let without_code = text.rsplit_once([' ', '-']).filter(|(_, last)| last.len() == 3).map(|(number, _)| number);
    without_code.into_iter().chain([text]).find(|number| is_card(number)).map(|number| 0..number.len())
}

fn is_card(number: &str) -> bool {
    let prefix = digits(number).take(4).fold(0, |prefix, digit| prefix * 10 + digit);
    let issued = matches!(
        (prefix, digits(number).count()),
        (4000..=4999 | 6200..=6299, 16 | 19)
            | (2221..=2720 | 3528..=3589 | 5000..=5899 | 6011 | 6440..=6599 | 9400..=9499, 16)
            | (3400..=3499 | 3700..=3799, 15)
            | (3000..=3059 | 3600..=3699 | 3800..=3899, 14)
    );
    let luhn: u32 =
        digits(number).rev().enumerate().map(|(at, d)| if at % 2 == 1 { d * 2 % 10 + d / 5 } else { d }).sum();
    issued && luhn.is_multiple_of(10)
}

fn iban(hit: &Hit) -> Option<Range<usize>> {
    let valid = |text: &&str| {
        let values = text[4..].chars().chain(text[..4].chars()).filter_map(|c| c.to_digit(36));
        values.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97) == 1
    };
    // A word in capitals may have been taken for the last group.
    let shorter = hit.candidate.rsplit_once(' ').map(|(number, _)| number);
    [hit.candidate].into_iter().chain(shorter).filter(|text| text.len() >= 15).find(valid).map(|text| 0..text.len())
}

fn chinese_id(hit: &Hit) -> Option<Range<usize>> {
    let sum = hit.candidate.chars().fold(0, |sum, c| (sum * 2 + c.to_digit(10).unwrap_or(10)) % 11);
    unless_otherwise_named(hit).filter(|_| sum == 1)
}

/// Accepts a number that its lead-in names, unless it is a date, a span of years or an amount.
fn named_number(hit: &Hit) -> Option<Range<usize>> {
    let text = hit.candidate;
    let dated =
        (text.starts_with("19") || text.starts_with("20")) && text.find(['-', ' ']) == Some(4) && text.len() <= 10;
    let amount = hit.after.trim_start().starts_with(['원', '元', '块', '万', '명']);
    whole(hit).filter(|_| {
        (6..=34).contains(&digits(text).count()) && !dated && !amount && !mentions(hit.lead, HARMLESS_NUMBERS)
    })
}

fn account_after_bank_words(hit: &Hit) -> Option<Range<usize>> {
    named_number(hit).filter(|_| mentions(hit.before, "bank|wire|transfer|routing|sort code|pay|deposit|send|iban"))
}

fn cjk_account(hit: &Hit) -> Option<Range<usize>> {
    let number: Vec<_> = digits(hit.candidate).collect();
    let phone =
        matches!(number[..], [0, 1, 0, ..] | [1, 3..=9, ..]) && number.len() == 11 || hit.candidate.starts_with("02-");
    named_number(hit).filter(|_| number.len() >= 10 && !phone)
}
