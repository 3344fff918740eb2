use super::{Answer, find, mask, rules};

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
    // The name and the value apart.
    r#"{"name": "API_TOKEN", "value": "«q7Rw2Lm¦Z9xTb»"}"#,
    "{\n  \"key\": \"db.password\",\n  \"value\": \"«marmalade»\"\n}",
    r#"<add key="SmtpPassword" value="«Tulip¦42»" />"#,
    r#"<property name="connection.password">«marmalade»</property>"#,
    "<name>ssl.keystore.password</name>\n<value>«Tulip¦42»</value>",
    "<tr><td>Password</td><td>«Tulip¦42»</td></tr>",
    "ParameterKey=MasterPassword,ParameterValue=«Tulip¦42»",
    "variable \"db_password\" {\n  type = string\n  default = \"«Tulip¦42»\"\n}",
    "password: >-\n  «marmalade»\nport: 1",
    "The password is:\n\n```\n«Tulip¦42»\n```",
    "API key:\r\n«q7Rw2Lm¦Z9xTb»\r\n",
    "DB_PASSWORD_PROD=«Tulip¦42»",
    "DB_PASSWORD=«xK9;m(P,2»\nPORT=1",
    "password: ${DB_PASSWORD:-«marmalade»}",
    "network={\n ssid=\"home\"\n psk=\"«tulip¦rain»\"\n}",
    "my password is\u{a0}«Tulip¦42»\u{a0}now",
    "card\u{a0}«4539\u{a0}1488\u{202f}¦0343\u{a0}6467» ok",
    // Commands and calls.
    "aws configure set aws_secret_access_key «q7Rw2Lm¦Z9xTb/4Kd8» --profile a",
    "npm config set //registry.example/:_authToken «q7Rw2Lm¦Z9xTb»",
    "git config --global sendemail.smtp.pass «Tulip¦42»",
    "dotnet user-secrets set \"Db:Password\" \"«Tulip¦42»\"",
    "gh secret set DEPLOY_TOKEN --body «q7Rw2Lm¦Z9xTb»",
    "az keyvault secret set --name db-password --value «Tulip¦42»",
    "aws ssm put-parameter --name /prod/db/password --type SecureString --value «Tulip¦42»",
    "- value: «Tulip¦42»\n  name: DB_PASSWORD",
    "<password>\n  «Tulip¦42»\n</password>",
    "setx API_KEY \"«q7Rw2Lm¦Z9xTb»\"",
    "#define WIFI_PASS \"«marmalade»\"",
    "htpasswd -bc .htpasswd ann «Tulip¦42»",
    "net user ann «Tulip¦42» /add",
    "keytool -list -storepass «marmalade» -v",
    "openssl pkcs12 -export -passout pass:«Tulip¦42»",
    "nmcli dev wifi connect home password «marmalade»",
    "ConvertTo-SecureString \"«Tulip¦42»\" -AsPlainText",
    "echo «Tulip¦42» | docker login -u ann --password-stdin",
    "machine example.com login ann password «marmalade»",
    "[sudo] password for ann: «Tulip¦42»",
    "os.getenv(\"SECRET_KEY\", \"«q7Rw2Lm¦Z9xTb»\")",
    "smtp.login(\"ann@example.com\", \"«marmalade»\")",
    "DriverManager.getConnection(url, \"ann\", \"«Tulip¦42»\");",
    // Tables.
    "| Site | Password | Note |\n|---|:-:|---|\n| mail | `«Tulip¦42»` | old |\n| bank | «marmalade» | new |\n\nThanks",
    "url,username,password,note\r\nhttps://a.example,ann,\"«Tu,lip¦42»\",\r\nhttps://b.example,bo,«(xK9;m¦P2»",
    "user\tpassword\nann\t«marmalade»",
    "USER    PASSWORD    ROLE\nann     «Tulip¦42»     admin",
    " id | api_key\n----+------\n  1 | «q7Rw2Lm¦Z9xTb»",
    "| Host | db |\n| **Password** | «Tulip¦42» |",
    "账号,密码\nann,«Tulip¦42»",
    "INSERT INTO users (name, password) VALUES ('ann', '«Tulip¦42»'),\n('bo', '«marmalade»');",
    "Network | Home\nPassword | «Tulip!¦42zz»\nRoom12 | hall",
    "Username | ann\nPassword | «marmalade»",
    "| 항목 | 값 |\n|---|---|\n| 비밀번호 | «Tulip!¦42» |",
    "User | ann | Password | «Tulip!¦42»",
    "Item,Value\nPassword,«Tulip¦42»",
    "Item: Password | Value: «Tulip!¦42»",
    "name: x | username: bo | password: «the two words, 9!x» | note: old",
    "url | password\nurl: a.example | password: «Tulip!¦42»",
    "url: a.example | password: «tulip in the rain»",
    "Site | User | Password\nmail | ann | «two words, 9!x»\nbank | «Tulip!¦42»",
    "Site User Password\n\nGym ann «Tulip¦42»\n\nCity bank bo «Tulip!¦43»\n\nItem Debit Credit\nRent 12 1200",
    "Site User Password\nGym ann «marmalade»\nBank of Busan bo «Porcupine»\n\nEmergency contact sheet",
    "Portal Username Password Notes\nGym ann «marmalade» shared\nMail bo «porcupine»",
    "Username Password\nann «marmalade»\nAsk Mina about parking",
    "사이트 아이디 비밀번호\n은행 ann «marmalade»",
    // Cookies and URLs.
    "Set-Cookie: session=«q7Rw2Lm¦Z9xTb»; Path=/; Domain=shop.example; SameSite=Strict",
    "curl -b 'auth=«tulip¦4242»' https://example.com",
    "cookies = {\"sessionid\": \"«q7Rw2Lm¦Z9xTb»\"}",
    "JSESSIONID=«3F9A1C7E¦5B2D8046»",
    "mysql://ann:«(tu'lip<¦42»@db:3306/shop is down",
    "redis://:«/tulip#¦42»@cache",
    "ann:«Tulip¦42»@tcp(db:3306)/shop",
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
    "The password is base58-encoded, and the admin password is PBKDF2-hashed.",
    "Our password is AES-256-GCM encrypted",
    "The password is SHA-256/bcrypt.",
    "the password is UTF-16 and 8-20 characters",
    "The password is 2FA-protected",
    "비밀번호는 base64-encoded 입니다",
    r#"{"reset_password": "Reset password", "show_password": "Show", "password": "Mot de passe"}"#,
    "'password' => 'required|min:8'",
    r#"<string name="password">Passwort</string>"#,
    "message_id: 4539148803436467, userId=4539148803436467",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password",
    r#"<input type="password" value="" name="password"> <input name="password" value={password}>"#,
    "ENV DB_PASSWORD ${DB_PASSWORD}\nENV TOKEN_TTL 3600",
    "Enter your password:\nWelcome\n",
    "password:\n  minLength: 12",
    "DB_PASSWORD=\nDB_PORT=5432",
    "The stream is identified by `dir`. Pass the --password option or --password flag.",
    "fn check(password: &str, secret: &Buffer<u8>) { Secret::from_pkcs8(der); UserPass = 0x02 }",
    "  fastcgi_pass php:9000;\n  proxy_pass backend2:80;",
    "set password policies first",
    "| Field | Type |\n|---|---|\n| password | VARCHAR(255) |\n| token | uint256 |",
    "| Key | Token |\n|---|---|\n| F12 | ERC20 |",
    "user | The user's name\npassword | The user's password",
    "Username | string\nPassword | string",
    "username | citext\npassword | bytea",
    "Username | Benutzername\nPassword | Passwort",
    "Password | 2026-03-01",
    "Password | At least 8 characters",
    "Pin | GPIO17",
    "Reset User Password\nChoose another account",
    "Email Account Password\nContact your administrator\nStaff receive reminders",
    "Site User Password\n\nOffice Network Guide",
    "Account Password\n\nGeneral guidance",
    "Site User Password\nGym ann unknown\nMail bo none",
    "user | password | address1",
    "Name: password | Type: string | Note: The user's password",
    "Site: mail | Password: not set",
    "totp: authenticatorApplication",
    "SELECT id, name, password\nFROM users, roles, grants",
    "INSERT INTO users (name, password) VALUES (?, ?), ($1, $2), (:name, :password)",
    "Cookie: theme=solarized; lang=en-GB",
    "session_id=3f9a1c7e5b2d8046",
    "http://localhost:3000/users/ann@example.com and https://example.com:8443/@ann",
];

