//! Mail and calendars, over several imports.

use std::io::Write;

use serde_json::Value;

use crate::home::{Home, parsed, text};

fn mail(id: &str, day: u32, fields: &str, body: &str) -> String {
    format!(
        "From: Mina Park <mina@example.com>\nDate: {day} Mar 2024 10:00:00 +0000\nMessage-ID: <{id}@mail.example.com>\n\
         {fields}\n\n{body}\n"
    )
}

fn thread() -> [String; 3] {
    let answering = |id: &str| format!("Subject: Re: Kiln\nIn-Reply-To: <{id}@mail.example.com>");
    [
        mail("a", 1, "Subject: Kiln", "Is the celadon fired?"),
        mail("b", 2, &answering("a"), "Tomorrow.\n\nOn 1 Mar 2024, Mina wrote:\n> Is the celadon fired?"),
        mail("c", 3, &answering("b"), "Thanks.\n\nOn 2 Mar 2024, Mina wrote:\n> Tomorrow."),
    ]
}

fn import(home: &Home, name: &str, contents: impl AsRef<[u8]>) -> Value {
    home.json(&["import", "--no-embed", &home.file(name, contents)])
}

fn found(home: &Home, words: &str) -> Vec<String> {
    home.hits(&[words, "--mode", "keyword"]).iter().map(|hit| text(&hit["text"]).to_owned()).collect()
}

fn calendar(method: &str, stamp: u32, fields: &str) -> String {
    format!(
        "BEGIN:VCALENDAR\nMETHOD:{method}\nBEGIN:VEVENT\nUID:firing\nSUMMARY:Firing\nDTSTAMP:2024010{stamp}T000000Z\n\
         {fields}\nEND:VEVENT\nEND:VCALENDAR\n"
    )
}

/// Whether the firing is found on that day of March 2024.
fn is_on(home: &Home, zone: &str, day: u32) -> bool {
    let [from, until] = [day, day + 1].map(|day| format!("2024-03-{day:02}"));
    let mut search = home.command(&["search", "firing", "--mode", "keyword", "--after", &from, "--before", &until]);
    !parsed(&search.arg("--json").env("TZ", zone).output().unwrap())[0]["hits"].as_array().unwrap().is_empty()
}

/// The days of March 2024, in UTC, on which the firing is found.
fn days(home: &Home) -> Vec<u32> {
    (4..=8).filter(|day| is_on(home, "UTC", *day)).collect()
}

#[test]
fn a_thread_grows_over_imports_in_any_order_and_holds_its_words_once() {
    for order in [[0, 1, 2], [2, 1, 0], [1, 0, 2]] {
        let (home, mails) = (Home::new(), thread());
        for at in order {
            import(&home, "mail.eml", &mails[at]);
        }
        let messages = home.lines(&["export"]);
        assert!(messages.iter().all(|message| message["chat_id"] == messages[0]["chat_id"]), "{order:?}");
        let quoting = found(&home, "celadon").iter().filter(|text| text.contains("celadon")).count();
        assert_eq!(quoting, 1, "{order:?}");

        let mailbox: String = mails.iter().map(|mail| format!("From 1@xxx\nX-GM-THRID: 7\n{mail}\n")).collect();
        assert_eq!(import(&home, "all.mbox", mailbox)["added"], 0, "{order:?}");
    }
}

#[test]
fn a_takeout_gives_its_mail_and_events_and_what_is_forgotten_stays_out() {
    let spam = mail("junk", 4, "X-Gmail-Labels: Spam\nSubject: Offer", "Cheap watches");
    let mailbox: String = thread().iter().chain([&spam]).map(|mail| format!("From 1@xxx\n{mail}\n")).collect();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, contents) in [
        ("Takeout/Mail/All mail Including Spam and Trash.mbox", mailbox),
        ("Takeout/Calendar/mina.ics", calendar("PUBLISH", 1, "DTSTART:20240305T090000Z")),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents.as_bytes()).unwrap();
    }
    let (home, takeout) = (Home::new(), zip.finish().unwrap().into_inner());
    let report = import(&home, "takeout.zip", &takeout);
    assert_eq!([&report["chats"], &report["added"], &report["skipped_because"]["spam"]], [2, 4, 1]);
    assert!(found(&home, "watches").is_empty());
    assert_eq!(days(&home), [5]);

    let hit = home.hits(&["celadon", "--mode", "keyword"]).remove(0);
    assert_eq!([&hit["title"], &hit["speaker"]], ["Kiln", "Mina Park <mina@example.com>"]);
    home.json(&["forget", text(&hit["cite"]), "--yes"]);
    assert_eq!(import(&home, "takeout.zip", &takeout)["added"], 0);
    assert!(found(&home, "celadon").is_empty());
}

#[test]
fn an_event_follows_its_changes_and_an_older_file_undoes_none() {
    let (home, first) = (Home::new(), calendar("REQUEST", 1, "DTSTART:20240304T090000Z"));
    import(&home, "firing.ics", &first);
    assert_eq!(import(&home, "firing.ics", calendar("REQUEST", 2, "DTSTART:20240306T090000Z"))["revised"], 1);
    import(&home, "firing.ics", &first);
    assert_eq!(days(&home), [6]);
    import(&home, "firing.ics", calendar("CANCEL", 3, "DTSTART:20240306T090000Z"));
    import(&home, "firing.ics", &first);
    assert!(found(&home, "firing").is_empty());
}

#[test]
fn an_invitation_to_one_occurrence_leaves_the_rest_of_the_series() {
    let home = Home::new();
    let series = "DTSTART:20240304T090000Z\nRRULE:FREQ=DAILY;COUNT=4\nDESCRIPTION:Bring gloves";
    import(&home, "firing.ics", calendar("REQUEST", 1, series));
    import(&home, "firing.ics", calendar("REQUEST", 2, "RECURRENCE-ID:20240305T090000Z\nDTSTART:20240308T090000Z"));
    assert_eq!(days(&home), [4, 6, 7, 8]);
    import(&home, "firing.ics", calendar("CANCEL", 3, "RECURRENCE-ID:20240306T090000Z"));
    import(&home, "firing.ics", calendar("CANCEL", 4, "RECURRENCE-ID:20240304T090000Z"));
    assert_eq!(days(&home), [7, 8]);
    assert!(found(&home, "gloves")[0].contains("Bring gloves"));
}

#[test]
fn an_all_day_event_is_on_its_own_date_in_the_users_zone() {
    for zone in ["America/Los_Angeles", "Asia/Seoul"] {
        let home = Home::new();
        let file = home.file("day.ics", calendar("PUBLISH", 1, "DTSTART;VALUE=DATE:20240305"));
        parsed(&home.command(&["import", "--json", "--no-embed", &file]).env("TZ", zone).output().unwrap());
        assert_eq!([4, 5, 6].map(|day| is_on(&home, zone, day)), [false, true, false], "{zone}");
    }
}

#[test]
fn outlooks_own_files_are_refused_with_what_to_export() {
    let home = Home::new();
    let empty_zip = [&b"PK\x05\x06"[..], &[0; 18]].concat();
    for (name, bytes) in
        [("a.pst", &b"!BDN\0\0\0\0"[..]), ("a.MSG", b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), ("a.olm", &empty_zip)]
    {
        assert!(home.error(&["import", &home.file(name, bytes)]).contains("as .eml files"), "{name}");
    }
}
