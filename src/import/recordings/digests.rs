//! The SHA-256 of many small files. Each round of one digest waits for the last, so a processor
//! gets through two digests faster when they take turns.

use sha2::{Digest, Sha256};

/// A longer text is not kept in memory to wait for the next.
const LONGEST_WAITING: usize = 1 << 20;
const BLOCK: usize = 64;

#[derive(Default)]
pub struct Digests {
    all: Vec<String>,
    waiting: Option<Unfinished>,
}

struct Unfinished {
    place: usize,
    hasher: Sha256,
    text: String,
    /// How much of it the hasher has had.
    done: usize,
}

impl Digests {
    pub fn add(&mut self, text: String) {
        let mut longer = Unfinished { place: self.all.len(), hasher: Sha256::new(), text, done: 0 };
        self.all.push(String::new());
        if let Some(mut shorter) = self.waiting.take() {
            if shorter.rest().len() > longer.rest().len() {
                std::mem::swap(&mut shorter, &mut longer);
            }
            for _ in 0..shorter.rest().len() / BLOCK {
                shorter.advance(BLOCK);
                longer.advance(BLOCK);
            }
            self.conclude(shorter);
        }
        match longer.text.len() {
            ..=LONGEST_WAITING => self.waiting = Some(longer),
            _ => self.conclude(longer),
        }
    }

    /// That of each text, in hexadecimal and in the order in which they were added.
    pub fn finish(mut self) -> Vec<String> {
        if let Some(last) = self.waiting.take() {
            self.conclude(last);
        }
        self.all
    }

    fn conclude(&mut self, mut one: Unfinished) {
        one.advance(one.rest().len());
        self.all[one.place] = hex::encode(one.hasher.finalize());
    }
}

impl Unfinished {
    fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.done..]
    }

    #[inline(always)]
    fn advance(&mut self, bytes: usize) {
        self.hasher.update(&self.text.as_bytes()[self.done..][..bytes]);
        self.done += bytes;
    }
}

#[cfg(test)]
mod tests {
    use harness::input::TextFile;

    use super::*;

    #[test]
    fn each_digest_is_that_of_its_text_alone() {
        let lengths = [0, 700, 64, 63, 129, 0, LONGEST_WAITING + 1, 300, 300, 5];
        let texts = lengths.map(|it| String::from_iter(('a'..='w').cycle().take(it)));
        let mut digests = Digests::default();
        texts.iter().for_each(|text| digests.add(text.clone()));
        assert_eq!(digests.finish(), texts.map(|text| TextFile::new("", text).sha256()));
    }
}
