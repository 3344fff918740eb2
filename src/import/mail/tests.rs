//! Mail through the import layer's entrances, on invented mails.

use std::fs;

use crate::import::tests::{Imported, import, import_path, mutated};
use crate::types::Kind;

/// Sent on that day of March 2024. `fields` go first, so they override the others.
fn mail(id: &str, day: u32, fields: &str, body: &str) -> String {
    format!(
        "{fields}From: Mina Park <mina@example.com>\nTo: joe@example.com\nSubject: Kiln\n\
         Date: {day} Mar 2024 10:00:00 +0000\nMessage-ID: <{id}@example.com>\n\n{body}\n"
    )
}

fn mbox(mails: &[String]) -> String {
    mails.iter().map(|mail| format!("From mina@example.com Fri Mar  1 10:00:00 2024\n{mail}\n")).collect()
}

fn answering(parent: &str) -> String {
    format!("In-Reply-To: <{parent}@example.com>\nSubject: Re: Kiln\n")
}

const QUESTION: &str = "Could you fire the celadon bowls before the market opens?\nAnd how many shelves are left?";

/// What is kept of a reply to [`QUESTION`].
fn reply(fields: &str, body: &str) -> String {
    let imported = import(mbox(&[mail("b", 2, &(answering("a") + fields), body), mail("a", 1, "", QUESTION)]));
    assert_eq!((imported.chats.len(), imported.texts()[0]), (1, QUESTION));
    imported.texts()[1].to_owned()
}

fn only_text(bytes: impl AsRef<[u8]>) -> String {
    let imported = import(bytes);
    assert_eq!(imported.texts().len(), 1, "{:?} {}", imported.texts(), imported.error);
    imported.texts()[0].to_owned()
}

fn multipart(kind: &str, parts: &[&str]) -> String {
    let body: String = parts.iter().map(|part| format!("--cut\n{part}\n")).collect();
    mail("a", 1, &format!("Content-Type: multipart/{kind}; boundary=cut\n"), &format!("{body}--cut--"))
}

#[test]
fn a_chain_of_replies_is_one_conversation_in_any_order() {
    let mails = [mail("a", 1, "", "one"), mail("b", 2, &answering("a"), "two"), mail("c", 3, &answering("b"), "three")];
    let expected = import(mbox(&mails));
    assert_eq!(expected.texts(), ["one", "two", "three"]);
    let (chat, first) = (&expected.chats[0], expected.turns()[0]);
    assert_eq!((expected.chats.len(), chat.head.title.as_deref()), (1, Some("Kiln")));
    assert_eq!(first.speaker.as_deref(), Some("Mina Park <mina@example.com>"));
    assert_eq!((first.time.unwrap().to_string(), first.seq), ("2024-03-01T10:00:00Z".into(), Some(1_709_287_200)));
    for order in [[2, 0, 1, 1], [2, 1, 0, 2], [1, 2, 0, 0]] {
        assert_eq!(import(mbox(&order.map(|at| mails[at].clone()))).chats, expected.chats);
    }
}

#[test]
fn gmails_id_outlooks_index_or_a_replys_subject_makes_a_thread() {
    let (root, child) =
        ("Thread-Index: AdpqAAAAAQIDBAUGBwgJCgsMDQ4PEA==\n", "Thread-Index: AdpqAAAAAQIDBAUGBwgJCgsMDQ4PEAAAAAAB\n");
    let stranger = "Subject: Re: Kiln\nFrom: kim@example.org\nTo: lee@example.org\n";
    for (first, second, chats) in [
        ("X-GM-THRID: 17\n", "X-GM-THRID: 17\n", 1),
        (root, child, 1),
        ("", "Subject: 回复：Kiln\nFrom: joe@example.com\nTo: mina@example.com\n", 1),
        ("", stranger, 2),
        ("", "", 2),
    ] {
        let imported = import(mbox(&[mail("b", 2, second, "two"), mail("a", 1, first, "one")]));
        assert_eq!((imported.chats.len(), imported.texts()), (chats, vec!["one", "two"]), "{second}");
    }
}

