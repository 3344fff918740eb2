//! A language model gets a closed project's chats only from inside it.

use super::fake::Fake;
use crate::closed::{DOG, JOB, in_project};
use crate::home::{Home, said};

#[test]
fn each_dream_sends_only_what_its_viewpoint_sees() {
    let home = Home::with(&[in_project("den", "dog", DOG), said("job", JOB)]);
    home.close("den", "separate");
    let dream = |args: &[&str]| {
        let fake = Fake::faithful();
        let report = home.json(&[&["dream", "--llm", &fake.url], args].concat());
        let told = fake.everything_sent() + &report.to_string();
        (["Pickle", "pharmacist"].map(|word| told.contains(word)), report["warnings"].to_string().contains("closed"))
    };
    assert_eq!(dream(&["--dry-run"]), ([false, true], true));
    assert_eq!(dream(&["--in", "work"]), ([false, true], false));
    assert_eq!(dream(&["--in", "den"]), ([true, false], false));
    assert_eq!(dream(&["--rebuild"]).0, [false, true]);
    assert_eq!(home.states(&["--in", "den"]), [format!("current {DOG}"), format!("current {JOB}")]);
}
