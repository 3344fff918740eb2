//! Secrets that show by their shape: vendors' tokens, private keys, headers and URLs.

use std::ops::Range;

use super::value::{Value, has_digit, is_placeholder, listed};
use super::{Hit, Rule};

const fn token(kind: &'static str, triggers: &'static str, pattern: &'static str, sample: &'static str) -> Rule {
    Rule { kind, triggers, pattern, read: random, sample }
}

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    token("Anthropic key", "sk-ant-", r"\b(sk-ant-[A-Za-z0-9_-]{16,})", "«sk-ant¦-api03-q7Rw2LmZ9xTb4Kd8»"),
    token("OpenAI-style key", "sk-", r"\b(sk-(?:(?:proj|svcacct|admin|or|live|test)-[A-Za-z0-9_-]{16,}|[A-Za-z0-9]{16}[A-Za-z0-9_-]*))",
        "키는 «sk-¦proj-q7Rw2LmZ9xTb4Kd8Vn3c»야"),
    token("AWS key id", "akia|asia|abia", r"\b((?:AKIA|ASIA|ABIA)[A-Z0-9]{16})\b", "id «AK¦IAQ7RW2LMZ5XTB4KD6»."),
    Rule { kind: "AWS secret key", triggers: "akia|secret", read: mixed_case,
        pattern: r"(?:AKIA[A-Z0-9]{16}|(?i:secret))(?s:.{0,40}?)[ \n,:='\x22`]([A-Za-z0-9][A-Za-z0-9/+]{39})(?:[^A-Za-z0-9/+]|$)",
        sample: "the secret one, «q7Rw2LmZ9x/Tb4Kd8Vn3¦cq7Rw2LmZ9x+Tb4Kd8Vn»" },
    token("GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"\b((?:gh[pousr]|github_pat)_[A-Za-z0-9_]{20,})", "«gh¦p_q7Rw2LmZ9xTb4Kd8Vn3c»"),
    token("GitLab token", "glpat-|glrt-|gldt-|glptt-", r"\b(gl(?:pat|rt|dt|ptt)-[A-Za-z0-9_-]{16,}(?:\.[a-z0-9]{2,})*)", "«gl¦pat-q7Rw2LmZ9xTb4Kd8Vn3c»"),
    token("Slack token", "xox|xapp-", r"\b((?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,})", "«xo¦xb-2741-9935-q7Rw2LmZ9xTb»"),
    token("webhook secret", "hooks.slack|/webhooks/", r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks)/([A-Za-z0-9/_-]{20,})",
        "https://hooks.sl¦ack.com/services/«T024/B981/q7Rw2LmZ9xTb»"),
    token("Google key", "aiza|ya29.|gocspx-|1//0", r"\b((?:AIza|ya29\.(?:[a-z]\.)?|GOCSPX-|1//0)[A-Za-z0-9_-]{20,})", "«AI¦zaq7Rw2LmZ9xTb4Kd8Vn3c»"),
    token("Stripe key", "sk_live|sk_test|rk_live|rk_test|whsec_", r"\b((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{12,})", "«sk_¦live_q7Rw2LmZ9xTb4Kd8»"),
    token("Hugging Face token", "hf_", r"\b(hf_[A-Za-z0-9]{24,})", "«hf¦_q7Rw2LmZ9xTb4Kd8Vn3cq7Rw»"),
    token("package registry token", "npm_|pypi-|rubygems_|dckr_pat_", r"\b((?:npm|rubygems)_[A-Za-z0-9]{24,}|(?:pypi-Ag|dckr_pat_)[A-Za-z0-9_-]{20,})",
        "«np¦m_q7Rw2LmZ9xTb4Kd8Vn3cq7Rw»"),
    token("SendGrid key", "sg.", r"\b(SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,})", "«SG¦.q7Rw2LmZ9xTb4Kd8.q7Rw2LmZ9xTb4Kd8»"),
    token("Twilio key", "twilio|sk0|sk1|sk2|sk3|sk4|sk5|sk6|sk7|sk8|sk9|ska|skb|skc|skd|skf|ske", r"\b((?:SK|AC)[0-9a-f]{32})\b", "«SK¦3f9a1c7e5b2d8046¦3f9a1c7e5b2d8046»"),
    token("Telegram token", "", r"(\d{8,10}:[A-Za-z0-9_-]{34,36})(?:[^A-Za-z0-9_-]|$)", "bot«274199350:¦AAq7Rw2LmZ9xTb4Kd8Vn3cq7Rw2LmZ9xTb4»/getMe"),
    token("Discord token", "discord|token|bot", r"\b([MNO][A-Za-z0-9_-]{22,27}\.[A-Za-z0-9_-]{6}\.[A-Za-z0-9_-]{27,})", "Bot «Mq7Rw2LmZ9xTb4Kd8Vn3cq7R¦.Gw2LmZ.q7Rw2LmZ9xTb4Kd8Vn3cq7Rw2Lm»"),
    token("Azure key", "accountkey=|sharedaccesskey=", r"(?i:AccountKey|SharedAccessKey)=([A-Za-z0-9+/=]{16,})", "Account¦Key=«q7Rw2LmZ9xTb4Kd8==»;Endpoint=a"),
    token("API key", "gsk_|xai-|pplx-|r8_|dop_v1_|shpat_|shpss_|lin_api_|ntn_|secret_|sbp_|sb_secret_|sq0|dapi|hvs.|key-|nvapi-|tvly-|figd_|pmak-|atatt|ltai|akid|age-secret",
        r"\b((?:gsk_|xai-|pplx-|r8_|dop_v1_|shpat_|shpss_|lin_api_|ntn_|secret_|sbp_|dapi|key-|AKID|AGE-SECRET-KEY-)[A-Za-z0-9]{28,}|(?:sq0[a-z]{3}-|sb_secret_|hvs\.|nvapi-|tvly-|figd_|PMAK-|ATATT)[A-Za-z0-9_=-]{20,}|LTAI[A-Za-z0-9]{12,})",
        "«gs¦k_q7Rw2LmZ9xTb4Kd8Vn3cq7Rw2LmZ»"),
    token("JSON web token", "eyj", r"\b(eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_-]+)*)", "«ey¦JhbGciOiJIUzI1NiJ9.eyJzdWIiOjd9.q7Rw2LmZ»."),
    token("authorization header", "bearer|authorization",
        r#"(?i:\bbearer +([a-z0-9_~+/=-]{12,}(?:\.[a-z0-9_~+/=-]+)*)|authorization["': =,]+(?:basic|token|bot|apikey) +([a-z0-9_+/=-]{8,}))"#,
        "Authorization: Basic «YW5uOnE3¦Unc=»"),
    token("token in a URL", "token=|key=|secret=|sig=|signature=|auth=|code=", r"[?&#][A-Za-z_-]*(?i:token|key|secret|sig|signature|auth|code)=([A-Za-z0-9_%+/=.~-]{11,}[A-Za-z0-9=])",
        "https://example.com/a?access_token=«q7Rw2LmZ9xTb»&page=2"),
    Rule { kind: "one-time password seed", triggers: "totp|otp|2fa|mfa", read: seed,
        pattern: r#"(?i)(?:totp|(?:otp|2fa|mfa)[_ -]?(?:secret|seed|key))\\?["']?[ \t]*[:=|][ \t]*\\?["']?([a-z2-7]{16,}|[a-z2-7]{4}(?: [a-z2-7]{4}){3,})\b"#,
        sample: "login_totp: «KRUGK4TF¦ONSWG4TF» | type: login" },
    Rule { kind: "key or token", triggers: "sk-|github_pat_|ghp_", read: wrapped,
        pattern: r"\b(?:sk-(?:ant|proj|svcacct|admin)-|github_pat_|ghp_)[A-Za-z0-9_-]*(?: |\r?\n)([A-Za-z0-9_-]{12,}(?:(?: |\r?\n)[A-Za-z0-9_-]{12,})*)",
        sample: "«sk-ant¦-api03-q7Rw2LmZ9xTb4Kd8»\n«wqPYeXNhEoV4G8zO» automatically" },
    Rule { kind: "private key", triggers: "private key", read: whole,
        pattern: r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-*(?:[\s>]|\\[nr])*(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*(?:\s|\\[nr])+)*([A-Za-z0-9+/]{10,}=*(?:(?:[\s>]|\\[nr])+[A-Za-z0-9+/=]{16,})*(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]+)*?)(?:\s|\\[nr])*-+END",
        sample: "-----BEGIN RSA PRI¦VATE KEY-----\\n«q7Rw2LmZ9xTb4Kd8\\nVn3c==»\\n-----END RSA PRI¦VATE KEY-----" },
    Rule { kind: "private key", triggers: "private key", read: whole,
        pattern: r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-*(?:[\s>]|\\[nr])*(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*(?:\s|\\[nr])+)*([A-Za-z0-9+/]{12,}=*(?:(?:[\s>.]|\\[nr])+[A-Za-z0-9+/=]{16,})*(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]+$)?)",
        sample: "-----BEGIN PRI¦VATE KEY-----\n«q7Rw2LmZ9xTb4Kd8\nq7Rw2LmZ9xTb4Kd8»\nwhy does it fail?" },
    Rule { kind: "password in a URL", triggers: "://", read: password,
        pattern: r#"://[^\s:/?#"'<>]*:([^\s/"'<>]+)@[A-Za-z0-9\[]"#, sample: "postgres://ann:«p@ss¦9word»@db:5432/shop" },
    Rule { kind: "password in a URL", triggers: "://", read: unescaped_password,
        pattern: r#"[a-z0-9]+://[A-Za-z0-9_.%+@-]*:(\S+?)@[A-Za-z0-9_.-]+(?::\d+)?(?:[/?][A-Za-z0-9_./?=&%-]*)?(?:[\s"'`,;)]|$)"#,
        sample: "postgres://ann:«p@ss/w#r?d¦9»@db/shop" },
    token("token in a URL", "://", r"://([A-Za-z0-9_-]{20,})[:@]", "https://«q7Rw2LmZ9xTb4Kd8Vn3c»@example.com"),
    Rule { kind: "password", triggers: "curl|mysql|sshpass|redis-cli|login -", read: password,
        pattern: r#"\b(?:curl\b[ -~]{0,160}? (?:-u ?|--user[ =])["']?[^\s:]+:|mysql[a-z]* (?:[ -~]{0,160}? )?-p|sshpass -p ?|redis-cli (?:[ -~]{0,160}? )?-a |login (?:-u [^\s]+ )?-p )["']?([^\s"'`]+)"#,
        sample: "mysql -u root -p«tulip¦Rain» shop" },
];