#[test]
fn a_missing_or_reused_id_and_a_missing_date_lose_no_mail() {
    let bare = |body: &str| format!("From: mina@example.com\nSubject: Kiln\n\n{body}\n");
    let imported = import(mbox(&[bare("one"), bare("two"), bare("one")]));
    assert_eq!(imported.texts().len(), 2);
    assert_eq!(imported.turns()[0].time.unwrap().to_string(), "2024-03-01T10:00:00Z");

    let imported = import(mbox(&[mail("a", 1, "", "one"), mail("a", 2, "", "two"), mail("a", 2, "", "three")]));
    let mut ids: Vec<_> = imported.turns().iter().map(|turn| &turn.message_id).collect();
    ids.dedup();
    assert_eq!((imported.texts(), ids.len()), (vec!["one", "two", "three"], 3));
}

#[test]
fn each_programs_quote_is_taken_out() {
    let marked = "> Could you fire the celadon bowls\n> before the market opens? And how many\n> shelves are left?";
    let outlook = "From: Mina Park <mina@example.com>\nSent: Friday, March 1, 2024 10:00 AM\nTo: Joe <joe@example.com>;\n\
                   Kim <kim@example.com>\nSubject: Kiln";
    for quote in [
        marked.to_owned(),
        format!("On Fri, Mar 1, 2024 at 10:00 AM Mina Park <\nmina@example.com> wrote:\n\n{marked}"),
        format!("> On Mar 1, 2024, at 10:00, Mina Park <mina@example.com> wrote:\n>\n{marked}"),
        format!("Mina Park wrote:\n{marked}"),
        marked.replace('>', " MP>"),
        format!("2024/3/1 Mina Park <mina@example.com>\n\n{marked}"),
        format!("2024년 3월 1일 (금) 오전 10:00, Mina Park <mina@example.com>님이 작성:\n\n{marked}"),
        format!("Mina Park <mina@example.com> 于2024年3月1日周五 10:00写道：\n\n{marked}"),
        format!("在 2024-03-01 10:00:00，\"Mina\" <mina@example.com> 写道：\n{QUESTION}"),
        format!("________________________________\n{outlook}\n\n{QUESTION}"),
        format!("-----Original Message-----\n{outlook}\n\n{QUESTION}"),
        format!("보낸 사람: Mina Park\n보낸 날짜: 2024년 3월 1일 금요일\n받는 사람: Joe\n제목: Kiln\n\n{QUESTION}"),
        format!(
            "------------------ 原始邮件 ------------------\n发件人: Mina\n发送时间: 2024年3月1日\n主题: Kiln\n\n{QUESTION}"
        ),
    ] {
        assert_eq!(reply("", &format!("On the 5th, yes.\n\n{quote}")), "On the 5th, yes.", "{quote}");
    }
    let html = format!(
        "<div>Yes.</div><div class=gmail_quote><div>On Fri, Mar 1, 2024, Mina &lt;mina@example.com&gt; wrote:<br></div>\
         <blockquote class=gmail_quote><p>{QUESTION}</p></blockquote></div><p>Joe</p>"
    );
    assert_eq!(reply("Content-Type: text/html\n", &html), "Yes.\n\nJoe");
}

#[test]
fn words_that_are_nowhere_else_stay() {
    let (first, second) = QUESTION.split_once('\n').unwrap();
    let inline = format!("On 1 Mar 2024, Mina wrote:\n> {first}\nTomorrow.\n\n> {second}\n\nFour.");
    assert_eq!(reply("", &inline), "Tomorrow.\n\nFour.");
    let in_red = format!(
        "See below.\n\nFrom: Mina\nSent: Friday\nSubject: Kiln\n\n{first}\nOnly after the glaze dries.\n{second}"
    );
    assert_eq!(reply("", &in_red), "See below.\n\nOnly after the glaze dries.");
    for whole in [
        "The display says:\n> thermocouple open circuit",
        "The firing log at 10:30 on 2 March 2024 said:\n> cone ten reached",
        "Our trip:\nFrom: Seoul\nTo: Icheon\nDate: 3 May",
        "Look.\n\n---------- Forwarded message ---------\nOn 1 May 2023, Kim wrote:\n> Clay is dearer now",
    ] {
        assert_eq!(reply("", whole), whole);
    }
    let forward = format!("From: Mina\nSent: Friday\nSubject: Kiln\n\n{QUESTION}");
    let mails = [mail("a", 1, "", QUESTION), mail("b", 2, &format!("Subject: FW: Kiln\n{}", answering("a")), &forward)];
    assert_eq!(import(mbox(&mails)).texts()[1], forward);
    let quoting = "Yes.\n\nOn 1 Mar 2024, Mina wrote:\n> Is the kiln free?";
    assert_eq!(only_text(mail("b", 2, "", quoting)), quoting);
    assert_eq!(only_text(mail("b", 2, &answering("absent"), quoting)), quoting);
}

