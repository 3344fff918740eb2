//! A mapped catalog with chats listed again must read as one that was made from nothing.

use super::*;

/// Each chat's row, and its turns' chunk ids with the ids of the turn after.
fn shape(catalog: &Catalog) -> Vec<(i64, Vec<i64>, Option<i64>)> {
    let ids = |turn| catalog.turn(turn).chunks().map(|chunk| catalog.chunk(chunk).id).collect::<Vec<_>>();
    let describe = |turn| {
        for number in catalog.turn(turn).chunks() {
            let (chunk, chat) = (catalog.chunk(number), catalog.turn(turn).chat);
            let place = catalog.places()[chunk.doc as usize];
            assert_eq!((place.chunk, place.turn, place.chat), (number, turn, chat));
            assert_eq!(catalog.chunk_of_id(chunk.id), Some(number));
        }
        (catalog.chat_of(turn).row, ids(turn), catalog.neighbour(turn, 1).map(|next| ids(next)[0]))
    };
    catalog.current_turns().map(describe).collect()
}

#[test]
fn listing_chats_again_equals_starting_anew() {
    let mut random = fastrand::Rng::with_seed(9);
    // The last round outgrows the room that the file leaves.
    for (round, added) in [0, 1, 5, 40, 300, 20_000].into_iter().enumerate() {
        let mut entry = |doc: u32, chats: i64| {
            let (chat, place) = (if doc < 30 { doc.into() } else { random.i64(0..chats) }, random.u32(0..6));
            let message = chat * 6 + i64::from(place);
            Entry { doc, chunk: i64::from(doc) + 1, message, chat, place, length: 7, ..Entry::default() }
        };
        let mut entries: Vec<Entry> = (0..200).map(|doc| entry(doc, 30)).collect();
        let tail: Vec<Entry> = (200..200 + added).map(|doc| entry(doc, 40)).collect();
        let (dir, mut first) = (tempfile::tempdir().unwrap(), Catalog::default());
        first.list(entries.clone());
        CatalogFile::write(dir.path(), 1, 7, &first).unwrap();
        assert!(CatalogFile::open(dir.path(), |_| 8).is_none());
        let file = CatalogFile::open(dir.path(), |_| 7).unwrap();

        let (mut changed, emptied) = (file.map(round % 2 == 1).unwrap(), round as i64);
        changed.unlist(emptied);
        let kept = tail.iter().flat_map(|entry| changed.unlist(entry.chat)).map(|doc| entries[doc as usize]);
        let again = kept.chain(tail.iter().copied()).collect();
        changed.list(again);
        entries.retain(|entry| entry.chat != emptied);
        let mut fresh = Catalog::default();
        fresh.list([entries, tail].concat());
        assert_eq!((shape(&changed), changed.totals), (shape(&fresh), fresh.totals));
        assert_eq!(changed.places().iter().filter(|place| place.chunk != NONE).count(), fresh.totals.chunks);
        assert!(file.is_intact());
    }
}
