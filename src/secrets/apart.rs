//! Values that stand apart from their names: on another line, in another attribute, or as the next argument.

use std::ops::Range;

use super::names::{Named, is_identifier, looks_generated};
use super::value::{Value, is_placeholder, listed};
use super::{Hit, Rule};

/// A pattern around a name that ends in a secret word.
macro_rules! around_name {
    ($before:literal, $after:literal) => {
        concat!(
            "(?i)",
            $before,
            r"(?:[a-z0-9_.:/@-]*(?:password|passwd|passphrase|pwd|psk|secret|token|key|credentials?)|(?:[a-z0-9_.:/-]*[_.-])?pass)",
            r"(?:[_-]?\d|[_-](?:prod|production|dev|staging|test|live|old|new))?",
            $after
        )
    };
}

const NAMES: &str = "password|passwd|pass|pwd|psk|secret|token|key|apikey|credential";

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule { kind: "password or key", triggers: "value|<string|default", read: given,
        pattern: around_name!(r#"(?:(?:name|key|id|type)\\?["']?(?: ?[:=] ?|[> ])|variable )\\?["']?"#,
            r#"\\?["']?(?:</[a-z]+>| \{)?[\s,;]+(?:(?:(?:type|description|sensitive|class|id|name|placeholder) *[:=] *|--[a-z]+ )(?:"[^"\n]*"|[a-z]+)[\s,]+)*(?:--|\\?["'])?(?:(?:parameter|secret-)?value|default)\\?["']?(?: *[:=] *| )()"#),
        sample: "- name: DB_PASSWORD\n  value: «Tulip¦42»\n- name: DB_PORT\n  value: 5432" },
    Rule { kind: "password or key", triggers: "</", read: element,
        pattern: around_name!(r#"(?:(?:name|key)=["']|>)"#, r#"(?:["'](?: [a-z]+="[^"\n]*")*>(?:\s*<value>)?|:?</[a-z]+>\s*<(?:value|string|td|dd)>)([^<>\n]+)</"#),
        sample: "<key>Password</key>\n<string>«Tulip¦42»</string>" },
    Rule { kind: "password or key", triggers: "value", read: before_name,
        pattern: around_name!(r#"(?:value"?(?:=|: ?)"([^"\n]+)"(?: +|,\s*")|- value: ([!-~]+)\s+)(?:name|key)"?(?:=|: ?)"?"#, r#"(?:"|(?m:\r?$))"#),
        sample: r#"<add value="«Tulip¦42»" key="DbPassword"/>"# },
    Rule { kind: "password or key", triggers: "password|passwd|passphrase|secret|token|key|apikey|비밀번호|비번|密码|密碼", read: next_line,
        pattern: r#"(?i)(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key|비밀번호|비번|密[码碼])["'*]*(?: is)? ?[:=：>]?\**(?: [|>][+-]?| \\)?[ \t]*(?:\r?\n[ \t]*(?:```[a-z]*)?){1,3}()"#,
        sample: "Username\nann\nPassword\n«Tulip¦42»\nSign in" },
    Rule { kind: "password or key", triggers: "env |set |setx |setenv |config |define ", read: argument,
        pattern: around_name!(r#"(?:(?-i:\bENV|SetEnv|#define)|\bset(?:x|env| -[a-z]+)|\b(?:config(?:ure)?|secrets?|variables?|env)[ :]set|git config|(?m:^)set)(?: --?[a-z]+)* +["']?"#,
            r#"["']?[ \t]+(?:(?:--body|--value|-b) )?()"#),
        sample: "ENV DB_PASSWORD «tulip¦rain»\nEXPOSE 80" },
    Rule { kind: "password or key", triggers: "config|secret|login|auth |community|useradd|usermod|ssh-keygen|lftp|http -a|https -a|password", read: generated,
        pattern: concat!(
            r"(?:\b(?:[a-z]+ (?:config|secrets?|secretsmanager)(?: [!-~]+){0,4}?|[a-z]+ login|AUTH(?: [a-z]+)?|snmp-server community",
            r"|(?:useradd|usermod)(?: [ -~]*?)? -p|ssh-keygen(?: [ -~]*?)? -[NP]|PASSWORD FOR [!-~]+ =) |lftp -u [a-z0-9._-]+,|https? -a [a-z0-9._@-]+:|(?i:password)(?:=\{|><!\[CDATA\[))",
            r#"["']?([A-Za-z0-9!@#$%^&*_+/-]*(?:\d[A-Za-z]|[A-Za-z]\d)[A-Za-z0-9!@#$%^&*_+/=-]*)(?:["'\s\]}]|$)"#),
        sample: "composer config github-oauth.example.com «q7Rw2Lm¦Z9xTb»" },
    Rule { kind: "password or key", triggers: NAMES, read: marked,
        pattern: around_name!(r#"(?:(?m:^)[ \t]*|\| *\**|\$\{)"#, r#"(?:[ \t]+|\**[ \t]*\| *|:-)()"#),
        sample: "host db\nauth_token «q7Rw2Lm¦Z9xTb»" },
    Rule { kind: "password or key", triggers: "]: |': |password for", read: marked,
        pattern: r"(?i)(?:password|passphrase|secret|token|(?:access|api|secret) key)(?: \[[^\]\n]*\]| \([a-z ]+\)| for [!-~]+(?: [!-~]+)?): ()",
        sample: "Secret Access Key [None]: «q7Rw2Lm¦Z9xTb»" },
    Rule { kind: "password or key", triggers: NAMES, read: in_call,
        pattern: around_name!(r#"(?:\( ?["']|\.(?:set|with)_?)"#, r#"(?:["'], *|\()()["']"#),
        sample: r#"source.setPassword("«Tulip¦42»");"# },
    Rule { kind: "password", triggers: "auth|credential|login(|connect|mysqli|wifi.begin", read: password,
        pattern: r#"(?:\bauth ?[=:] ?[(\[]|(?:(?:Basic|Digest|basic_)Auth|basic_auth|Credentials?|\.login|WiFi\.begin)\(|(?:getConnection|mysqli?_connect|new mysqli|new PDO)\([^,()\n]+, ?)[^,()\n]+, ?()["']"#,
        sample: r#"get(url, auth=("ann", "«tulip¦rain»"))"# },
    Rule { kind: "password", triggers: "sqlcmd|bcp |zip |mosquitto|ipmitool|mongo|login |ldap|7z|rar |smbclient|htpasswd|net user|wpa_passphrase|rabbitmqctl|securestring|storepass|keypass|pass:|nmcli|mysqladmin|machine |enable secret|masterauth", read: password,
        pattern: concat!(
            r"(?:\b(?:(?:sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_[ps]ub)(?: [ -~]*?)? -P ?|(?:mongo[a-z]*|(?:az|oc|cf|docker|podman|registry) login)(?: [ -~]*?)? -p ",
            r"|ldap[a-z]+(?: [ -~]*?)? -w |(?:7za?|rar|unrar) [ -~]*? -p|smbclient [ -~]*?-U ?[a-zA-Z0-9\\/._-]+%|htpasswd -[a-zA-Z]*b[a-zA-Z]* [!-~]+ [!-~]+ ",
            r#"|(?:net user|wpa_passphrase|rabbitmqctl (?:add_user|change_password)) (?:"[^"\n]+"|[!-~]+) |ConvertTo-SecureString (?:-String )?"#,
            r"|(?:nmcli|mysqladmin) [ -~]*?(?:password|psk) |machine [!-~]+\s+login [!-~]+\s+password |enable secret (?:\d )?|masterauth )",
            r"| -(?:src|dest)?(?:store|key)pass | -pass(?:in|out|word)? pass:)()"),
        sample: "sqlcmd -S db -U sa -P «Tulip¦42» -Q go" },
    Rule { kind: "password", triggers: "chpasswd|-stdin|sudo -s|secret create", read: whole,
        pattern: r#"(?:echo|printf) (?:-n )?["']?(?:[a-z0-9_-]+:)?([^\s"']+)["']? ?\|[ -{]*?(?:chpasswd|-stdin|sudo -S|secret create)"#,
        sample: "echo 'ann:«Tulip¦42»' | sudo chpasswd" },
    Rule { kind: "password", triggers: ":5432:|:*:|@tcp(|sqlplus|oracle:", read: whole,
        pattern: r#"(?m)^[a-zA-Z0-9.*_-]+:(?:5432|\*):[a-zA-Z0-9*_-]+:[a-zA-Z0-9*_.-]+:([!-~]+)\r?$|[a-z0-9]:([^\s"'`]+)@tcp\(|(?:sqlplus |oracle:thin:)[A-Za-z0-9_]+/([^\s@]+)"#,
        sample: "db:5432:shop:ann:«Tulip¦42»" },
    Rule { kind: "cookie", triggers: "cookie|curl|sess|jsession|phpsess|connect.sid", read: cookie,
        pattern: r#"(?:(?i:cookies?)["']? ?[:= ] ?["'{]*| -b ["']?|; ?|\b)[A-Za-z_][A-Za-z0-9_.-]*(?:=|["']: ?["'])([A-Za-z0-9_%+/=.:|~-]{8,})"#,
        sample: "Cookie: theme=dark; sid=«q7Rw2Lm¦Z9xTb»; lang=en" },
    Rule { kind: "cookie", triggers: "true\t|false\t", read: whole, pattern: r"\t(?:TRUE|FALSE)\t\d+\t[!-~]+\t([!-~]{8,})",
        sample: ".example.com\tTRUE\t/\tTRUE\t1893456000\tsid\t«q7Rw2Lm¦Z9xTb»" },
];

fn given(hit: &Hit) -> Option<Range<usize>> {
    let (name, value) = (Named::of(hit.lead)?, Value::at_start_of(hit.after)?);
    name.holds(&value).then_some(value.bytes)
}

fn element(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::whole(hit.candidate)?;
    // Under a name such as `password`, a file of translations holds a label.
    let is_label = hit.before.trim_end().ends_with("<string") || hit.lead.ends_with("d>");
    (Named::of(hit.lead)?.holds(&value) && (!is_label || value.is_marked())).then_some(value.bytes)
}

fn before_name(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::whole(hit.candidate)?;
    Named::of(hit.after.trim_start().split(['>', '}', '\n']).next()?)?.holds(&value).then_some(value.bytes)
}

fn next_line(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let fills_line = value.rest.lines().next().unwrap_or("").chars().all(|c| "\"'`*,;. ".contains(c));
    let is_block = hit.lead.contains('|') || hit.lead.contains(" >");
    let is_entry =
        value.text.split_once('=').is_some_and(|(name, rest)| name.len() < 24 && !rest.trim_matches('=').is_empty());
    let is_column = !hit.lead.contains([':', '=']) && hit.before.ends_with([',', ';']);
    given(hit).filter(|_| fills_line && !is_column && !is_entry && (is_block || value.is_marked() && !value.is_code()))
}

fn argument(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let is_sentence = !value.quoted && value.rest.starts_with(' ') && !value.is_marked();
    given(hit).filter(|_| !is_sentence && !value.text.starts_with('-'))
}

/// An argument of a command that takes secrets among other things.
fn generated(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::whole(hit.candidate)?;
    let lead = hit.lead.to_ascii_lowercase();
    let is_setting = lead.contains(" config ");
    let is_secret =
        !is_setting || ["token", "auth", "secret", "key", "pass", "basic"].iter().any(|word| lead.contains(word));
    let has_both_cases = value.text.contains(char::is_uppercase) && value.text.contains(char::is_lowercase);
    let is_long = value.text.len() >= 32 && (is_setting || lead.ends_with(" login "));
    let is_random = value.is_jumble() || looks_generated(value.text) && (has_both_cases || is_long);
    (is_secret && is_random && !lead.contains("signingkey")).then_some(value.bytes)
}

/// Where the layout is weak, only a value that is plainly no word counts.
fn marked(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let is_default = hit.lead.ends_with(":-");
    let ends = value.rest.lines().next().unwrap_or("").trim_start_matches(['"', '\'', '`', ';', ' ', '\t']);
    let is_last = ends.is_empty() || ends.starts_with(['|', '#']);
    // Nginx passes requests on.
    let is_other = listed(
        "key pass proxy_pass fastcgi_pass uwsgi_pass scgi_pass grpc_pass memcached_pass",
        hit.lead.trim_matches(|c: char| !c.is_alphabetic()),
    );
    given(hit).filter(|_| is_default || value.is_marked() && is_last && !is_other && !value.is_code())
}

fn in_call(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    given(hit).filter(|_| value.quoted && (hit.lead.ends_with('(') || value.is_marked() && !is_identifier(value.text)))
}

fn password(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    (Named::Password.holds(&value) && !value.text.starts_with('-')).then_some(value.bytes)
}

fn whole(hit: &Hit) -> Option<Range<usize>> {
    (!is_placeholder(hit.candidate)).then_some(0..hit.candidate.len())
}

/// A session's cookie by its name, and any other that looks generated and stands in a header.
fn cookie(hit: &Hit) -> Option<Range<usize>> {
    const SESSIONS: &str = "jsessionid phpsessid asp.net_sessionid connect.sid laravel_session";
    let lead = hit.lead.to_ascii_lowercase();
    let name = lead.trim_end_matches(['=', '"', '\'', ':', ' ']).rsplit([' ', ';', '\t', '"', '\'', ':']).next()?;
    let line = format!("{}{lead}", hit.before.rsplit('\n').next()?.to_ascii_lowercase());
    // In a long header the word itself lies too far back.
    let is_listed = lead.starts_with("; ") && line.contains('=') && !line.replace("; ", "").contains(' ');
    let in_header = is_listed || ["cookie", " -b "].iter().any(|mark| line.contains(mark));
    let is_session = ["sess", "sid", "auth", "token", "login"].iter().any(|word| name.contains(word));
    let value = Value::whole(hit.candidate).filter(|value| !value.is_code() || looks_generated(value.text))?;
    let is_secret = match (in_header, is_session) {
        (true, true) => value.is_marked(),
        (true, false) => looks_generated(value.text) && !listed("expires domain path", name),
        (false, _) => (listed(SESSIONS, name) || lead == "sessionid=") && looks_generated(value.text),
    };
    is_secret.then_some(value.bytes)
}