#[test]
fn a_subject_is_kept_where_the_title_does_not_say_it() {
    assert_eq!(only_text(mail("a", 1, "", "")), "Kiln");
    let renamed = mail("b", 2, &format!("Subject: Glaze order\n{}", answering("a")), "two");
    assert_eq!(import(mbox(&[mail("a", 1, "", "one"), renamed])).texts(), ["one", "Glaze order\n\ntwo"]);
}

#[test]
fn a_mailbox_reads_the_same_however_it_was_saved() {
    let body = ">From here on\n\nFrom Monday at 10:30 we fire\nNote: 도자기\n>>From a quote";
    let clean = mbox(&[mail("a", 1, "", body), mail("b", 2, "", "two")]);
    let utf16: Vec<u8> = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts =
        [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{FEFF}\n{}", clean.trim_end()), clean];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let expected = ["From here on\n\nFrom Monday at 10:30 we fire\nNote: 도자기\n>From a quote", "two"];
        assert_eq!(import(bytes).texts(), expected);
    }
}

#[test]
fn every_charset_comes_out_as_text() {
    for (label, encoding, words) in [
        ("; charset=ks_c_5601-1987", encoding_rs::EUC_KR, "가마에 불을 똠방"),
        ("; charset=cp949", encoding_rs::EUC_KR, "가마에 불을"),
        ("; charset=GB2312", encoding_rs::GBK, "明天开窑"),
        ("; charset=iso-2022-jp", encoding_rs::ISO_2022_JP, "明日は窯出し"),
        ("; charset=us-ascii", encoding_rs::UTF_8, "céladon"),
    ] {
        let text = mail("a", 1, &format!("Subject: {words}\nContent-Type: text/plain{label}\n"), words);
        let imported = import(encoding.encode(&text).0);
        assert_eq!((imported.texts(), imported.chats[0].head.title.as_deref()), (vec![words], Some(words)));
    }
    assert!(import(encoding_rs::EUC_KR.encode(&mail("a", 1, "", "가마에서 그릇을 꺼냅니다")).0).texts().is_empty());
    let unescaped =
        mail("a", 1, "Subject: =?iso-8859-1?Q?céladon_bowl?=\nContent-Type: text/plain; charset=latin1\n", "");
    assert_eq!(only_text(encoding_rs::WINDOWS_1252.encode(&unescaped).0), "céladon bowl");
    let cut_in_a_letter = "Subject: =?UTF-8?Q?=EA=B0=80=EB?=\n =?UTF-8?B?p4g=?= firing\n";
    assert_eq!(only_text(mail("a", 1, cut_in_a_letter, "")), "가마 firing");
}

#[test]
fn transfer_encodings_flowed_text_and_html_are_undone() {
    for (fields, body, expected) in [
        (
            "Content-Type: text/plain; format=flowed\n",
            "Fire it \nslowly.\n> a \n> b\n-- \nJoe",
            "Fire it slowly.\n> a b\n-- \nJoe",
        ),
        ("Content-Type: text/plain; format=flowed; delsp=yes\n", "明天 \n开窑", "明天开窑"),
        ("Content-Transfer-Encoding: quoted-printable\n", "c=C3=A9la=\ndon, cone = 10", "céladon, cone = 10"),
        ("Content-Transfer-Encoding: base64\n", "Ym93bHM=\n-- \nThe list's footer", "bowls\n-- \nThe list's footer"),
        ("Content-Type: text/html\n", "<style>p{}</style><p>Cone&nbsp;10 &amp; <b>salt</b></p>", "Cone 10 & salt"),
        ("Content-Transfer-Encoding: x-uuencode\n", "begin 600 a\n%8F]W;',`\n`\nend", "bowls"),
        ("Content-Type: multipart/mixed; boundary=absent\n", "bowls", "bowls"),
    ] {
        assert_eq!(only_text(mail("a", 1, fields, body)), expected);
    }
    assert_eq!(
        only_text(multipart("alternative", &["\n*Bowls*", "Content-Type: text/html\n\n<b>Bowls</b>"])),
        "*Bowls*"
    );
    let order = "Content-Type: text/html\n\n<p>Order 12: oak desk</p>";
    for link in [String::new(), format!(" https://shop.example/{}", "a".repeat(500))] {
        let text = only_text(multipart("alternative", &[&format!("\nView this in your browser.{link}"), order]));
        assert!(text.ends_with("Order 12: oak desk"), "{text}");
    }
    let page = "Content-Type: text/html\n\n<p>The spring market opens on Saturday at nine</p>";
    assert_eq!(
        only_text(multipart("alternative", &["\nView as HTML", page])),
        "The spring market opens on Saturday at nine"
    );
}