/// Accepts what looks generated, which a name made of words does not.
fn random(hit: &Hit) -> Option<Range<usize>> {
    let text = hit.candidate;
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    let generated = has_digit(text) || (capitals * 4 > text.len() && text.bytes().any(|b| b.is_ascii_lowercase()));
    let lower = text.to_ascii_lowercase();
    let stand_in = ["xxxxxx", "your_", "your-", "_here", "-here"].iter().any(|mark| lower.contains(mark));
    (generated && !stand_in).then_some(0..text.len())
}

/// Base32, and no words that happen to fit its alphabet.
fn seed(hit: &Hit) -> Option<Range<usize>> {
    let text = hit.candidate;
    let is_mixed = text.contains(char::is_lowercase) && text.contains(char::is_uppercase);
    whole(hit).filter(|_| !is_mixed && (has_digit(text) || !text.contains(|c: char| c.is_lowercase() || c == ' ')))
}

/// The rest of a key that the end of a line broke.
fn wrapped(hit: &Hit) -> Option<Range<usize>> {
    let is_random = |piece: &&str| {
        let class = |byte: u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase());
        let changes = piece.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
        changes * 5 >= piece.len() * 2 && piece.contains(char::is_lowercase) && piece.contains(char::is_uppercase)
    };
    let last = hit.candidate.split_whitespace().take_while(is_random).last()?;
    Some(0..last.as_ptr().addr() - hit.candidate.as_ptr().addr() + last.len())
}

