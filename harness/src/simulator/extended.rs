//! A list whose start many cases share.

use std::sync::Arc;

/// Shared items, and then a case's own. A clone copies only the latter.
#[derive(Clone, Debug)]
pub struct Extended<T> {
    shared: Arc<[T]>,
    own: Vec<T>,
}

impl<T> Default for Extended<T> {
    fn default() -> Self {
        Self { shared: Arc::default(), own: Vec::new() }
    }
}

impl<T> Extended<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.shared.len() + self.own.len()
    }

    pub fn push(&mut self, item: T) {
        self.own.push(item);
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.shared.iter().chain(&self.own)
    }
}

impl<T: Clone> Extended<T> {
    /// Makes all items so far shared ones.
    pub fn share(&mut self) {
        self.shared = self.shared.iter().cloned().chain(std::mem::take(&mut self.own)).collect();
    }
}

impl<T> std::ops::Index<usize> for Extended<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.own.get(index.wrapping_sub(self.shared.len())).unwrap_or_else(|| &self.shared[index])
    }
}