#[test]
fn a_mail_inside_its_signature_is_read() {
    let header = mail("a", 1, "Content-Type: application/pkcs7-mime; smime-type=signed-data\n", "");
    let signed =
        b"\x30\x80\x06\x09\x2A\x86\x48\x86\xF7\x0D\x01\x07\x01\xA0\x80\x24\x80\x04\x03\nbo\x04\x81\x03wls\0\0\xA0";
    assert_eq!(only_text([header.as_bytes(), signed].concat()), "bowls");
}

fn with_attachments() -> String {
    multipart(
        "mixed",
        &[
            "\nAll attached.",
            "Content-Type: text/plain; charset=euc-kr\nContent-Disposition: attachment; filename*=utf-8''%EC%9C%A0%EC%95%BD.txt\n\
             Content-Transfer-Encoding: base64\n\nw7vA2g==",
            "Content-Type: image/png; name=bowl.png\nContent-Transfer-Encoding: base64\n\niVBORw0KGgo=",
            "Content-Type: application/pdf; name=torn.pdf\n\n%PDF-1.4 and no more",
            "Content-Type: message/rfc822\n\nFrom: kim@example.com\nSubject: Clay\n\nIt is dearer now.",
            "Content-Type: text/calendar\n\nBEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nSUMMARY:Firing\nEND:VEVENT\nEND:VCALENDAR",
        ],
    )
}

#[test]
fn documents_mails_and_invitations_that_are_attached_are_read() {
    let imported = import(with_attachments());
    assert_eq!(imported.texts(), ["All attached.", "청자", "Clay\n\nIt is dearer now.", "Firing"]);
    let turns = imported.turns();
    assert_eq!(
        (turns[1].kind, turns[1].file.as_deref(), turns[1].seq),
        (Some(Kind::Attachment), Some("유약.txt"), turns[0].seq)
    );
    assert_eq!((turns[2].speaker.as_deref(), turns[3].kind), (Some("kim@example.com"), Some(Kind::Event)));
    assert!(imported.warned("torn.pdf"));
}

#[test]
fn marked_spam_trash_and_drafts_are_counted_and_not_quoted_back() {
    let marks = [
        "X-Gmail-Labels: Unread,Spam\n",
        "X-Gmail-Labels: =?UTF-8?B?7Zy07KeA7Ya1?=,Opened\n",
        "X-Gmail-Labels: Drafts\n",
        "X-Mozilla-Status: 0009\n",
        "X-Unsent: 1\n",
    ];
    let mut mails = Vec::from(marks.map(|mark| mail("junk", 1, mark, "cheap watches")));
    mails.push(mail("a", 2, "X-Gmail-Labels: Inbox,Spam recipes\nX-Mozilla-Status: 0001\n", "one"));
    mails.push(mail("b", 3, &answering("junk"), "Stop.\n> cheap watches"));
    let imported = import(mbox(&mails));
    assert_eq!(imported.texts(), ["one", "Stop."]);
    assert_eq!(Vec::from_iter(imported.tally.skipped.values().copied()), [2, 1, 2]);
}

fn folder(files: &[(&str, String)]) -> Imported {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("Trash/mail");
    for (name, contents) in files {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), contents).unwrap();
    }
    import_path(&root)
}

