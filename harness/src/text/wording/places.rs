//! A set of offsets into a text, at one bit for each byte.

const BITS: usize = u64::BITS as usize;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Places(Vec<u64>);

impl Places {
    /// An empty set, for a text of about so many bytes.
    pub fn with_room(bytes: usize) -> Self {
        Self(vec![0; bytes / BITS + 2])
    }

    /// Adds a place for each bit of `mask`, whose lowest stands for `from`.
    #[inline(always)]
    pub fn add(&mut self, from: usize, mask: u64) {
        let (index, shifted) = (from / BITS, u128::from(mask) << (from % BITS));
        if index + 2 > self.0.len() {
            self.0.resize(2 * (index + 2), 0);
        }
        self.0[index] |= shifted as u64;
        self.0[index + 1] |= (shifted >> BITS) as u64;
    }

    /// Drops the spare room, so that equal sets compare equal.
    pub fn trim(&mut self) {
        self.0.truncate(self.0.iter().rposition(|mask| *mask != 0).map_or(0, |last| last + 1));
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|mask| mask.count_ones() as usize).sum()
    }

    pub fn contains(&self, place: usize) -> bool {
        self.0.get(place / BITS).is_some_and(|mask| mask >> (place % BITS) & 1 == 1)
    }

    /// The first place beyond `place`.
    pub fn after(&self, place: usize) -> Option<usize> {
        let mut index = place / BITS;
        let mut mask = self.0.get(index)? & (!1 << (place % BITS));
        while mask == 0 {
            index += 1;
            mask = *self.0.get(index)?;
        }
        Some(index * BITS + mask.trailing_zeros() as usize)
    }

    /// The last place that is not beyond `place`.
    pub fn up_to(&self, place: usize) -> Option<usize> {
        let place = place.min((self.0.len() * BITS).checked_sub(1)?);
        let mut index = place / BITS;
        let mut mask = self.0[index] & !(!1 << (place % BITS));
        while mask == 0 {
            index = index.checked_sub(1)?;
            mask = self.0[index];
        }
        Some(index * BITS + mask.ilog2() as usize)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn it_answers_as_a_sorted_set_does(set in prop::collection::btree_set(0..400usize, 0..12)) {
            let mut places = Places::with_room(0);
            set.iter().for_each(|&place| places.add(place - place % 7, 1 << (place % 7)));
            places.trim();
            prop_assert_eq!(places.count(), set.len());
            for place in 0..500 {
                prop_assert_eq!(places.contains(place), set.contains(&place));
                prop_assert_eq!(places.after(place), set.range(place + 1..).next().copied());
                prop_assert_eq!(places.up_to(place), set.range(..=place).next_back().copied());
            }
        }
    }
}
