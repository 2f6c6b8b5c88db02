//! A table of names, so that events carry numbers and not strings.

use std::sync::Arc;

use foldhash::HashMap;

use crate::event::NameId;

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