#[test]
fn each_programs_folders_are_read_without_their_junk() {
    let single = |day, body: &str| mail(body, day, "", body);
    let boxed = |day, body| mbox(&[single(day, body)]);
    let emlx = |day, body, flags: u32| {
        let mail = single(day, body);
        format!(
            "{}\n{mail}<?xml version=\"1.0\"?>\n<plist><key>flags</key><integer>{flags}</integer></plist>",
            mail.len()
        )
    };
    let imported = folder(&[
        ("Inbox", boxed(1, "thunderbird")),
        ("Inbox.msf", "// index".into()),
        ("Work.mbox/mbox", boxed(2, "apple")),
        ("cur/17.host!2,S", single(3, "maildir")),
        (".Sent/new/18.host", single(4, "sent")),
        ("Spam.EML", single(5, "eml")),
        ("Messages/1.emlx", emlx(6, "emlx", 1)),
        ("Messages/2.emlx", emlx(7, "junk", 1 << 24)),
        ("cur/19.host!2,ST", single(7, "junk")),
        (".INBOX.Junk/cur/20.host!2,", single(7, "junk")),
        ("Trash.sbd/Old", boxed(7, "junk")),
        ("Deleted Messages.mbox/mbox", boxed(7, "junk")),
        ("지운 편지함/a.eml", single(7, "junk")),
    ]);
    assert_eq!(imported.texts(), ["thunderbird", "apple", "maildir", "sent", "eml", "emlx"]);
    assert_eq!((imported.skipped(), imported.tally.warnings), (6, vec![]));
}

#[test]
fn a_patch_a_memo_and_a_saved_page_are_not_mail() {
    let patch = format!("From {} Mon Sep 17 00:00:00 2001\n{}", "a".repeat(40), mail("a", 1, "", "diff"));
    let imported = folder(&[
        ("0001-fix.patch", patch.clone()),
        ("fix", patch),
        ("node_modules/parser/a.eml", mail("a", 1, "", "one")),
        ("sample.txt", mail("a", 1, "", "one")),
        ("memo", "From: Mina\nTo: All\nDate: Friday\nSubject: Kiln\n\nKeep it shut.".into()),
        ("story", "From the hills\nSubject: clay\n".into()),
        ("page.mht", "From: <Saved by Blink>\nSubject: Kilns\nMIME-Version: 1.0\n\ntext".into()),
    ]);
    assert!(imported.chats.is_empty() && imported.error.contains("no chat history"), "{:?}", imported.texts());
}

#[test]
fn a_mail_that_cannot_be_read_is_named_and_costs_only_itself() {
    let nested: String = (0..40)
        .map(|level| format!("--b{level}\nContent-Type: multipart/mixed; boundary=b{}\n\n", level + 1))
        .collect();
    let imported = import(mbox(&[
        mail("a", 1, "Subject: Sealed\nContent-Type: multipart/encrypted; boundary=x\n", "--x\n\nVersion: 1\n--x--"),
        mail("b", 2, "Subject: Nested\nContent-Type: multipart/mixed; boundary=b0\n", &nested),
        mail("c", 3, "Subject: Endless\n", &"word ".repeat(1 << 20)),
        mail("d", 4, "", "sound"),
    ]));
    assert_eq!((imported.texts(), imported.skipped()), (vec!["sound"], 3));
    assert!(["encrypted mail, \"Sealed\" of 2024-03-01", "Nested", "Endless"].iter().all(|name| imported.warned(name)));
    assert!(import(b"!BDN\0\0\0\0SM").error.contains(".eml"));
}

#[test]
fn no_mutation_makes_the_reader_panic() {
    let quote =
        "네.\n\nOn 1 Mar 2024, Mina <m@example.com> wrote:\n> Could you\n-----Original Message-----\nFrom: a\nSent: b";
    let fields = format!("{}Content-Type: text/html\nThread-Index: AdpqAAAAAQIDBAUGBwgJCgsMDQ4PEA==\n", answering("b"));
    let seed = mbox(&[
        with_attachments().replace("torn.pdf", "torn.bin").replace("application/pdf", "image/png"),
        mail("b", 2, &format!("Content-Type: text/plain; format=flowed; delsp=yes\n{}", answering("a")), quote),
        mail("c", 3, &format!("Subject: =?euc-kr?b?w7vA2g==?=\n{fields}"), "<p>Yes<blockquote>네</blockquote>"),
    ]);
    for bytes in mutated(seed.as_bytes()) {
        let imported = import(&bytes);
        assert!(!imported.tally.skipped.contains_key("damaged mail"), "{}", String::from_utf8_lossy(&bytes));
    }
}
