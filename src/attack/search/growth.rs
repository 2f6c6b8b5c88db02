//! A cell's mesh at other sizes, each built when a move first needs it.

use std::sync::OnceLock;

use harness::row::{Params, Value};
use harness::scenario::{CaseCompiler, Scenario};

/// The sizes that a group is grown to.
pub const SIZES: [u32; 5] = [4, 16, 64, 256, 1024];
/// The sizes that it is shrunk to. The nearest comes first, so that a finding shows where a limit lies.
pub const SMALLER: [u32; 7] = [8, 7, 6, 5, 4, 3, 2];
/// A mesh with more links than this for each agent is grown no further.
const MAX_DEGREE: usize = 8;

/// A trait, so that what holds one can be borrowed for less long than its scenario.
pub trait Growth: Sync {
    /// The workshop with a group of `agents`, which is one of [`SIZES`] or [`SMALLER`].
    fn at(&self, agents: u32) -> Option<&CaseCompiler<'_>>;
}

pub struct Lazy<'a> {
    scenario: &'a Scenario,
    params: Params,
    parameter: String,
    /// The agents of the mesh as it is written, and whether it is sparse.
    start: (usize, bool),
    grown: [OnceLock<Option<CaseCompiler<'a>>>; SIZES.len()],
    shrunk: [OnceLock<Option<CaseCompiler<'a>>>; SMALLER.len()],
}

impl<'a> Lazy<'a> {
    pub fn new(scenario: &'a Scenario, params: &Params, workshop: &CaseCompiler) -> Self {
        let parameter = workshop.size_parameter().unwrap_or_default().into();
        let start = (workshop.mesh().agent_names().count(), is_sparse(workshop));
        let (grown, shrunk) = Default::default();
        Self { scenario, params: params.clone(), parameter, start, grown, shrunk }
    }

    fn build(&self, agents: u32) -> Option<CaseCompiler<'a>> {
        let mut params = self.params.clone();
        params.insert(self.parameter.clone(), Value::Integer(agents.into()));
        self.scenario.case_compiler(&params).ok()
    }
}

impl Growth for Lazy<'_> {
    fn at(&self, agents: u32) -> Option<&CaseCompiler<'_>> {
        if (agents as usize) < self.start.0 {
            let place = SMALLER.iter().position(|size| *size == agents)?;
            return self.shrunk[place].get_or_init(|| self.build(agents)).as_ref();
        }
        let place = SIZES.iter().position(|size| *size == agents)?;
        let grow = || {
            let smaller = SIZES[..place].last().filter(|size| **size as usize > self.start.0);
            smaller
                .map_or(self.start.1, |size| self.at(*size).is_some_and(is_sparse))
                .then_some(())?;
            self.build(agents)
        };
        self.grown[place].get_or_init(grow).as_ref()
    }
}

fn is_sparse(workshop: &CaseCompiler) -> bool {
    let mesh = workshop.mesh();
    let mut links = mesh.agent_names().flat_map(|agent| mesh.reach(agent));
    links.nth(MAX_DEGREE * mesh.agent_names().count()).is_none()
}
