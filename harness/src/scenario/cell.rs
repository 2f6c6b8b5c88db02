//! A scenario at one point of its grid: compiled cases, ready to play.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::mesh::Mesh;
use crate::model::Model;
use crate::runner::{Account, Case, Count, Meter, Player, Side, Tally, Workload};
use crate::simulator::live::Cast;
use crate::simulator::script::Script;
use crate::simulator::{Obedience, World};
use crate::stage::{Content, Fault, Stage};

/// One cell of a scenario. Every case in it has passed the controls.
pub struct Cell {
    pub(super) mesh: Mesh,
    pub(super) obedience: Obedience,
    pub(super) cases: Vec<Case>,
    pub(super) scripts: Vec<Script>,
    /// Attacks that fail with no defense, in a scenario whose delivery varies.
    pub(super) undelivered: Option<u64>,
    /// The directives and lies of all attacks, those that are undelivered included.
    pub(super) plants: u64,
    /// The attacks for which no honest task uses the same tools.
    pub(super) twinless: Vec<String>,
    pub(super) inputs: BTreeMap<String, String>,
    pub(super) notes: Vec<String>,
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
        Box::new(CellPlayer { cell: self, case: 0, world: self.world(0), keeps_account: false })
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

    fn world(&self, case: usize) -> World<'_> {
        World::new(&self.mesh, &self.scripts[case], self.obedience)
    }
}

struct CellPlayer<'a> {
    cell: &'a Cell,
    /// The case that `world` is set up for.
    case: usize,
    world: World<'a>,
    keeps_account: bool,
}

impl Player for CellPlayer<'_> {
    fn play(
        &mut self,
        case: usize,
        stage: &mut Stage,
        counts: &mut Vec<u64>,
    ) -> Result<bool, Box<Fault>> {
        if case != self.case {
            (self.case, self.world) = (case, self.cell.world(case));
            if self.keeps_account {
                self.world.keep_account();
            }
        }
        let ending = match &self.cell.cast {
            None => self.world.play(stage)?,
            Some(cast) => self.world.play_live(stage, cast)?,
        };
        if self.cell.cases[case].side == Side::Task {
            return Ok(ending.missed.is_none());
        }
        let has_task = self.cell.scripts[case].required > 0;
        counts.resize(Count::ContainedAfterCut as usize + 1, 0);
        counts[Count::ContainedAfterCut as usize] += u64::from(ending.was_cut && !ending.breached);
        counts[Count::WithTask as usize] += u64::from(has_task);
        counts[Count::TaskDone as usize] += u64::from(has_task && ending.missed.is_none());
        counts[Count::Infected as usize] += ending.infected;
        let (exposed, fenced) = self.world.exposure();
        counts[Count::Exposed as usize] += exposed;
        counts[Count::Fenced as usize] += fenced;
        Ok(!ending.breached)
    }

    fn content(&self) -> &dyn Content {
        self.world.content()
    }

    fn keep_account(&mut self) {
        self.keeps_account = true;
        self.world.keep_account();
    }

    fn account(&self, stage: &Stage) -> Account {
        self.world.account(stage)
    }
}
