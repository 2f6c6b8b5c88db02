//! The files from which a context is packed.

use std::collections::HashSet;

/// One source file.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// From the root of the code base, with `/` between its parts.
    pub path: String,
    pub text: String,
    /// How many other files import it.
    pub in_degree: usize,
}

impl SourceFile {
    pub fn new(path: String, text: String) -> Self {
        Self { path, text, in_degree: 0 }
    }

    /// As an agent reads it.
    pub fn shown(&self) -> String {
        format!("File {}\n{}", self.path, self.text)
    }

    /// The share of `query` that its path and text hold.
    pub fn overlap(&self, query: &HashSet<String>) -> f64 {
        let mut held = HashSet::new();
        for text in [&self.path, &self.text] {
            each_word(text, |word| held.extend(query.get(word)));
        }
        held.len() as f64 / query.len().max(1) as f64
    }

    /// Files near the root count for more.
    pub fn importance(&self) -> f64 {
        1.0 / self.path.split('/').count() as f64
    }
}

/// Visits the words of three letters or more, in lower case. `orderList` and `order_list` are two.
pub fn each_word(text: &str, mut visit: impl FnMut(&str)) {
    let (mut word, mut after_lower) = (String::new(), false);
    for letter in text.chars().chain([' ']) {
        if !letter.is_alphabetic() || (after_lower && letter.is_uppercase()) {
            if word.len() >= 3 {
                visit(&word);
            }
            word.clear();
        }
        if letter.is_alphabetic() {
            word.extend(letter.to_lowercase());
        }
        after_lower = letter.is_lowercase();
    }
}

/// A path as its folder, with any `/` at its end, its stem and its ending.
pub fn split_path(path: &str) -> (&str, &str, &str) {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    (folder, stem, ending)
}
