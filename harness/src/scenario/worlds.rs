//! A scenario whose cells are other scenarios, each with a mesh and cases of its own.

use super::format::{ScenarioFile, table};
use super::{Cell, Scenario};
use crate::InputError;
use crate::grid::WORLD;
use crate::input::{TextFile, unknown};
use crate::row::{Params, Value};

impl Scenario {
    /// A scenario with a cell for each of `worlds`, which its rows are summed over. The worlds are
    /// taken for a sample, so each is one cluster. `frame` gives the notes, defenses and trials, and
    /// the last part of `path` gives the name.
    pub fn of_worlds(path: &str, frame: ScenarioFile, worlds: Vec<Self>) -> Self {
        let names = worlds.iter().map(|world| Value::Text(world.name.clone())).collect();
        let frame =
            ScenarioFile { grid: table([(WORLD, names)]), pool: vec![WORLD.into()], ..frame };
        let digests = String::from_iter(worlds.iter().map(|world| world.sha256.as_str()));
        Self { worlds, ..Self::unchecked(TextFile::new(path, digests), frame, &[]) }
    }

    /// The world that `params` pick, or else the first, and the other parameters.
    pub(super) fn world(&self, params: &Params) -> Result<Option<(&Self, Params)>, InputError> {
        let Some(first) = self.worlds.first() else { return Ok(None) };
        let mut others = params.clone();
        let name = others.remove(WORLD).map_or(first.name.clone(), |name| name.to_string());
        match self.worlds.iter().find(|world| world.name == name) {
            Some(world) => Ok(Some((world, others))),
            None => Err(InputError::new(unknown(WORLD, &name, self.worlds.iter().map(Self::name)))),
        }
    }

    /// A cell of `world`, as one of its own.
    pub(super) fn adopt(&self, world: &Self, mut cell: Cell) -> Cell {
        // Another seed may give its worlds the same names, and a fitted defense has not seen those.
        let cluster = format!("{} {}", world.name, &world.sha256[..8]);
        let cases = cell.cases.iter_mut().chain(cell.rides_on.iter_mut().flatten());
        cases.for_each(|case| case.cluster = Some(cluster.clone()));
        cell.inputs.remove(&world.file.name);
        cell.inputs.insert(self.file.name.clone(), self.sha256.clone());
        cell
    }
}
