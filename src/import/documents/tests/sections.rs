//! Where a document is cut, and what its sections are called.

use std::collections::HashSet;

use super::read;

fn sentence(random: &mut fastrand::Rng) -> String {
    let word = |random: &mut fastrand::Rng| (0..random.usize(2..9)).map(|_| random.lowercase()).collect::<String>();
    (0..random.usize(5..25)).map(|_| word(random)).collect::<Vec<_>>().join(" ") + "."
}

#[test]
fn an_edit_changes_only_the_sections_near_it() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, gap) in [("a.txt", "\n\n"), ("a.txt", " "), ("a.csv", "\n")] {
        let mut pieces: Vec<String> = (0..400).map(|_| sentence(&mut random)).collect();
        let (mut before, mut changed) = (HashSet::new(), Vec::new());
        for _ in 0..12 {
            let text = pieces.join(gap);
            let found = read(name, &text);
            assert!(found.texts().iter().all(|text| (390..=1500).contains(&text.len()) && text.ends_with('.')));
            assert_eq!(found.texts().join(gap), text);
            let ids: HashSet<String> = found.turns.into_iter().map(|turn| turn.message_id).collect();
            changed.extend((!before.is_empty()).then(|| ids.difference(&before).count()));
            before = ids;
            pieces.insert(random.usize(1..pieces.len()), sentence(&mut random));
        }
        assert!(
            changed.iter().all(|count| (1..=4).contains(count)) && changed.iter().sum::<usize>() < 22,
            "{changed:?}"
        );
    }
}

#[test]
fn text_with_no_breaks_is_cut_whole_and_equal_sections_have_their_own_ids() {
    let text = "窑".repeat(5000);
    let found = read("a.txt", &text);
    assert!(found.texts().concat() == text && found.texts().iter().all(|text| text.len() <= 1500));
    assert_eq!(found.turns.iter().map(|turn| &turn.message_id).collect::<HashSet<_>>().len(), found.turns.len());
}

#[test]
fn a_secret_that_is_longer_than_a_section_is_masked_and_leaves_no_trace_in_an_id() {
    let key = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let lines: Vec<String> = (0..50).map(|_| (0..64).map(|_| random.alphanumeric()).collect()).collect();
        let edge = |which| format!("-----{which} RSA PRIVATE KEY-----");
        (read("a.txt", format!("The key:\n{}\n{}\n{}\n", edge("BEGIN"), lines.join("\n"), edge("END"))), lines)
    };
    let ((one, lines), (other, _)) = (key(1), key(2));
    assert!(lines.iter().all(|line| !one.texts().concat().contains(&line[..12])));
    assert!(one.turns.iter().all(|turn| turn.masked) && one.chats == other.chats);
}
