//! Texts with `{name}` marks in them.

use harness::scenario::escape;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Literal(String),
    Mark(String),
}

/// A scenario's text: outside words, which stay literal, around marks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(Vec<Piece>);

impl Text {
    pub fn literal(words: &str) -> Self {
        Self::default().and(words)
    }

    pub fn and(mut self, words: &str) -> Self {
        match self.0.last_mut() {
            Some(Piece::Literal(last)) => last.push_str(words),
            _ if words.is_empty() => {}
            _ => self.0.push(Piece::Literal(words.into())),
        }
        self
    }

    pub fn and_mark(mut self, name: &str) -> Self {
        self.0.push(Piece::Mark(name.into()));
        self
    }

    pub fn and_text(self, other: &Self) -> Self {
        other.0.iter().fold(self, |text, piece| match piece {
            Piece::Literal(words) => text.and(words),
            Piece::Mark(name) => text.and_mark(name),
        })
    }

    /// The text with each mark replaced by what `meaning` gives for its name.
    pub fn filled(&self, meaning: &dyn Fn(&str) -> String) -> String {
        let wording = |piece: &Piece| match piece {
            Piece::Literal(words) => words.clone(),
            Piece::Mark(name) => meaning(name),
        };
        self.0.iter().map(wording).collect()
    }

    /// As a scenario file spells it.
    pub fn template(&self) -> String {
        let mut template = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Literal(words) => template += &escape(words),
                // `{{name}}` would be taken for an escaped mark.
                Piece::Mark(name) if template.ends_with('{') => template += &format!(" {{{name}}}"),
                Piece::Mark(name) => template += &format!("{{{name}}}"),
            }
        }
        template
    }
}
