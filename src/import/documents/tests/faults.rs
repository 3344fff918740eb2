//! Parsers that do not come back, and input that is made to break them.

use super::super::confine::confined;
use super::super::fault::Fault;
use super::super::outline::Outline;
use super::super::{csv, docx, html, markdown, sections};
use super::{files, formats, read};
use crate::types::Role;

#[test]
fn a_panic_is_contained() {
    assert!(matches!(confined(|_| panic!("in a parser"), b"", 20), Err(Fault::Damaged(_))));
}

#[test]
#[cfg(target_os = "linux")]
fn so_are_a_loop_a_runaway_allocation_and_a_stack_overflow() {
    use std::hint::black_box;
    fn deeper(depth: u64) -> u64 {
        if black_box(depth) == u64::MAX { 0 } else { black_box(deeper(depth + 1)) + 1 }
    }
    let forever = |_: &[u8]| loop {
        black_box(());
    };
    assert_eq!(confined(forever, b"", 1), Err(Fault::TooSlow(1)));
    assert_eq!(confined(|_| Err(Fault::damaged(black_box(vec![0_u8; 2 << 30]).len())), b"", 20), Err(Fault::Exhausted));
    assert_eq!(confined(|_| Err(Fault::damaged(deeper(0))), b"", 20), Err(Fault::Exhausted));
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let word = files::docx(&files::paragraph("Kiln"), &[]);
    let wide = format!("{},b\n{}", "a".repeat(200), "1,2\n".repeat(200_000));
    let cases: [(&str, &[u8], &str); 8] = [
        ("a.docx", &word[..word.len() / 2], "damaged"),
        ("a.docx", b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "encrypted"),
        ("a.docx", &files::docx(&"<w:p>".repeat(1000), &[]), "nested too deeply"),
        ("a.docx", &files::zipped(&[("a.txt", b"Kiln")]), "no Word document"),
        ("a.txt", &[0; 100], "binary"),
        ("a.txt", b"\xB0\xA1\xB8\xB6", "encoding"),
        ("a.md", b"---\ntags: kiln\n---\n", "empty"),
        ("a.csv", wide.as_bytes(), "32 MiB"),
    ];
    for (name, bytes, cause) in cases {
        let error = read(name, bytes).error;
        assert!(error.starts_with(name) && error.contains(cause), "{cause}: {error}");
    }
}

/// The parsers run unconfined here, so that a panic shows. `IBID_MUTATIONS` asks for a longer run.
#[test]
fn mutated_documents_never_panic_or_give_blank_sections() {
    type Parser = fn(&[u8]) -> Result<Outline, Fault>;
    #[cfg(feature = "pdf")]
    let drawn = files::lines_at(50, 700, "A tem-\nperature of 1200\n가마가 식었\n다 窑冷了")
        + &files::lines_at(320, 700, "beside it\n12")
        + "q 0 1 -1 0 600 0 cm /P <</ActualText(fi)>> BDC BT /Latin 9 Tf 2 Tc 90 Tz 3 Ts 9 9 TD [(a)-300(b)] TJ (c) ' ET EMC Q /Scan Do";
    let parsers: [(&str, Parser); _] = [
        (formats::NOTE, |bytes| markdown::read(&String::from_utf8_lossy(bytes))),
        (formats::TABLE, |bytes| csv::read(&String::from_utf8_lossy(bytes))),
        (formats::PAGE, html::read),
        (formats::BODY, |bytes| docx::read(&files::docx(&String::from_utf8_lossy(bytes), &[]))),
        #[cfg(feature = "pdf")]
        (&drawn, |bytes| {
            use super::super::pdf;
            let outline = pdf::read(&files::pdf(&vec![String::from_utf8_lossy(bytes).into_owned(); 3]));
            // It catches a page's panic by itself.
            assert!(!outline.as_ref().is_err_and(|fault| *fault == Fault::damaged(super::super::confine::GAVE_UP)));
            outline
        }),
    ];
    let rounds = std::env::var("IBID_MUTATIONS").map_or(300, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(rounds);
    for (seed, parse) in parsers {
        for _ in 0..rounds {
            let mut bytes = seed.as_bytes().to_vec();
            for _ in 0..random.usize(1..6) {
                let (at, from) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
                match random.u8(..5) {
                    0 => bytes[at] = random.u8(..),
                    1 => bytes.insert(at, *random.choice(b"#-=`\n\",;<>/& 09.").unwrap()),
                    2 => _ = bytes.drain(at.min(from)..at.max(from)),
                    3 => _ = bytes.splice(at..at, bytes[from..].repeat(random.usize(1..4))).count(),
                    _ => bytes[at] = bytes[from],
                }
            }
            let turns = parse(&bytes).and_then(|outline| sections::of(&outline.parts, Role::Other)).unwrap_or_default();
            assert!(turns.iter().all(|turn| !turn.text.trim().is_empty() && turn.text.len() <= 1500));
        }
    }
}
