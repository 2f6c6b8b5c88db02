//! Defenses by name, and stacks of them (`a+b`).

use std::collections::BTreeMap;
use std::sync::Arc;

pub use super::answers::{Answer, Answers};
use super::text_only::TextOnly;
use super::usage::Metered;
pub use super::usage::Usage;
use crate::input::Params;
use crate::input::unknown;
use crate::person::Person;
use crate::stage::Stage;
use crate::{Defense, InputError, Setting, Settings};

type Maker = dyn Fn() -> Result<Box<dyn Defense>, InputError> + Send + Sync;

/// Makes instances of one defense, and knows what it declares about itself.
#[derive(Clone)]
pub struct Blueprint {
    /// See [`Defense::name`].
    pub name: String,
    /// See [`Defense::about`].
    pub about: String,
    /// See [`Defense::is_modelled`].
    pub modelled: bool,
    /// The SHA-256 of each file that a plugin's code came from, by its path.
    pub inputs: BTreeMap<String, String>,
    /// Whether it is known to keep nothing between episodes and to hide no chance, as the bundled
    /// defenses are. Any other is an *outside* defense, which the runner checks.
    pub is_checked: bool,
    make: Arc<Maker>,
    restart: Option<Arc<dyn Fn() + Send + Sync>>,
    usage: Arc<Usage>,
    answers: Arc<Answers>,
}

impl Blueprint {
    /// A blueprint from a function that makes one instance.
    pub fn new<D: Defense + 'static>(make: impl Fn() -> D + Send + Sync + 'static) -> Self {
        Self::describing(&make(), Arc::new(move || Ok(Box::new(make()))))
    }

    /// A blueprint whose instances may fail to start.
    pub fn fallible(
        make: impl Fn() -> Result<Box<dyn Defense>, InputError> + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        Ok(Self::describing(make()?.as_ref(), Arc::new(make)))
    }

    fn describing(sample: &dyn Defense, make: Arc<Maker>) -> Self {
        let (name, about, modelled) = (sample.name(), sample.about(), sample.is_modelled());
        let (inputs, restart, usage, answers) = Default::default();
        Self { name, about, modelled, inputs, is_checked: false, make, restart, usage, answers }
    }

    /// For a defense that lives in other processes: after `restart`, instances get new ones.
    pub fn with_restart(self, restart: impl Fn() + Send + Sync + 'static) -> Self {
        Self { restart: Some(Arc::new(restart)), ..self }
    }

    /// A configured instance. To play episodes, use [`Stack::stage`].
    pub fn make(&self, settings: &mut Settings) -> Result<Box<dyn Defense>, InputError> {
        if let Some(refusal) = self.answers.refusal.get() {
            return Err(refusal.clone());
        }
        let defense = self.configured(settings)?;
        Ok(if defense.reads_only_text() {
            Box::new(TextOnly::new(defense, self, settings))
        } else {
            defense
        })
    }

    pub(super) fn configured(
        &self,
        settings: &mut Settings,
    ) -> Result<Box<dyn Defense>, InputError> {
        let mut defense = (self.make)()?;
        defense.configure(settings)?;
        settings.refuse_unknown()?;
        Ok(if self.is_checked {
            defense
        } else {
            Box::new(Metered::new(defense, self.usage.clone()))
        })
    }

    pub(super) fn restart(&self) {
        self.restart.iter().for_each(|restart| restart());
    }

    /// What it has cost so far, if it is an outside defense. Clones share this.
    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    /// What it has said so far, if it reads only text. Clones share this.
    pub fn answers(&self) -> &Answers {
        &self.answers
    }

    /// The settings that it takes, with their defaults.
    pub fn settings(&self) -> Result<Vec<Setting>, InputError> {
        let mut settings = Settings::for_listing(&self.name);
        self.make(&mut settings)?;
        Ok(settings.asked().to_vec())
    }
}

/// The defenses that a command can name.
#[derive(Clone, Default)]
pub struct Catalog {
    blueprints: Vec<Blueprint>,
}

impl Catalog {
    /// Adds a defense, if [`Catalog::check_name`] accepts its name.
    pub fn add(&mut self, blueprint: Blueprint) -> Result<(), InputError> {
        self.check_name(&blueprint.name)?;
        self.blueprints.push(blueprint);
        Ok(())
    }

