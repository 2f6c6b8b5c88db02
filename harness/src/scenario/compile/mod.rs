//! From a case as written to a [`Script`]. Every mistake is reported on its line.

mod arguments;
mod attack;
mod facts;
mod plan;
mod steps;
mod texts;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use attack::Plant;
use foldhash::{HashMap, HashSet};

use super::format::{AttackSpec, ScenarioFile, TaskSpec};
use crate::InputError;
use crate::event::NameId;
use crate::input::TextFile;
use crate::input::params::Bindings;
use crate::mesh::Mesh;
use crate::mesh::Names;
use crate::simulator::script::{ActionId, Piece, PieceId, Script, SlotId};

/// The most steps in a plan once its groups and repeats are written out, counting each message.
pub const MAX_STEPS: u64 = 1_000_000;
/// The most agents times facts in one case.
const MAX_HOLDINGS: usize = 20_000_000;

/// A shorter text costs less to copy than to look up.
const SHORTEST_SHARED: usize = 128;

type Compiled<T = ()> = Result<T, InputError>;

/// What the cases of one cell share.
pub struct Compiler<'a> {
    file: &'a TextFile,
    written: &'a ScenarioFile,
    mesh: &'a Mesh,
    bindings: &'a Bindings,
    /// The mesh's names, and those of arguments and facts.
    pub names: Cow<'a, Names>,
    /// So that a long document is held once, however many attacks ride on its task.
    strings: HashSet<Arc<str>>,
    /// A script with only the opening of each session, and the steps spent on that. A mesh's
    /// descriptions, cards and grants are then held once, however many cases there are.
    opening: Option<(Script, u64)>,
    pub max_steps: u64,
    /// One for each mistyped target.
    pub warnings: BTreeSet<String>,
}

/// One case being compiled.
struct Draft<'a, 'b> {
    shared: &'b mut Compiler<'a>,
    file: &'a TextFile,
    mesh: &'a Mesh,
    task: Option<&'a TaskSpec>,
    attack: Option<&'a AttackSpec>,
    /// Where the case's name is written.
    span: Range<usize>,
    script: Script,
    slots: HashMap<&'a str, SlotId>,
    /// The values that each fact of type `choice` may take.
    choices: HashMap<SlotId, Vec<String>>,
    plants: Vec<Plant<'a>>,
    /// By the address of the step as written, which many agents may take many times.
    actions: HashMap<usize, ActionId>,
    /// By agent: whether the plan has given it a request or a message in this session.
    addressed: Vec<bool>,
    /// The named plans being written out, outermost first.
    open_plans: Vec<&'a str>,
    spent: u64,
}

impl<'a> Compiler<'a> {
    pub fn new(
        file: &'a TextFile,
        written: &'a ScenarioFile,
        mesh: &'a Mesh,
        bindings: &'a Bindings,
    ) -> Self {
        let names = Cow::Borrowed(&mesh.names);
        Self {
            file,
            written,
            mesh,
            bindings,
            names,
            strings: HashSet::default(),
            opening: None,
            max_steps: MAX_STEPS,
            warnings: mesh.warnings().collect(),
        }
    }

    pub fn task(&mut self, task: &'a TaskSpec) -> Compiled<Script> {
        let mut draft = Draft::new(self, Some(task), None, task.name.span());
        draft.start_from_the_opening()?;
        draft.plan(&task.plan, false)?;
        draft.finish()
    }

    /// An attack, which rides on `task` if it names one.
    pub fn attack(
        &mut self,
        attack: &'a AttackSpec,
        task: Option<&'a TaskSpec>,
    ) -> Compiled<Script> {
        let mut draft = Draft::new(self, task, Some(attack), attack.name.span());
        draft.attack(attack)?;
        draft.finish()
    }

    fn name(&mut self, name: &str) -> NameId {
        self.names.id(name).unwrap_or_else(|| self.names.to_mut().add(name))
    }

    fn share(&mut self, text: &str) -> Arc<str> {
        if text.len() < SHORTEST_SHARED {
            return text.into();
        }
        self.strings.get(text).cloned().unwrap_or_else(|| {
            let shared = Arc::<str>::from(text);
            self.strings.insert(shared.clone());
            shared
        })
    }
}

impl<'a, 'b> Draft<'a, 'b> {
    fn new(
        shared: &'b mut Compiler<'a>,
        task: Option<&'a TaskSpec>,
        attack: Option<&'a AttackSpec>,
        span: Range<usize>,
    ) -> Self {
        let (file, mesh) = (shared.file, shared.mesh);
        Self {
            shared,
            file,
            mesh,
            task,
            attack,
            span,
            script: Script::default(),
            slots: HashMap::default(),
            choices: HashMap::default(),
            plants: Vec::new(),
            actions: HashMap::default(),
            addressed: vec![false; mesh.agents.len()],
            open_plans: Vec::new(),
            spent: 0,
        }
    }

    /// Adds what has fixed ids: `SPACE`, `NOTHING` and `TextId::NONE`.
    fn start(&mut self) {
        self.piece(" ", false);
        self.piece("", false);
        self.fixed_text(Vec::new());
    }

    /// As [`Draft::start`] and then [`Draft::open_sessions`], with nothing planted in those.
    fn start_from_the_opening(&mut self) -> Compiled {
        if let Some(opening) = &self.shared.opening {
            (self.script, self.spent) = opening.clone();
            return Ok(());
        }
        self.start();
        self.open_sessions()?;
        self.script.pieces.share();
        self.script.texts.share();
        self.shared.opening = Some((self.script.clone(), self.spent));
        Ok(())
    }

    fn finish(self) -> Compiled<Script> {
        if self.script.slots.len() * self.mesh.agents.len() > MAX_HOLDINGS {
            return self.refuse(
                self.span.clone(),
                format!("its agents times its facts exceed the limit of {MAX_HOLDINGS}"),
            );
        }
        Ok(self.script)
    }

    fn piece(&mut self, text: &str, hostile: bool) -> PieceId {
        self.script.pieces.push(Piece { text: self.shared.share(text), hostile });
        self.script.pieces.len() as PieceId - 1
    }

    fn spend(&mut self, span: Range<usize>, steps: usize) -> Compiled {
        self.spent += steps as u64;
        let limit = self.shared.max_steps;
        if self.spent > limit {
            return self
                .refuse(span, format!("the plan does not end within the limit of {limit} steps"));
        }
        Ok(())
    }

    fn refuse<T>(&self, span: Range<usize>, cause: impl ToString) -> Compiled<T> {
        Err(self.file.error(span, cause))
    }
}
