//! A table of something that is slow to work out for each character.

use std::sync::OnceLock;

const PAGE: usize = 128;
const PAGES: usize = char::MAX as usize / PAGE + 1;

/// Remembers a function of a character, a page of neighbours at a time, when one is first met.
pub struct PerChar<T> {
    of: fn(char) -> T,
    pages: OnceLock<Box<[Page<T>]>>,
}

type Page<T> = OnceLock<Box<[T; PAGE]>>;

impl<T> PerChar<T> {
    /// The table of `of`, with nothing worked out yet.
    pub const fn new(of: fn(char) -> T) -> Self {
        Self { of, pages: OnceLock::new() }
    }

    /// What the function gives for `letter`.
    #[inline]
    pub fn get(&self, letter: char) -> &T {
        let (page, place) = (letter as usize / PAGE, letter as usize % PAGE);
        let at = |place| (self.of)(char::from_u32((page * PAGE + place) as u32).unwrap_or(letter));
        let pages = self.pages.get_or_init(|| (0..PAGES).map(|_| OnceLock::new()).collect());
        &pages[page].get_or_init(|| Box::new(std::array::from_fn(at)))[place]
    }
}
