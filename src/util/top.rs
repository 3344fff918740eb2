//! Keeps the best few of many scored items.

/// Of equal scores, the lower item wins, so results do not depend on the order of arrival.
pub(crate) struct Top {
    count: usize,
    items: Vec<(u32, f32)>,
    /// Nothing below this can be among the best.
    floor: f32,
}

impl Top {
    pub fn new(count: usize) -> Self {
        Self { count, items: Vec::new(), floor: f32::NEG_INFINITY }
    }

    pub fn of(count: usize, items: impl IntoIterator<Item = (u32, f32)>) -> Vec<(u32, f32)> {
        let mut top = Self::new(count);
        items.into_iter().for_each(|(item, score)| top.offer(item, score));
        top.into_sorted()
    }

    #[inline]
    pub fn has_room_for(&self, score: f32) -> bool {
        score >= self.floor
    }

    #[inline]
    pub fn offer(&mut self, item: u32, score: f32) {
        if self.has_room_for(score) {
            self.items.push((item, score));
            if self.items.len() > self.count.saturating_mul(2) {
                self.floor = self.items.select_nth_unstable_by(self.count, best_first).1.1;
                self.items.truncate(self.count);
            }
        }
    }

    /// The score of the item at this place, counted from 1. With fewer items, it is lower than any.
    pub fn score_at(&mut self, place: usize) -> f32 {
        match place.checked_sub(1).filter(|&index| index < self.items.len()) {
            Some(index) => self.items.select_nth_unstable_by(index, best_first).1.1,
            None => f32::NEG_INFINITY,
        }
    }

    pub fn is_full(&self) -> bool {
        self.items.len() >= self.count
    }

    pub fn merged(mut self, other: Self) -> Self {
        other.items.into_iter().for_each(|(item, score)| self.offer(item, score));
        self
    }

    pub fn into_sorted(mut self) -> Vec<(u32, f32)> {
        self.items.sort_unstable_by(best_first);
        self.items.truncate(self.count);
        self.items
    }
}

fn best_first(a: &(u32, f32), b: &(u32, f32)) -> std::cmp::Ordering {
    b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))
}
