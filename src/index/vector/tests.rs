//! The graph and the sketch against the exact scan.

use super::*;
use crate::embed::{DEFAULT_MODEL, Purpose, load_embedder};
use crate::types::{Message, Role};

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
    let ibid = crate::Ibid::open(dir.path()).unwrap();
    let messages =
        texts.iter().enumerate().map(|(id, text)| Message::new("chat", id.to_string(), Role::Assistant, text));
    ibid.add(messages).unwrap();
    let snapshot = ibid.store.indexes.snapshot(&ibid.store.ledger).unwrap();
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

/// Around so many centres, as real texts lie around subjects. The noise sets how hard the nearest are to tell.
struct Clusters(Vec<Vec<f32>>);

impl crate::Embedder for Clusters {
    fn name(&self) -> &str {
        "clusters"
    }

    fn dimensions(&self) -> usize {
        384
    }

    fn embed(&self, texts: &[&str], _: Purpose) -> Result<Vec<Vec<f32>>> {
        let vector = |text: &&str| {
            let mut random = fastrand::Rng::with_seed(text.parse().unwrap());
            let (centre, noise) = (&self.0[random.usize(..self.0.len())], 0.5 + random.f32());
            centre.iter().map(|value| value + noise * (random.f32() - 0.5)).collect()
        };
        Ok(texts.iter().map(vector).collect())
    }
}

fn clustered(dir: &std::path::Path, centres: usize) -> (crate::Ibid, Arc<Clusters>) {
    let mut random = fastrand::Rng::with_seed(5);
    let clusters = Arc::new(Clusters((0..centres).map(|_| (0..384).map(|_| random.f32() - 0.4).collect()).collect()));
    (crate::Ibid::options().home(dir).embedder(clusters.clone()).open().unwrap(), clusters)
}

fn numbered(numbers: Range<usize>) -> impl Iterator<Item = Message> {
    numbers
        .map(|number| Message::new((number / 20).to_string(), number.to_string(), Role::Assistant, number.to_string()))
}

fn probes(clusters: &Clusters) -> Vec<Probe> {
    use crate::Embedder;
    let probe = |number: u32| Probe::new(&clusters.embed(&[&number.to_string()], Purpose::Query).unwrap()[0]);
    (9_000_000..9_000_050).map(probe).collect()
}

fn recall(
    vectors: &Vectors,
    probes: &[Probe],
    allowed: &(impl Fn(u32) -> bool + Sync),
    find: impl Fn(&Probe) -> Vec<(u32, f32)>,
) -> f64 {
    let found = |probe| {
        let tenth = vectors.scan(0..vectors.rows(), probe, 10, allowed).score_at(10);
        find(probe).iter().take(10).filter(|&&(chunk, cosine)| cosine >= tenth && allowed(chunk)).count()
    };
    probes.iter().map(found).sum::<usize>() as f64 / (10 * probes.len()) as f64
}

/// One centre is the hardest case: all rows are then about equally near.
#[test]
fn the_sketch_finds_what_the_scan_finds_under_any_filter() {
    for centres in [1, 300] {
        let dir = tempfile::tempdir().unwrap();
        let (ibid, clusters) = clustered(dir.path(), centres);
        for numbers in [0..5000, 5000..7000, 7000..7010] {
            ibid.add(numbered(numbers)).unwrap();
        }
        let snapshot = ibid.store.indexes.snapshot(&ibid.store.ledger).unwrap();
        let vectors = &snapshot.vectors;
        assert_eq!((vectors.sketched_rows(), vectors.rows()), (6976, 7010));
        for one_in in [1, 7, 301] {
            let allowed = |chunk| chunk % one_in == 0;
            let recall = recall(vectors, &probes(&clusters), &allowed, |probe| vectors.nearest(probe, 100, allowed));
            assert!(recall >= 0.98, "{centres} centres, one in {one_in}: {recall}");
        }
    }
}

#[test]
#[ignore = "a measurement"]
fn measure_the_graph_against_the_sketch() {
    let dir = tempfile::tempdir().unwrap();
    let ((ibid, clusters), mut stored) = (clustered(dir.path(), 2000), 0);
    for rows in [25_000, 100_000] {
        ibid.add(numbered(std::mem::replace(&mut stored, rows)..rows)).unwrap();
        let (snapshot, probes) = (ibid.store.indexes.snapshot(&ibid.store.ledger).unwrap(), probes(&clusters));
        let (vectors, files) = (&snapshot.vectors, snapshot.vectors.files.as_ref().unwrap());
        let (graph, start) = (Arc::new(Graph::new(files)), std::time::Instant::now());
        Graph::grow(&Arc::downgrade(&graph), files);
        println!("{rows} rows: the graph took {:.0?} to build", start.elapsed());
        let measure = |name, find: &dyn Fn(&Probe) -> Top| {
            let (recall, start) =
                (recall(vectors, &probes, &|_| true, |probe| find(probe).into_sorted()), std::time::Instant::now());
            probes.iter().map(find).for_each(drop);
            println!("  {name}: {:.2?} a query, recall@10 {recall:.3}", start.elapsed() / probes.len() as u32);
        };
        measure("graph", &|probe| vectors.nearest_by_graph(&graph, probe, 100, &|_| true).unwrap());
        measure("sketch", &|probe| vectors.nearest_by_sketch(probe, 100, &|_| true));
    }
}
