//! The episodes that a report holds. When it is full, every row gives up its later ones first.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// How many bytes of episodes a report holds.
const ROOM: usize = 12 << 20;

/// The lower, the longer it is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Its place in its row plus that of its row, so that neither many rows nor many cases in one
    /// row crowd out a small scenario.
    depth: usize,
    serial: usize,
}

pub struct Shelf {
    films: BTreeMap<Rank, Vec<Box<RawValue>>>,
    room: usize,
    bytes: usize,
    offered: usize,
    /// The lowest rank that was given up. Nothing above it is worth playing.
    cut: Option<Rank>,
}

impl Default for Shelf {
    fn default() -> Self {
        Self { films: BTreeMap::new(), room: ROOM, bytes: 0, offered: 0, cut: None }
    }
}

fn size(films: &[Box<RawValue>]) -> usize {
    films.iter().map(|film| film.get().len()).sum()
}

impl Shelf {
    /// Keeps what `play` gives, unless there is no room at its rank. It may be given up later.
    pub fn offer<E>(
        &mut self,
        depth: usize,
        play: impl FnOnce() -> Result<Vec<Box<RawValue>>, E>,
    ) -> Result<Rank, E> {
        self.offered += 1;
        let rank = Rank { depth, serial: self.offered };
        if self.cut.is_none_or(|cut| rank < cut) {
            let films = play()?;
            self.bytes += size(&films);
            self.films.insert(rank, films);
        }
        while self.bytes > self.room
            && let Some((last, films)) = self.films.pop_last()
        {
            self.bytes -= size(&films);
            self.cut = Some(last);
        }
        Ok(rank)
    }

    pub fn get(&self, rank: Rank) -> Option<&[Box<RawValue>]> {
        self.films.get(&rank).map(Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_that_come_late_get_as_much_room_as_the_first() {
        let mut shelf = Shelf { room: 6, ..Shelf::default() };
        let one_byte = || RawValue::from_string("0".into()).map(|film| vec![film]);
        let ranks =
            [(); 3].map(|()| [0, 1, 2, 3, 4].map(|place| shelf.offer(place, one_byte).unwrap()));
        let held = ranks.map(|row| row.map(|rank| shelf.get(rank).is_some()));
        assert_eq!(held, [[true, true, false, false, false]; 3]);
    }
}
