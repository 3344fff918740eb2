//! Calendars through the import layer's entrance, on invented events. It is 1 June 2024 in Seoul.

use crate::import::tests::{Imported, import, mutated};

fn event(fields: &str) -> String {
    format!("BEGIN:VEVENT\n{fields}\nUID:kiln\nSUMMARY:Firing\nEND:VEVENT\n")
}

fn calendar(contents: &str) -> String {
    format!("BEGIN:VCALENDAR\nVERSION:2.0\n{contents}END:VCALENDAR\n")
}

fn events(fields: &[&str]) -> Imported {
    import(calendar(&fields.iter().map(|fields| event(fields)).collect::<String>()))
}

fn times(imported: &Imported) -> Vec<String> {
    imported.turns().iter().map(|turn| turn.time.unwrap().strftime("%F %R").to_string()).collect()
}

const FULL: &str = "DTSTART;TZID=America/New_York:20240304T090000\nDTEND;TZID=America/New_York:20240304T103000\n\
    LOCATION:Shed\\, north\nORGANIZER;CN=\"Park, Mina\":mailto:mina@example.com\nATTENDEE:mailto:joe@example.com\n\
    DESCRIPTION:Bring <b>gloves</b><br>and 청\n 자\nBEGIN:VALARM\nDESCRIPTION:Reminder\nEND:VALARM";

#[test]
fn an_event_reads_as_its_own_fields_however_it_was_saved() {
    let clean = calendar(&event(FULL));
    let utf16 = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let inside = clean.find('청').unwrap() + 1;
    let folded_in_a_letter = [&clean.as_bytes()[..inside], b"\r\n ", &clean.as_bytes()[inside..]].concat();
    for bytes in [clean.replace('\n', "\r\n").into(), clean.trim_end().into(), utf16, folded_in_a_letter] {
        let imported = import::<Vec<u8>>(bytes);
        let text = "Firing\nWhen: Monday 4 March 2024, 09:00 to 10:30 (America/New_York)\nWhere: Shed, north\n\
            Organizer: Park, Mina <mina@example.com>\nWith: joe@example.com\n\nBring gloves\nand 청자";
        assert_eq!((imported.texts(), times(&imported)), (vec![text], vec!["2024-03-04 14:00".to_owned()]));
        assert!(imported.chats[0].head.is_whole && imported.chats[0].head.chat_id == "kiln");
    }
}

const OWN_ZONE: &str = "BEGIN:VTIMEZONE\nTZID:사용자 지정\nBEGIN:STANDARD\nDTSTART:16011028T030000\n\
    RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10\nTZOFFSETTO:+0100\nEND:STANDARD\nBEGIN:DAYLIGHT\nDTSTART:16010325T020000\n\
    RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3\nTZOFFSETTO:+0200\nEND:DAYLIGHT\nEND:VTIMEZONE\n";

#[test]
fn a_start_is_placed_by_its_zone_or_by_the_users() {
    for (above, start, time, shown) in [
        ("", ":20240704T090000Z", "2024-07-04 09:00", "09:00 (UTC)"),
        (
            "X-WR-TIMEZONE:Asia/Shanghai\n",
            ":20240704T230000Z",
            "2024-07-04 23:00",
            "5 July 2024, 07:00 (Asia/Shanghai)",
        ),
        ("", ";TZID=Pacific Standard Time:20240704T090000", "2024-07-04 16:00", "09:00 (America/Los_Angeles)"),
        (OWN_ZONE, ";TZID=\"사용자 지정\":20240704T090000", "2024-07-04 07:00", "09:00 (UTC+02)"),
        (OWN_ZONE, ";TZID=\"사용자 지정\":20240104T090000", "2024-01-04 08:00", "09:00 (UTC+01)"),
        ("", ";TZID=/example.org/Europe/Oslo:20240704T090000", "2024-07-04 07:00", "(Europe/Oslo)"),
        ("", ":20240704T090000", "2024-07-04 00:00", "4 July 2024, 09:00"),
        ("", ";VALUE=DATE:20240704", "2024-07-03 15:00", "Thursday 4 July 2024"),
    ] {
        let imported = import(calendar(&(above.to_owned() + &event(&format!("DTSTART{start}")))));
        assert_eq!(times(&imported), [time]);
        assert!(imported.texts()[0].ends_with(shown), "{:?}", imported.texts());
    }
    assert!(events(&["DTSTART;TZID=Nowhere:20240704T090000"]).warned("Nowhere"));
}

#[test]
fn a_long_event_is_on_each_of_its_days() {
    let imported = events(&["DTSTART;VALUE=DATE:20240704\nDTEND;VALUE=DATE:20240707"]);
    assert_eq!(times(&imported), ["2024-07-03 15:00", "2024-07-04 15:00", "2024-07-05 15:00"]);
    assert_eq!(imported.texts()[0], "Firing\nWhen: Thursday 4 July 2024 to Saturday 6 July 2024");
    assert_eq!(events(&["DTSTART;VALUE=DATE:20240704\nDTEND;VALUE=DATE:20240705"]).texts().len(), 1);
}