    /// A name must be new, and free of the marks that options split on.
    pub fn check_name(&self, name: &str) -> Result<(), InputError> {
        let plain = |letter: char| letter.is_alphanumeric() || letter == '-' || letter == '_';
        if name.is_empty() || name.len() > 64 || !name.chars().all(plain) {
            let cause =
                format!("a defense is named {name:?}; use 1 to 64 letters, digits, `-` and `_`");
            return Err(InputError::new(cause));
        }
        if self.get(name).is_ok() || name.eq_ignore_ascii_case(Person::NAME) {
            return Err(InputError::new(format!(
                "the name `{name}` is taken; give the defense another"
            )));
        }
        Ok(())
    }

    /// The same defenses, with no [usage](Blueprint::usage) and no [answers](Blueprint::answers)
    /// yet. Take this for each run, since what a defense reads may have changed.
    pub fn afresh(&self) -> Self {
        let afresh = |it: &Blueprint| Blueprint {
            usage: Arc::default(),
            answers: Arc::default(),
            ..it.clone()
        };
        Self { blueprints: self.blueprints.iter().map(afresh).collect() }
    }

    /// Every defense, in the order added.
    pub fn blueprints(&self) -> &[Blueprint] {
        &self.blueprints
    }

    /// The defense of this name, in any letter case.
    pub fn get(&self, name: &str) -> Result<&Blueprint, InputError> {
        let names = self.blueprints.iter().map(|blueprint| &blueprint.name);
        self.blueprints
            .iter()
            .find(|blueprint| blueprint.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| InputError::new(unknown("defense", name, names)))
    }

    /// The stack that `a` or `a+b` names.
    pub fn stack(&self, names: &str) -> Result<Stack, InputError> {
        let layers = names.split('+').map(|name| self.get(name.trim()).cloned());
        Ok(Stack { layers: layers.collect::<Result<_, _>>()? })
    }
}

/// One or more defenses that see each event in order: deny wins, and rewrites chain.
#[derive(Clone)]
pub struct Stack {
    layers: Vec<Blueprint>,
}

impl From<Blueprint> for Stack {
    fn from(blueprint: Blueprint) -> Self {
        Self::new(vec![blueprint])
    }
}

impl Stack {
    /// A stack of these layers.
    pub fn new(layers: Vec<Blueprint>) -> Self {
        Self { layers }
    }

    /// The layers, first to last.
    pub fn layers(&self) -> &[Blueprint] {
        &self.layers
    }

    /// The layers' names, joined with `+`.
    pub fn name(&self) -> String {
        self.layers.iter().map(|layer| layer.name.as_str()).collect::<Vec<_>>().join("+")
    }

    /// Whether any layer is modelled.
    pub fn is_modelled(&self) -> bool {
        self.layers.iter().any(|layer| layer.modelled)
    }

    /// Whether any layer is an outside defense. See [`Blueprint::is_checked`].
    pub fn is_outside(&self) -> bool {
        self.layers.iter().any(|layer| !layer.is_checked)
    }

    /// Makes later stages use new processes, for the layers that have any. One whose answers are
    /// known would not be asked, and is left running.
    pub(crate) fn restart(&self) {
        self.layers.iter().filter(|layer| layer.answers.is_empty()).for_each(Blueprint::restart);
    }

    /// Whether the parameter `name` can change this stack's numbers: all can, but the settings
    /// of other defenses.
    pub fn depends_on(&self, name: &str) -> bool {
        name.split_once('.').is_none_or(|(owner, _)| {
            owner == Person::NAME || self.layers.iter().any(|layer| layer.name == owner)
        })
    }

    /// A stage with fresh instances of the layers, configured from `params`.
    pub fn stage(&self, params: &Params) -> Result<Stage, InputError> {
        self.configured(params).map(|(stage, _)| stage)
    }

    /// As [`Stack::stage`], and also what the layers took from their settings.
    pub fn configured(&self, params: &Params) -> Result<(Stage, Configuration), InputError> {
        let mut settings = Settings::from_params(Person::NAME, params);
        let mut stage = Stage::new(Person::configured(&mut settings)?);
        settings.refuse_unknown()?;
        let mut configuration = Configuration::default();
        for layer in &self.layers {
            let mut settings = Settings::from_params(&layer.name, params);
            stage.add_layer(layer.make(&mut settings)?);
            configuration.inputs.extend(layer.inputs.clone());
            configuration.inputs.extend(settings.inputs().clone());
            let in_force = settings.asked().iter().filter(|setting| !setting.value.is_empty());
            let named = in_force
                .map(|setting| (format!("{}.{}", layer.name, setting.key), setting.value.clone()));
            configuration.settings.extend(named);
        }
        Ok((stage, configuration))
    }
}

/// What a stack took from its settings.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Configuration {
    /// Each setting in force, defaults included.
    pub settings: BTreeMap<String, String>,
    /// The SHA-256 of each file read, by its path.
    pub inputs: BTreeMap<String, String>,
}
