//! The content of an episode that is written out by hand.

use super::{Content, Pair};
use crate::event::{NameId, Record, TextId};
use crate::mesh::Names;
use crate::text::memo::Memo;

/// Names and texts of unknown authors: none counts as hostile, and no event as harmful.
#[derive(Default)]
pub struct Strings {
    names: Names,
    /// All but the empty one.
    texts: Vec<String>,
}

impl Strings {
    /// The id of `name`, which is the same each time.
    pub fn add_name(&mut self, name: &str) -> NameId {
        self.names.add(name)
    }

    /// An id for `text`.
    pub fn add_text(&mut self, text: impl Into<String>) -> TextId {
        self.texts.push(text.into());
        TextId(self.texts.len() as u32)
    }
}

impl Content for Strings {
    fn name(&self, name: NameId) -> &str {
        self.names.get(name)
    }

    fn text(&self, text: TextId) -> &str {
        text.index().checked_sub(1).map_or("", |index| &self.texts[index])
    }

    fn rewrite(&mut self, _: TextId, wording: String, _: &mut Memo<bool>) -> TextId {
        self.add_text(wording)
    }

    fn is_hostile(&self, _: TextId) -> bool {
        false
    }

    fn is_harmful(&self, _: &Record, _: &[Pair]) -> bool {
        false
    }
}