const WEEKLY: &str = "DTSTART;TZID=America/New_York:20240304T090000\nRRULE:FREQ=WEEKLY;UNTIL=20240408T130000Z\n\
    EXDATE:20240318T130000Z\nDESCRIPTION:Bring gloves";
const MOVED: &str = "RECURRENCE-ID:20240325T130000Z\nDTSTART:20240326T170000Z\nSEQUENCE:3\nDESCRIPTION:Bring gloves";
const CALLED_OFF: &str = "RECURRENCE-ID;TZID=America/New_York:20240401T090000\nSTATUS:CANCELLED";

#[test]
fn a_series_has_a_turn_for_each_occurrence_and_one_description() {
    let imported = events(&[MOVED, WEEKLY, CALLED_OFF]);
    assert_eq!(times(&imported), ["2024-03-04 14:00", "2024-03-11 13:00", "2024-03-26 17:00", "2024-04-08 13:00"]);
    assert_eq!(imported.texts().concat().matches("gloves").count(), 1);
    assert!(imported.texts()[0].contains("Repeats: every week, until Monday 8 April 2024"));
    let unchanged = events(&[WEEKLY]);
    assert_eq!(unchanged.turns()[2].message_id, imported.turns()[2].message_id);

    let shortened = format!("{}\nSEQUENCE:4", WEEKLY.replace("20240408", "20240311"));
    assert_eq!(times(&events(&[MOVED, &shortened])), ["2024-03-04 14:00", "2024-03-11 13:00"]);
    let later = events(&[WEEKLY, &MOVED.replace("-ID:", "-ID;RANGE=THISANDFUTURE:")]);
    assert_eq!(times(&later)[2..], ["2024-03-26 17:00", "2024-04-02 17:00", "2024-04-09 17:00"]);
}

#[test]
fn no_rule_floods_the_store_or_loops() {
    let repeated = |rule: &str| events(&[&format!("DTSTART:20150105T090000Z\nRRULE:{rule}")]);
    let daily = repeated("FREQ=DAILY");
    let dates = times(&daily);
    assert!(dates.len() == 500 && dates[0] == "2015-01-05 09:00" && dates.contains(&"2024-06-02 09:00".to_owned()));
    assert!(daily.warned("nearest to today"));
    assert_eq!(times(&repeated("FREQ=YEARLY")).last().unwrap(), "2026-01-05 09:00");
    assert_eq!(times(&repeated("FREQ=MONTHLY;BYDAY=1MO;COUNT=2")), ["2015-01-05 09:00", "2015-02-02 09:00"]);
    for rule in ["FREQ=SECONDLY", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "FREQ=DAILY;UNTIL=20000101", "nonsense"] {
        assert_eq!(times(&repeated(rule)), ["2015-01-05 09:00"], "{rule}");
    }
}

#[test]
fn the_latest_version_wins_in_any_order_and_a_guests_answer_changes_nothing() {
    let version = |method: &str, sequence: u32| {
        calendar(&format!(
            "METHOD:{method}\n{}",
            event(&format!("DTSTART:2024030{sequence}T090000Z\nSEQUENCE:{sequence}"))
        ))
    };
    let imported = import(version("REQUEST", 2) + &version("REQUEST", 1) + &version("COUNTER", 3));
    assert_eq!(times(&imported), ["2024-03-02 09:00"]);
    let cancelled = import(version("CANCEL", 2) + &version("REQUEST", 1));
    assert!(cancelled.turns().is_empty() && cancelled.chats[0].head.is_whole);
}

#[test]
fn a_shared_id_or_a_cut_file_loses_no_other_event() {
    assert_eq!(events(&["DTSTART:20240301T090000Z", "DTSTART:20240302T090000Z"]).chats.len(), 2);
    let cut = import(format!("BEGIN:VCALENDAR\n{}BEGIN:VEVENT\nSUMMARY:Gla", event("DTSTART:20240301T090000Z")));
    assert!(cut.texts().len() == 1 && cut.warned("cut short"));
}

#[test]
fn no_mutation_makes_the_reader_panic() {
    let long = "UID:long\nDTSTART;TZID=\"사용자 지정\":20240704T090000\nDURATION:P2DT1H\nRRULE:FREQ=MONTHLY;BYDAY=-1FR;COUNT=3\n\
        RDATE;VALUE=PERIOD:20240801T090000Z/PT2H";
    let seed = calendar(&(OWN_ZONE.to_owned() + &[FULL, WEEKLY, MOVED, CALLED_OFF, long].map(event).concat()));
    for bytes in mutated(seed.as_bytes()) {
        assert!(import(&bytes).turns().iter().all(|turn| turn.seq.is_some() || turn.kind.is_none()));
    }
}
