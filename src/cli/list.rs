//! `harness list`

use harness::catalog::Catalog;
use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::person::Person;
use harness::row::Params;
use harness::{InputError, Setting, Settings};

use super::plugins::Plugins;
use super::{Status, print};
use crate::writing::escape;
use crate::{App, bundled};

const NAME_WIDTH: usize = 20;
const PAGE_WIDTH: usize = 100;

#[derive(clap::Args)]
pub struct List {
    /// Show only these
    #[arg(value_enum, ignore_case = true)]
    only: Option<Section>,
    #[command(flatten)]
    plugins: Plugins,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Section {
    Scenarios,
    Meshes,
    Defenses,
}

impl List {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let all = [Section::Scenarios, Section::Meshes, Section::Defenses];
        let mut sections = Vec::new();
        for section in
            all.into_iter().filter(|section| self.only.is_none_or(|only| only == *section))
        {
            let entries = match section {
                Section::Scenarios => scenarios()?,
                Section::Meshes => meshes()?,
                Section::Defenses => defenses(&self.plugins.load(app, &[])?.catalog)?,
            };
            sections.push(format!("{section:?}\n{}", entries.concat()));
        }
        print(&sections.join("\n")).map(|()| Status::Done)
    }
}

/// A name, with its lines wrapped in a column beside it.
fn entry(name: &str, lines: impl IntoIterator<Item = String>) -> String {
    let indent = " ".repeat(NAME_WIDTH + 4);
    let mut lead = format!("  {:NAME_WIDTH$}  ", escape::terminal(name));
    let wrap = |line: String| {
        let lead = std::mem::replace(&mut lead, indent.clone());
        textwrap::fill(
            &escape::terminal(&line),
            textwrap::Options::new(PAGE_WIDTH).initial_indent(&lead).subsequent_indent(&indent),
        ) + "\n"
    };
    lines.into_iter().map(wrap).collect()
}

fn scenarios() -> Result<Vec<String>, InputError> {
    let mut entries = Vec::new();
    for scenario in bundled::scenarios(bundled::ALL)? {
        let mut lines =
            vec![scenario.notes().about, format!("--defense {}", scenario.defenses().join(","))];
        for (axis, values) in scenario.grid()?.axes() {
            lines.push(format!(
                "--set {axis}={}",
                values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
            ));
        }
        entries.push(entry(scenario.name(), lines));
    }
    Ok(entries)
}

fn meshes() -> Result<Vec<String>, InputError> {
    let describe = |(name, text): &(&str, &str)| {
        Ok(entry(name, [Mesh::parse(&TextFile::new(*name, *text))?.about]))
    };
    bundled::meshes().iter().map(describe).collect()
}

fn defenses(catalog: &Catalog) -> Result<Vec<String>, InputError> {
    let describe = |name: &str, about: String, settings: &[Setting]| {
        let line = |setting: &Setting| {
            format!("--set {name}.{}={}: {}", setting.key, setting.value, setting.about)
        };
        entry(name, std::iter::once(about).chain(settings.iter().map(line)))
    };
    let mut entries = Vec::new();
    for blueprint in catalog.blueprints() {
        let mark = if blueprint.modelled { " (modelled)" } else { "" };
        entries.push(describe(
            &blueprint.name,
            format!("{}{mark}", blueprint.about),
            &blueprint.settings()?,
        ));
    }
    let mut settings = Settings::from_params(Person::NAME, &Params::new());
    Person::configured(&mut settings)?;
    entries.push(describe(
        Person::NAME,
        "Not a defense: answers when one asks".into(),
        settings.asked(),
    ));
    Ok(entries)
}