/// Base64 has both cases, unlike a commit hash of the same length.
fn mixed_case(hit: &Hit) -> Option<Range<usize>> {
    let count = |case: fn(&u8) -> bool| hit.candidate.bytes().filter(case).count();
    random(hit).filter(|_| count(u8::is_ascii_uppercase) >= 7 && count(u8::is_ascii_lowercase) >= 7)
}

fn whole(hit: &Hit) -> Option<Range<usize>> {
    Some(0..hit.candidate.len())
}

fn password(hit: &Hit) -> Option<Range<usize>> {
    whole(hit).filter(|_| !is_placeholder(hit.candidate) && !listed("x-oauth-basic port", hit.candidate))
}

/// People paste a password into a URL as it is. A port, and a later `@` in the path, look much the same.
fn unescaped_password(hit: &Hit) -> Option<Range<usize>> {
    let text = hit.candidate;
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_web = hit.lead.starts_with("http") || hit.lead.starts_with("ws");
    let is_port = after_digits.len() < text.len()
        && after_digits.starts_with(['/', '?', '#', '"', '\'', ','])
        && (is_web || hit.lead.contains(['.', '@']) || hit.lead.contains("localhost") || text.contains('='))
        && !Value::whole(text).is_some_and(|value| value.is_jumble() && !hit.lead.contains('.'));
    let is_code = ["://", "${", "{{", "\"+", "'+", "\",", "%s", "%("].iter().any(|mark| text.contains(mark));
    let is_wrapped = text.starts_with(['<', '{', '[']) && text.ends_with(['>', '}', ']']);
    let is_literal = !is_placeholder(text) || has_digit(text) && !text.contains("***") && !text.starts_with('$');
    let is_named = listed("x-oauth-basic port", text.split('/').next().unwrap_or(text));
    whole(hit).filter(|_| is_literal && !is_port && !is_code && !is_wrapped && !is_named)
}
