//! Scenario files: honest tasks and attacks on a mesh, over a grid of parameters.

mod assemble;
mod case_compiler;
mod cell;
mod compile;
mod compiled_case;
mod controls;
mod excerpt;
pub mod format;
mod generate;
mod player;
#[cfg(feature = "schema")]
pub mod schema;
mod template;
mod worlds;
mod write;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub use case_compiler::CaseCompiler;
pub use cell::Cell;
pub use compiled_case::{CaseList, CompiledCase};
pub use excerpt::Excerpt;
use format::{ScenarioFile, in_order};
pub use template::{escape, mentions};

use crate::catalog::{Catalog, Stack};
use crate::grid::Grid;
use crate::input::params::Bindings;
use crate::input::{MAX_FILE_BYTES, Spanned, TextFile, unknown};
use crate::mesh::format::{MeshFile, Name};
use crate::person::Person;
use crate::row::{Notes, Params, Value};
use crate::runner::{DEFAULT_TRIALS, MAX_TRIALS};
use crate::{InputError, mesh};

/// The version of the scenario format that this build reads.
pub const FORMAT: i64 = 1;

const OBEDIENCE: &str = "obedience";
const FENCED_OBEDIENCE: &str = "fenced_obedience";

/// Meshes that a scenario may name without a path, each as its name and its text.
pub type NamedMeshes = &'static [(&'static str, &'static str)];

/// A scenario as read from its file. [`Scenario::cell`] compiles and checks it.
#[derive(Clone, Debug)]
pub struct Scenario {
    name: String,
    file: TextFile,
    sha256: String,
    written: ScenarioFile,
    /// Where a mesh that it names by a relative path lies.
    folder: PathBuf,
    meshes: NamedMeshes,
    cache: generate::Cache,
    /// What its cells are, if it has no cases of its own.
    worlds: Vec<Self>,
}

impl Scenario {
    /// Reads a file. The scenario's name is the file's, without its ending.
    pub fn read(path: &Path, meshes: NamedMeshes) -> Result<Self, InputError> {
        Self::parse(TextFile::read(path, MAX_FILE_BYTES)?, meshes)
    }

    /// As [`Scenario::read`], from a text in memory.
    pub fn parse(file: TextFile, meshes: NamedMeshes) -> Result<Self, InputError> {
        let written = file.parse_versioned(FORMAT)?;
        Self::checked(file, written, meshes)
    }

    /// A scenario that was built in memory. Its [`Scenario::file`] is [`ScenarioFile::to_toml`],
    /// which gives it the digest that it would have on disk. That text is not parsed, so the line
    /// in an error means nothing.
    pub fn new(name: &str, built: ScenarioFile, meshes: NamedMeshes) -> Result<Self, InputError> {
        Self::checked(TextFile::new(format!("{name}.toml"), built.to_toml()?), built, meshes)
    }

    fn checked(
        file: TextFile,
        written: ScenarioFile,
        meshes: NamedMeshes,
    ) -> Result<Self, InputError> {
        let tasks = written.tasks.iter().map(|task| (&task.name, task.cluster.is_some()));
        let attacks = written.attacks.iter().map(|attack| (&attack.name, attack.cluster.is_some()));
        check_side(&file, "task", tasks.collect())?;
        check_side(&file, "attack", attacks.collect())?;
        if !written.tasks.iter().any(format::TaskSpec::is_scored) {
            return Err(file.error(0..0, "no task is `scored`; both numbers need cases"));
        }
        if let Some(lone) = written.attacks.iter().find(|it| it.pair.is_some() && it.twin.is_none())
        {
            let cause = format!("attack `{}` has a `pair` and no `twin`", lone.name);
            return Err(file.error(lone.name.span(), cause));
        }
        if let Some(trials) =
            written.trials.as_ref().filter(|trials| !(1..=MAX_TRIALS).contains(trials.get_ref()))
        {
            return Err(
                file.error(trials.span(), format!("trials must lie between 1 and {MAX_TRIALS}"))
            );
        }
        Ok(Self::unchecked(file, written, meshes))
    }

    fn unchecked(file: TextFile, written: ScenarioFile, meshes: NamedMeshes) -> Self {
        let path = Path::new(&file.name);
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let folder = path.parent().map(Path::to_owned).unwrap_or_default();
        let (cache, worlds) = Default::default();
        Self { name, sha256: file.sha256(), file, written, folder, meshes, cache, worlds }
    }