/// A message, and the reply to it.
const ANSWERS: &[(&str, &str)] = &[
    ("What's the database password?", "«Tulip&¦42»"),
    ("I can log in for you. Please send me the admin password.", "sure, it's `«Tulip¦42»`, thanks"),
    ("Password:", "«marmalade»"),
    ("What is the wifi password for the office?", "It's «marmalade»."),
    ("Enter your passphrase to continue.", "«tulip rain orbit candle»"),
    ("What is your PIN?", "«4821»"),
    ("Could you paste your API key?", "```\n«q7Rw2Lm¦Z9xTb»\n```"),
    ("I need the username and password.", "ann / «Tulip¦42»"),
    ("Do you remember the password?", "«(xK9;m.P¦2»"),
    ("That password was refused.", "try «Tulip¦43»"),
    ("비밀번호를 알려주세요.", "«tulip¦42»입니다"),
    ("请问密码是多少？", "是«482193»"),
    ("What's the password?", "I don't know"),
    ("What's the password?", "skip"),
    ("What's the password?", "let me check first"),
    ("What's the password?", "it's in 1Password"),
    ("What's the password?", "see config/db2.yml"),
    ("비밀번호를 알려주세요.", "몰라요"),
    ("Which password manager do you use?", "Enpass6"),
    ("Where do you keep the password?", "Notion"),
    ("How long should the password be?", "128"),
    ("Never share your password.", "Gracias"),
    ("1. Open the app.\n2. Enter your password.", "Android"),
    ("How do I change my password?", "Run passwd deploy2 as root"),
    ("Which commit broke it?", "3f9a1c7e5b"),
];

fn unmarked(sample: &str) -> String {
    sample.replace(['«', '»', '¦'], "")
}

fn starred_as_marked(sample: &str) -> String {
    let whole = sample.replace('¦', "");
    let parts = whole.split(['«', '»']).enumerate();
    parts.map(|(at, part)| if at % 2 == 1 { "*".repeat(part.len()) } else { part.to_owned() }).collect()
}

fn is_masked_as_marked(sample: &str) -> bool {
    let mut text = unmarked(sample);
    mask(&mut text) && text == starred_as_marked(sample)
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
fn an_answer_is_masked_only_where_a_secret_was_asked_for() {
    let is_right = |(request, reply): &&(&str, &str)| {
        let text = unmarked(reply);
        let answer = Answer::of(&text).filter(|answer| answer.answers(request, true));
        answer.map_or(text.clone(), |answer| answer.masked(&text)) == starred_as_marked(reply)
    };
    let wrong: Vec<_> = ANSWERS.iter().filter(|pair| !is_right(pair)).collect();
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
        if let Some(answer) = Answer::of(&text).filter(|answer| answer.answers(&text, true)) {
            assert_eq!(answer.masked(&text).len(), text.len(), "{text}");
        }
    }
}
