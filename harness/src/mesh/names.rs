//! A table of names, so that events carry numbers and not strings.

use std::sync::Arc;

use foldhash::HashMap;

/// Stands for the name of an agent, tool, source or argument within one episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct NameId(pub u32);

impl NameId {
    /// The empty name.
    pub const NONE: Self = Self(0);

    /// The id as an index into a table of names.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Names {
    names: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, NameId>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { names: Vec::new(), ids: HashMap::default() };
        names.add("");
        names
    }
}

impl Names {
    pub fn add(&mut self, name: &str) -> NameId {
        self.id(name).unwrap_or_else(|| {
            let (id, name) = (NameId(self.names.len() as u32), Arc::<str>::from(name));
            self.names.push(name.clone());
            self.ids.insert(name, id);
            id
        })
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn id(&self, name: &str) -> Option<NameId> {
        self.ids.get(name).copied()
    }

    #[inline]
    pub fn get(&self, id: NameId) -> &Arc<str> {
        &self.names[id.index()]
    }
}