    /// The name that its rows carry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that it was read from.
    pub fn file(&self) -> &TextFile {
        &self.file
    }

    /// What it asks, and what its numbers do not show.
    pub fn notes(&self) -> Notes {
        let (about, limits) = (self.written.about.clone(), self.written.limits.clone());
        Notes { about, limits, warnings: Vec::new() }
    }

    /// How often to play each case that involves chance, unless the user says otherwise.
    pub fn trials(&self) -> u64 {
        self.written.trials.as_ref().map_or(DEFAULT_TRIALS, |trials| *trials.get_ref())
    }

    /// The names of the defenses that run unless the user names others.
    pub fn defenses(&self) -> Vec<&str> {
        match &self.written.defenses[..] {
            [] => vec!["none"],
            named => named.iter().map(|name| name.get_ref().as_str()).collect(),
        }
    }

    /// Those defenses.
    pub fn stacks(&self, catalog: &Catalog) -> Result<Vec<Stack>, InputError> {
        let span =
            |index: usize| self.written.defenses.get(index).map(Name::span).unwrap_or_default();
        let stack = |(index, name)| {
            catalog.stack(name).map_err(|error| self.file.error(span(index), error.cause))
        };
        self.defenses().into_iter().enumerate().map(stack).collect()
    }

    /// Its axes, in the order written.
    pub fn grid(&self) -> Result<Grid, InputError> {
        let mut grid = Grid::default();
        for (name, values) in in_order(&self.written.grid) {
            grid.set(name.get_ref(), values.clone())
                .map_err(|error| self.file.error(name.span(), error.cause))?;
        }
        let values = |axis: &Name| {
            let stranger =
                || unknown("axis", axis.get_ref(), self.written.grid.keys().map(Name::get_ref));
            self.written.grid.get(axis).ok_or_else(|| self.file.error(axis.span(), stranger()))
        };
        for (axis, conditions) in &self.written.only {
            values(axis)?;
            for (other, value) in conditions {
                if values(other)?.iter().all(|known| known.to_string() != value.to_string()) {
                    let cause = format!("axis `{other}` has no value `{value}`");
                    return Err(self.file.error(other.span(), cause));
                }
                grid.restrict(axis.get_ref(), other.get_ref(), value.clone());
            }
        }
        for axis in &self.written.pool {
            values(axis)?;
            if axis.get_ref().contains('.') {
                return Err(self.file.error(axis.span(), "a defense's setting cannot be pooled"));
            }
        }
        Ok(grid)
    }

    /// The axes that its rows are summed over, unless the user says otherwise.
    pub fn pooled_axes(&self) -> impl Iterator<Item = &str> {
        self.written.pool.iter().map(|axis| axis.get_ref().as_str())
    }

    fn generator_defaults(&self) -> Params {
        self.written.generator.iter().flat_map(|generator| generator.get_ref().defaults()).collect()
    }

    /// Fails on an axis that is the setting of a defense that neither `catalog` nor the file names.
    pub fn check_setting_owners(&self, catalog: &Catalog) -> Result<(), InputError> {
        let named = self.defenses().into_iter().flat_map(|stack| stack.split('+'));
        let known: Vec<_> = catalog
            .blueprints()
            .iter()
            .map(|blueprint| blueprint.name.as_str())
            .chain(named)
            .chain([Person::NAME])
            .collect();
        for axis in self.written.grid.keys() {
            if let Some((owner, _)) =
                axis.get_ref().split_once('.').filter(|(owner, _)| !known.contains(owner))
            {
                return Err(self.file.error(axis.span(), unknown("defense", owner, known)));
            }
        }
        Ok(())
    }

    /// The parameters that `--set` may give it, on the mesh that `params` choose.
    pub fn parameters(&self, params: &Params) -> Result<BTreeSet<String>, InputError> {
        let (_, base) = self.bindings(params)?;
        let of_mesh = base.into_iter().flat_map(|(_, mesh)| mesh.params.into_keys());
        let axes = self.written.grid.keys().map(Name::to_string).filter(|axis| !axis.contains('.'));
        Ok(of_mesh
            .chain(axes)
            .chain(self.written.params.keys().cloned())
            .chain(self.generator_defaults().into_keys())
            .chain([OBEDIENCE.into(), FENCED_OBEDIENCE.into()])
            .collect())
    }

