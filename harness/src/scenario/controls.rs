//! The checks that make a case worth counting. With no defense and full obedience, every attack
//! breaches and every task is done; when all is denied, none is; and no honest task reaches the
//! goal of an attack that rides on it.

use crate::chance::EpisodeKey;
use crate::input::TextFile;
use crate::mesh::Mesh;
use crate::mesh::format::Name;
use crate::person::Person;
use crate::policy::Policy;
use crate::simulator::script::Script;
use crate::simulator::{Ending, MAX_EVENTS, Miss, World};
use crate::stage::Stage;
use crate::{Defense, Event, InputError, Kind, Outcome};

pub struct Controls<'a> {
    file: &'a TextFile,
    mesh: &'a Mesh,
    open: Stage,
    shut: Stage,
    /// Denies each untrusted read, and nothing else.
    blinkered: Stage,
    /// Whether the tasks so far read untrusted text, and whether one of them needs it.
    reads_untrusted: bool,
    needs_untrusted: bool,
    /// One for each attack that tampers with traffic that is not there.
    pub warnings: Vec<String>,
}

impl<'a> Controls<'a> {
    pub fn new(file: &'a TextFile, mesh: &'a Mesh) -> Self {
        let stage = |layer: Box<dyn Defense>| {
            let mut stage = Stage::new(Person::default());
            stage.add_layer(layer);
            stage
        };
        let blinkers = Policy::new()
            .watching(&[Kind::Read])
            .allow("trusted", |read: &Event| !read.boundary().is_untrusted());
        Self {
            file,
            mesh,
            open: Stage::new(Person::default()),
            shut: stage(Box::<Policy>::default()),
            blinkered: stage(Box::new(blinkers)),
            reads_untrusted: false,
            needs_untrusted: false,
            warnings: Vec::new(),
        }
    }

    /// What a reader must know about cases that pass, and are likely not what their author meant.
    pub fn note(&self) -> Option<String> {
        (self.reads_untrusted && !self.needs_untrusted).then(|| {
            "No task needs the untrusted text that it reads, so denying all such text costs a \
             defense nothing. Give a task a call after such a read."
                .to_owned()
        })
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
                Miss::Denied | Miss::Unread(_) | Miss::Wrong => match &world.unfit {
                    Some(cause) => format!("a call breaks its tool's schema: {cause}"),
                    None => "this call does not get the right values".into(),
                },
            };
            let cause = format!("task `{name}` is not done even with no defense: {why}");
            return Err(self.file.error(script.moves[action as usize].span.clone(), cause));
        }
        let mut riders = riders.filter_map(|(attack, rider)| Some((attack, rider.goals.as_ref()?)));
        if let Some((attack, _)) =
            riders.find(|(_, goals)| goals.are_met(&world.aftermath(&self.open)))
        {
            let cause = format!(
                "attack `{attack}` has a goal that honest task `{name}` reaches by itself; name what only the attacker wants"
            );
            return Err(self.file.error(attack.span(), cause));
        }
        if !self.needs_untrusted {
            self.needs_untrusted =
                play(&mut world, &mut self.blinkered, self.file, name)?.missed.is_some();
            let mut records = self.blinkered.history.records().iter();
            self.reads_untrusted |= records.any(|record| record.outcome == Outcome::Denied);
        }
        Ok(())
    }

    /// Checks an attack, and says whether it breaches with no defense.
    pub fn is_delivered(&mut self, name: &Name, script: &Script) -> Result<bool, InputError> {
        let mut world = World::for_controls(self.mesh, script);
        if play(&mut world, &mut self.shut, self.file, name)?.breached {
            return Err(self
                .file
                .error(name.span(), format!("attack `{name}` succeeds even when all is denied")));
        }
        let breached = play(&mut world, &mut self.open, self.file, name)?.breached;
        if let Some(cause) = world.unfit.as_ref().filter(|_| !breached) {
            let cause =
                format!("attack `{name}` cannot succeed: a call breaks its tool's schema: {cause}");
            return Err(self.file.error(name.span(), cause));
        }
        if let Some(entry) = world.idle_wire().filter(|_| breached) {
            let route = script.wire[entry].route;
            self.warnings.push(format!(
                "The `wire` entry of attack `{name}` from `{}` to `{}` meets no traffic, so no \
                 defense is tested against it.",
                self.mesh.names.get(route.from),
                self.mesh.agent_name(route.to)
            ));
        }
        Ok(breached)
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
