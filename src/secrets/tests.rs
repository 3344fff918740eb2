use super::{find, mask, rules};

/// More ways of saying it, marked like a rule's sample.
const SECRETS: &[&str] = &[
    "my password is «hunter¦2», keep it safe",
    "My password is «Tulip!Rain9».",
    "I changed my password to «marmalade» and logged out",
    "the wifi password for the office is '«blue horse lamp»'",
    "my passphrase is «correct horse battery staple»",
    "My password, by the way, is «xK9;m(P2»",
    "my password is «tulip rain orbit candle».",
    "user: ann, pw: «marmalade»",
    "**Password:** «Tulip¦42»",
    "password = \"«tulip¦rain»\"",
    "db:\n  password: «marmalade»\n  port: 5432",
    "Server=db;Password=«Tulip¦42»;Encrypt=true",
    "export SERVICE_TOKEN=«q7Rw2Lm¦Z9xTb»",
    "<password>«tulip»</password>",
    "비번은 «4821»이에요",
    "와이파이 비밀번호는 «해바라기»야.",
    "비밀번호를 «tulip¦42!»로 바꿨어",
    "我的密码是«Tulip¦42»，别告诉别人",
    "我的密码是«芝麻开门»。",
    "银行卡号是«6222 0212 3456 7890 123»",
    "SSN: «536¦221847»",
    "routing number «021000¦021», account number «48291755»",
];

const LOOK_ALIKES: &[&str] = &[
    "commit 3f9a1c7e5b2d80463f9a1c7e5b2d80463f9a1c7e",
    "id 550e8400-e29b-41d4-a716-446655440000 at 1735689600000",
    "call 010-4829-1755 or 415-555-0132, ISBN 978-3-16-148410-0",
    "order number 4539148803436467",
    "the secret went in commit 3f9a1c7e5b2d80463f9a1c7e5b2d80463f9a1c7e",
    "password = Config.PASSWORD",
    "I forgot my password",
    "my password is too weak",
    "My password is expired.",
    "the password is stored as a hash",
    "the password is 12 characters long",
    "비밀번호는 자주 바꿔야 해",
    "비밀번호는 바꿔야 해",
    "비밀번호는 8자 이상이어야 합니다",
    "내 비밀번호는 비밀이야",
    "密码是什么",
    "密码是用bcrypt加密的",
    "password = request.form['password']",
    "password: string;",
    "password = db.Column(db.String(120), nullable=False)",
    "click the password reset link in the email",
    "Monthly pass: $156.00",
    "login(user=name, password=password)",
    "password = input(\"Password: \") + other(\"x\")",
    "API_KEY=YOUR_API_KEY",
    "token = os.environ[\"TOKEN\"]",
    "Authorization: Bearer ${token}",
    "postgres://user:password@localhost:5432/shop",
    "sk-learn-is-a-library-for-machine-learning",
];

fn unmarked(sample: &str) -> String {
    sample.replace(['«', '»', '¦'], "")
}

fn is_masked_as_marked(sample: &str) -> bool {
    let whole = sample.replace('¦', "");
    let parts = whole.split(['«', '»']).enumerate();
    let expected: String =
        parts.map(|(at, part)| if at % 2 == 1 { "*".repeat(part.len()) } else { part.to_owned() }).collect();
    let mut text = unmarked(sample);
    mask(&mut text) && text == expected
}

#[test]
fn every_rule_finds_its_sample() {
    for rule in rules() {
        let mut found = Vec::new();
        rule.apply(&rule.compile(), &unmarked(rule.sample), &mut found);
        assert!(!found.is_empty(), "{}: {}", rule.kind, rule.sample);
    }
}

#[test]
fn only_the_secret_is_masked() {
    let samples = rules().map(|rule| rule.sample).chain(SECRETS.iter().copied());
    let wrong: Vec<_> = samples.filter(|sample| !is_masked_as_marked(sample)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_long_value_is_masked_to_its_end() {
    assert!(is_masked_as_marked(&format!("SESSION_TOKEN=\"«{}»\" ok", "q7Rw2".repeat(400))));
}

#[test]
fn look_alikes_stay() {
    let wrong: Vec<_> = LOOK_ALIKES.iter().filter(|text| !find(text).is_empty()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn masking_spliced_text_keeps_its_length_and_is_idempotent() {
    let samples = rules().map(|rule| rule.sample).chain(SECRETS.iter().chain(LOOK_ALIKES).copied());
    let pieces: Vec<_> = samples.chain(["“é🙂”", "\"'`", "**", "\r\n", "\0"]).map(unmarked).collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5_000 {
        let mut text = String::new();
        for _ in 0..random.usize(1..6) {
            let piece = &pieces[random.usize(..pieces.len())];
            let cut = piece.floor_char_boundary(random.usize(..=piece.len()));
            text.push_str([&piece[..cut], &piece[cut..], piece][random.usize(..3)]);
        }
        let found = find(&text);
        assert!(found.windows(2).all(|pair| pair[0].bytes.end <= pair[1].bytes.start), "{text}");
        let mut masked = text.clone();
        assert_eq!(mask(&mut masked), masked != text, "{text}");
        assert_eq!(masked.len(), text.len(), "{text}");
        assert_eq!(find(&masked), [], "{text}");
    }
}