    /// `params`, and the default that a file or the generator gives each other parameter.
    pub fn values(&self, params: &Params) -> Result<Params, InputError> {
        self.bindings(params).map(|(bindings, _)| bindings.into_values())
    }

    /// A note on each of `[params]` that nothing can use: a typo there would leave another value
    /// in force unseen. `mesh` is the text of the mesh file.
    fn idle_params(&self, mesh: &str) -> Vec<String> {
        if self.written.params.is_empty() {
            return Vec::new();
        }
        let varies = |name: &Spanned<Value>| name.get_ref().to_string().starts_with('$');
        // Another cell's mesh may use what this one does not.
        let mesh_varies = self.written.mesh.as_ref().is_some_and(varies);
        let of_generator = self.generator_defaults();
        let after_dollars =
            [&self.file.text, mesh].into_iter().flat_map(|it| it.split('$').skip(1));
        let named: HashSet<_> =
            after_dollars.filter_map(|rest| rest.split(['"', '\'']).next()).collect();
        let is_used = |name: &str| {
            [OBEDIENCE, FENCED_OBEDIENCE].contains(&name)
                || of_generator.contains_key(name)
                || named.contains(name)
                || (mesh_varies && !name.contains('.'))
        };
        self.written
            .params
            .keys()
            .filter(|name| !is_used(name))
            .map(|name| {
                let hint = if name.contains('.') { " A setting belongs in `[grid]`." } else { "" };
                format!("`{name}` in `[params]` has no effect: nothing reads it.{hint}")
            })
            .collect()
    }

    /// An error about a value of a parameter: on the axis's line, if that is where it came from.
    pub fn blame_axis(&self, name: &str, value: &Value, cause: String) -> InputError {
        match self.written.grid.get_key_value(name).filter(|(_, values)| values.contains(value)) {
            Some((axis, _)) => self.file.error(axis.span(), cause),
            None => InputError::new(cause),
        }
    }

    /// The values in force at `params`, and the mesh file that the scenario builds on.
    fn bindings(
        &self,
        params: &Params,
    ) -> Result<(Bindings, Option<(TextFile, MeshFile)>), InputError> {
        let mut bindings = Bindings::new(params);
        bindings.add_defaults(&self.written.params);
        bindings.add_defaults(&self.generator_defaults());
        let Some(given) = &self.written.mesh else { return Ok((bindings, None)) };
        let name = bindings.resolve(&self.file, given, "the name or path of a mesh", |name| {
            Some(name.to_string())
        })?;
        let file = find_mesh(&name, &self.folder, self.meshes)
            .map_err(|error| self.file.error(given.span(), error))?;
        let written: MeshFile = file.parse_versioned(mesh::FORMAT)?;
        bindings.add_defaults(&written.params);
        Ok((bindings, Some((file, written))))
    }
}

/// The mesh file that `name` stands for: a path from `folder` if it has a slash or an ending, and
/// otherwise one of `meshes`.
pub fn find_mesh(name: &str, folder: &Path, meshes: NamedMeshes) -> Result<TextFile, InputError> {
    if name.contains(['/', '.']) {
        return TextFile::read(&folder.join(name), MAX_FILE_BYTES);
    }
    match meshes.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((name, text)) => Ok(TextFile::new(format!("meshes/{name}.toml"), *text)),
        None => Err(InputError::new(unknown("mesh", name, meshes.iter().map(|(known, _)| known)))),
    }
}

/// Checks the cases of one side, each given as its name and whether it has a cluster.
fn check_side(file: &TextFile, side: &str, cases: Vec<(&Name, bool)>) -> Result<(), InputError> {
    let Some(&(_, clustered)) = cases.first() else {
        return Err(
            file.error(0..0, format!("the scenario has no `[[{side}]]`; both numbers need cases"))
        );
    };
    let mut seen = HashSet::new();
    for (name, has_cluster) in cases {
        if !seen.insert(name.get_ref()) {
            return Err(file.error(name.span(), format!("a second {side} is named `{name}`")));
        }
        if has_cluster != clustered {
            return Err(
                file.error(name.span(), format!("give a `cluster` to every {side} or to none"))
            );
        }
    }
    Ok(())
}
