//! An event that came by mail follows its mails, unless a calendar has it too.

use crate::home::{Home, jsonl, text};

fn event(stamp: u32, place: &str) -> String {
    format!(
        "BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nUID:visit\nSUMMARY:Biopsy\nDTSTAMP:2024010{stamp}T000000Z\n\
         DTSTART:20240305T090000Z\nLOCATION:{place}\nEND:VEVENT\nEND:VCALENDAR\n"
    )
}

/// Its subject and its text are its id.
fn mail(id: &str, fields: &str, invitation: Option<String>) -> String {
    let attached = invitation.map(|event| format!("--cut\nContent-Type: text/calendar\n\n{event}"));
    format!(
        "From: mina@example.com\nDate: 1 Mar 2024 10:00:00 +0000\nMessage-ID: <{id}@mail.example.com>\nSubject: {id}\n\
         {fields}Content-Type: multipart/mixed; boundary=cut\n\n--cut\n\n{id}\n{}--cut--\n",
        attached.unwrap_or_default()
    )
}

const ANSWERING: &str = "In-Reply-To: <alpha@mail.example.com>\n";

fn invitation() -> String {
    mail("alpha", "", Some(event(2, "Northwing")))
}

fn import(home: &Home, name: &str, contents: &str) {
    home.json(&["import", "--no-embed", &home.file(name, contents)]);
}

fn invited() -> Home {
    let home = Home::new();
    import(&home, "a.eml", &invitation());
    assert!(sees_event(&home, &[]));
    home
}

fn sees_event(home: &Home, from: &[&str]) -> bool {
    !home.hits(&[&["biopsy", "--mode", "keyword"], from].concat()).is_empty()
}

fn field_of(home: &Home, mail: &str, field: &str) -> String {
    let hits = home.hits(&[mail, "--mode", "keyword", "--kind", "mail"]);
    text(&hits.iter().find(|hit| text(&hit["message_id"]).starts_with(mail)).unwrap()[field]).to_owned()
}

#[test]
fn it_is_forgotten_with_its_mail_or_thread_and_nothing_but_a_lift_brings_it_back() {
    for (flag, field) in [("--message", "cite"), ("--chat", "chat_id")] {
        let home = invited();
        import(&home, "b.eml", &mail("beta", ANSWERING, None));
        import(&home, "c.eml", &mail("gamma", ANSWERING, None));
        home.forget(&[&field_of(&home, "gamma", "cite")]);
        assert!(sees_event(&home, &[]));
        let (export, named) = (jsonl(&home.lines(&["export"])), field_of(&home, "alpha", field));
        home.json(&["backup", "backup"]);

        assert!(home.json(&["forget", flag, &named, "--dry-run"])["erased_chats"].to_string().contains("Biopsy"));
        home.forget(&[flag, &named]);
        import(&home, "a.eml", &invitation());
        import(&home, "export.jsonl", &export);
        assert!(!home.has_on_disk("Biopsy"), "{flag}");
        home.json(&["restore", "backup"]);
        assert!(!home.has_on_disk("Biopsy"), "{flag}");

        home.json(&["forget", flag, &named, "--lift"]);
        import(&home, "a.eml", &invitation());
        assert!(sees_event(&home, &[]), "{flag}");
    }
}

#[test]
fn it_goes_with_the_last_of_its_mails_and_a_forgotten_one_adds_nothing() {
    let (home, other) = (invited(), mail("beta", "", Some(event(1, "Southwing"))));
    import(&home, "b.eml", &other);
    home.forget(&["--chat", &field_of(&home, "alpha", "chat_id")]);
    assert!(sees_event(&home, &[]));
    home.forget(&["--source", "mail"]);
    assert!(!home.has_on_disk("Biopsy"));

    let third = mail("gamma", "", Some(event(1, "Eastwing")));
    import(&home, "all.mbox", &[invitation(), other, third].map(|mail| format!("From 1@xxx\n{mail}\n")).concat());
    assert!(home.has_on_disk("Eastwing") && !home.has_on_disk("Northwing"));
}

#[test]
fn one_that_a_calendar_has_too_is_the_calendars() {
    let (mail, calendar) = (invitation(), event(1, "Northwing"));
    for order in [&["a.eml", "c.ics"][..], &["c.ics", "a.eml"], &["."]] {
        let home = Home::new();
        home.file("in/a.eml", &mail);
        home.file("in/c.ics", &calendar);
        order.iter().for_each(|name| _ = home.json(&["import", "--no-embed", &format!("in/{name}")]));
        let thread = field_of(&home, "alpha", "chat_id");
        home.json(&["project", "set", "health", "--mode", "isolated"]);
        home.json(&["chats", "set", &thread, "--project", "health"]);
        home.forget(&["--chat", &thread]);
        assert!(sees_event(&home, &[]), "{order:?}");
    }
    let home = invited();
    home.forget(&["--source", "mail"]);
    import(&home, "c.ics", &calendar);
    assert!(sees_event(&home, &[]));
}

#[test]
fn it_is_closed_off_with_its_thread() {
    let home = invited();
    import(&home, "b.eml", &mail("beta", "", Some(event(1, "Southwing"))));
    let [thread, other] = ["alpha", "beta"].map(|mail| field_of(&home, mail, "chat_id"));
    home.json(&["chats", "set", &other, "--project", "work"]);
    home.json(&["chats", "set", &thread, "--project", "health"]);
    home.json(&["project", "set", "health", "--mode", "isolated"]);
    import(&home, "b.eml", &mail("beta", "", Some(event(1, "Southwing"))));
    assert!(!sees_event(&home, &[]) && sees_event(&home, &["--in", "health"]));
    home.json(&["chats", "set", &thread, "--project", ""]);
    assert!(sees_event(&home, &[]));

    home.json(&["chats", "set", &thread, "--project", "health"]);
    home.json(&["chats", "set", "visit", "--project", ""]);
    import(&home, "a.eml", &invitation());
    assert!(sees_event(&home, &[]));
}

#[test]
fn an_import_into_a_closed_thread_or_project_closes_it_off() {
    let (first, closed) = (mail("alpha", "", None), ["import", "--no-embed", "--project", "health", "a.eml"]);
    for is_invited_first in [false, true] {
        let (home, reply) = (Home::new(), mail("beta", ANSWERING, Some(event(1, "Northwing"))));
        home.json(&["project", "set", "health", "--mode", "separate"]);
        home.file("a.eml", &first);
        if is_invited_first {
            import(&home, "b.eml", &reply);
            home.json(&closed);
        } else {
            home.json(&closed);
            import(&home, "b.eml", &reply);
        }
        assert!(!sees_event(&home, &[]) && sees_event(&home, &["--in", "health"]), "{is_invited_first}");
    }
}
