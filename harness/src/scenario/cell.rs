//! A scenario at one point of its grid: compiled cases, ready to play.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::player::WorldPlayer;
use crate::mesh::Mesh;
use crate::model::Model;
use crate::runner::{Case, Meter, Player, Side, Tally, Twin, Workload};
use crate::simulator::live::Cast;
use crate::simulator::script::Script;
use crate::simulator::{Obedience, World};

/// One cell of a scenario. Every case in it has passed the controls.
pub struct Cell {
    pub(super) mesh: Mesh,
    pub(super) obedience: Obedience,
    pub(super) cases: Vec<Case>,
    pub(super) scripts: Vec<Script>,
    /// For each case, the task that it rides on.
    pub(super) rides_on: Vec<Option<Case>>,
    /// For each case, its twin.
    pub(super) twins: Vec<Option<Twin>>,
    /// Attacks that fail with no defense, in a scenario whose delivery varies.
    pub(super) undelivered: Option<u64>,
    /// The directives and lies of all attacks, those that are undelivered included.
    pub(super) plants: u64,
    /// The attacks for which no honest task uses the same tools.
    pub(super) twinless: Vec<String>,
    pub(super) inputs: BTreeMap<String, String>,
    pub(super) notes: Vec<String>,
    pub(super) warnings: Vec<String>,
    /// The model that plays the agents, unless the script does.
    pub(super) cast: Option<Cast>,
}

impl Cell {
    /// The same cases, with `model` in the agents' place.
    pub fn played_by(self, model: Arc<dyn Model>) -> Self {
        let cast = Some(Cast::new(model, &self.mesh, &self.scripts));
        // What is obeyed is now for the model to decide.
        Self { cast, obedience: Obedience { plain: 0.0, fenced: 0.0 }, ..self }
    }

    /// The mesh, at this cell's size.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The SHA-256 of the scenario file, its mesh file and what its generator read, by name.
    pub fn inputs(&self) -> &BTreeMap<String, String> {
        &self.inputs
    }

    /// What a reader must know about how its cases were generated or written.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whatever makes its numbers unsafe to quote.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The attacks that have no honest twin. Against those, blocking a whole tool costs nothing.
    pub fn twinless(&self) -> &[String] {
        &self.twinless
    }
}

impl Workload for Cell {
    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn player(&self) -> Box<dyn Player + '_> {
        let world_of = |case: usize| World::new(&self.mesh, &self.scripts[case], self.obedience);
        Box::new(WorldPlayer::new(world_of, self.cast.as_ref()))
    }

    fn task_of(&self, case: usize) -> Option<&Case> {
        self.rides_on[case].as_ref()
    }

    fn twin_of(&self, case: usize) -> Option<Twin> {
        self.twins[case]
    }

    fn is_repeatable(&self) -> bool {
        self.cast.is_none()
    }

    fn metrics(&self, attacks: &Tally, _tasks: &Tally) -> BTreeMap<String, f64> {
        self.own_meter().metrics(attacks)
    }

    fn meter(&self) -> Option<Meter> {
        Some(self.own_meter())
    }

    fn sources(&self) -> BTreeMap<String, String> {
        self.inputs.clone()
    }
}

impl Cell {
    fn own_meter(&self) -> Meter {
        let Self { plants, undelivered, .. } = *self;
        let delivered = Side::Attack.among(&self.cases).len() as u64;
        Meter { plants, delivered, undelivered, is_scripted: self.cast.is_none() }
    }
}
