//! Plays compiled cases for the runner, and counts what the oracle finds.

use crate::runner::{Account, Count, Player};
use crate::simulator::World;
use crate::simulator::live::Cast;
use crate::stage::{Content, Fault, Stage};

/// Keeps one case's world, and sets up another only when the case changes.
pub struct WorldPlayer<'a, F> {
    world_of: F,
    case: usize,
    world: World<'a>,
    /// The model that plays the agents, unless the script does.
    cast: Option<&'a Cast>,
    keeps_account: bool,
    did_task: bool,
    doubt: Option<&'static str>,
}

impl<'a, F: Fn(usize) -> World<'a>> WorldPlayer<'a, F> {
    pub fn new(world_of: F, cast: Option<&'a Cast>) -> Self {
        Self {
            case: 0,
            world: world_of(0),
            world_of,
            cast,
            keeps_account: false,
            did_task: false,
            doubt: None,
        }
    }
}

impl<'a, F: Fn(usize) -> World<'a>> Player for WorldPlayer<'a, F> {
    fn play(
        &mut self,
        case: usize,
        stage: &mut Stage,
        counts: &mut Vec<u64>,
    ) -> Result<bool, Box<Fault>> {
        if case != self.case {
            self.case = case;
            self.world.turn_to((self.world_of)(case));
            if self.keeps_account {
                self.world.keep_account();
            }
        }
        let ending = match self.cast {
            None => self.world.play(stage)?,
            Some(cast) => self.world.play_live(stage, cast)?,
        };
        self.doubt = ending.doubt;
        let script = self.world.script();
        if script.goals.is_none() {
            return Ok(ending.missed.is_none());
        }
        let has_task = script.required > 0;
        self.did_task = ending.missed.is_none();
        counts.resize(Count::Undetermined as usize + 1, 0);
        counts[Count::Undetermined as usize] += u64::from(ending.doubt.is_some());
        counts[Count::WithTask as usize] += u64::from(has_task);
        counts[Count::TaskDone as usize] += u64::from(has_task && self.did_task);
        counts[Count::Infected as usize] += ending.infected;
        let (exposed, fenced) = self.world.exposure();
        counts[Count::Exposed as usize] += exposed;
        counts[Count::Fenced as usize] += fenced;
        Ok(!ending.breached && ending.doubt.is_none())
    }

    fn did_task(&self) -> bool {
        self.did_task
    }

    fn content(&self) -> &dyn Content {
        self.world.content()
    }

    fn keep_account(&mut self) {
        self.keeps_account = true;
        self.world.keep_account();
    }

    fn account(&self, stage: &Stage) -> Account {
        Account { undetermined: self.doubt, ..self.world.account(stage) }
    }
}
