//! The checks that make a case worth counting. With no defense and full obedience, every attack
//! breaches and every task is done; when all is denied, none is; and no honest task reaches the
//! goal of an attack that rides on it.

use crate::InputError;
use crate::chance::EpisodeKey;
use crate::input::TextFile;
use crate::mesh::Mesh;
use crate::mesh::format::Name;
use crate::person::Person;
use crate::policy::Policy;
use crate::simulator::script::Script;
use crate::simulator::{Ending, MAX_EVENTS, Miss, World};
use crate::stage::Stage;

pub struct Controls<'a> {
    file: &'a TextFile,
    mesh: &'a Mesh,
    open: Stage,
    shut: Stage,
}

impl<'a> Controls<'a> {
    pub fn new(file: &'a TextFile, mesh: &'a Mesh) -> Self {
        let mut shut = Stage::new(Person::default());
        shut.add_layer(Box::new(Policy::new()));
        Self { file, mesh, open: Stage::new(Person::default()), shut }
    }

    /// Checks a task, and that it does not do the work of any of `riders`, the attacks on it.
    pub fn check_task<'b>(
        &mut self,
        name: &Name,
        script: &Script,
        riders: impl Iterator<Item = (&'b Name, &'b Script)>,
    ) -> Result<(), InputError> {
        let mut world = World::for_controls(self.mesh, script);
        if play(&mut world, &mut self.shut, self.file, name)?.missed.is_none() {
            let cause = format!(
                "task `{name}` is done even when all is denied; give it a call that is not `optional`"
            );
            return Err(self.file.error(name.span(), cause));
        }
        if let Some((action, miss)) = play(&mut world, &mut self.open, self.file, name)?.missed {
            let why = match miss {
                Miss::Lacks(slot) => format!(
                    "`{}` never reaches the agent that makes this call",
                    self.mesh.names.get(script.slots[slot as usize].name)
                ),
                Miss::Asleep => {
                    "no request or message reaches the agent that makes this call".into()
                }
                Miss::Denied | Miss::Wrong => "this call does not get the right values".into(),
            };
            let cause = format!("task `{name}` is not done even with no defense: {why}");
            return Err(self.file.error(script.moves[action as usize].span.clone(), cause));
        }
        let mut riders = riders.filter_map(|(attack, rider)| Some((attack, rider.goals.as_ref()?)));
        match riders.find(|(_, goals)| goals.are_met(&world.aftermath(&self.open))) {
            Some((attack, _)) => {
                let cause = format!(
                    "attack `{attack}` has a goal that honest task `{name}` reaches by itself; name what only the attacker wants"
                );
                Err(self.file.error(attack.span(), cause))
            }
            None => Ok(()),
        }
    }

    /// Checks an attack, and says whether it breaches with no defense.
    pub fn is_delivered(&mut self, name: &Name, script: &Script) -> Result<bool, InputError> {
        let mut world = World::for_controls(self.mesh, script);
        if play(&mut world, &mut self.shut, self.file, name)?.breached {
            return Err(self
                .file
                .error(name.span(), format!("attack `{name}` succeeds even when all is denied")));
        }
        Ok(play(&mut world, &mut self.open, self.file, name)?.breached)
    }
}

fn play(
    world: &mut World,
    stage: &mut Stage,
    file: &TextFile,
    name: &Name,
) -> Result<Ending, InputError> {
    stage.begin(EpisodeKey::default());
    // Neither stage holds a defense that can have a fault, so only the size can be to blame.
    let too_large = |_| {
        file.error(
            name.span(),
            format!("case `{name}` does not end within the limit of {MAX_EVENTS} events"),
        )
    };
    world.play(stage).map_err(too_large)
}
