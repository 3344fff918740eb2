//! The graph against the scan, on the real model's vectors.

use super::*;
use crate::chat::{Message, Role};
use crate::embed::{DEFAULT_MODEL, Purpose, load_embedder};
use crate::store::{Lens, Store};

const WHO: &str =
    "My sister,The plumber,Our teacher,A neighbour,The pilot,His doctor,The intern,Grandmother,A tourist,The chef";
const DID: &str = "repaired,sold,painted,lost,photographed,borrowed,cleaned,designed,measured,insured";
const WHAT: &str =
    "a violin,the tractor,an old map,the server,a wedding dress,the boat,a telescope,the oven,a chess set,the roof";
const WHEN: &str = "in winter,before the exam,on holiday";

#[test]
fn the_graph_finds_what_the_scan_finds() {
    let mut texts = vec![String::new()];
    for choices in [WHO, DID, WHAT, WHEN] {
        texts = texts.iter().flat_map(|start| choices.split(',').map(move |next| format!("{start} {next}"))).collect();
    }
    texts.extend(vec![texts[0].clone(); 50]);
    let dir = tempfile::tempdir().unwrap();
    let store = Store::at(dir.path());
    let messages =
        texts.iter().enumerate().map(|(id, text)| Message::new("chat", id.to_string(), Role::Assistant, text));
    store.add(&Lens { from: &Default::default(), now: jiff::ZonedDateTime::now() }, messages).unwrap();
    let snapshot = store.indexes.snapshot(&store.ledger).unwrap();
    let vectors = &snapshot.vectors;
    let files = vectors.files.as_ref().unwrap();
    assert_eq!(files.manifest.rows, texts.len());
    let graph = Arc::new(Graph::new(files));
    Graph::grow(&Arc::downgrade(&graph), files);

    let questions: Vec<String> =
        WHAT.split(',').flat_map(|what| DID.split(',').map(move |did| format!("who {did} {what}?"))).collect();
    let questions: Vec<&str> = questions.iter().map(String::as_str).collect();
    let mut found = 0;
    for query in load_embedder(DEFAULT_MODEL).unwrap().embed(&questions, Purpose::Query).unwrap() {
        let probe = Probe::new(&query);
        let exact = vectors.scan(0..texts.len(), &probe, 10, &|_| true).into_sorted();
        let by_graph = vectors.nearest_by_graph(&graph, &probe, 10, &|_| true).unwrap().into_sorted();
        found += by_graph.iter().filter(|(_, cosine)| *cosine >= exact[9].1).count();
        assert!(vectors.nearest_by_graph(&graph, &probe, 10, &|chunk| chunk % 500 == 0).is_none());
    }
    let recall = found as f64 / (10 * questions.len()) as f64;
    println!("graph recall@10 {recall:.3}");
    assert!(recall >= 0.95, "{recall}");
}
