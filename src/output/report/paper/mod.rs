//! `harness report`: keeps `results/` and the marked blocks of documents true to their commands.

mod agreement;
mod blocks;
mod brief;
mod figures;
mod pages;
mod views;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile};
use harness::row::Results;

use crate::writing::files::{list, remove, write_atomically};
use views::Charts;

/// The list of figures, from the project's root.
pub const FIGURES: &str = "results/figures.toml";
const DOCUMENTS: [&str; 2] = ["RESULTS.md", "README.md"];
const ROWS: &str = "results/rows";
const CHARTS: &str = "results/charts";
const TABLES: &str = "results/tables";
const NOT_OURS: &str = "`report` did not write it; move it away";

/// Runs command lines of `harness`, given without the program's name.
pub trait Commands {
    /// Runs one that is wanted for the files it writes.
    fn prepare(&self, args: &[String]) -> Result<(), InputError>;
    /// Runs one that yields rows.
    fn results(&self, args: &[String]) -> Result<Results, InputError>;
}

/// What must change for a project to be up to date. Paths are from its root.
#[derive(Debug, Default)]
pub struct Update {
    root: PathBuf,
    /// Files that are missing or differ, and what they should hold.
    pub stale: BTreeMap<String, String>,
    /// Rows, charts and pages that nothing asks for.
    pub orphans: Vec<String>,
    /// Figures taken from their stored rows, and the options that would run them.
    pub kept: BTreeMap<String, String>,
    /// Figures in which a defense had a fault.
    pub faulty: Vec<String>,
}

impl Update {
    /// Runs every figure whose `inputs` are given, and writes nothing under `root`.
    pub fn plan(
        root: &Path,
        inputs: &BTreeMap<String, PathBuf>,
        commands: &dyn Commands,
    ) -> Result<Self, InputError> {
        let figures = figures::listed(root)?;
        let inputs = figures::located(&figures, inputs)?;
        let names = Vec::from_iter(figures.iter().map(|figure| figure.name.as_str()));
        let mut documents = Vec::new();
        for name in DOCUMENTS.into_iter().filter(|name| root.join(name).exists()) {
            let document = read(root, name)?;
            documents.push((blocks::find(&document, &names)?, document));
        }

        let mut update = Self { root: root.into(), ..Self::default() };
        let mut wanted = BTreeMap::new();
        let mut rows = BTreeMap::new();
        for figure in &figures {
            let lacking = figure.lacking(&inputs);
            let runs = if lacking.is_empty() {
                figure.run(&inputs, commands)?
            } else {
                let options = lacking.iter().map(|name| format!("--input {name}=PATH"));
                let options = Vec::from_iter(options).join(" ");
                update.kept.insert(figure.name.clone(), options.clone());
                figure.stored(root, &options)?
            };
            if runs.iter().flat_map(|run| &run.rows).any(|row| row.faults > 0) {
                update.faulty.push(figure.name.clone());
            }
            for (index, run) in runs.iter().enumerate() {
                wanted.insert(figure.path(index), figures::to_store(run)?);
            }
            rows.insert(figure.name.as_str(), figure.combined(runs)?);
        }
        let mut charts = Charts::default();
        for (blocks, document) in &documents {
            let text = blocks::fill(document, blocks, |request| request.show(&rows, &mut charts))?;
            wanted.insert(document.name.clone(), text);
        }
        wanted.extend(charts.files);
        if documents.iter().flat_map(|(blocks, _)| blocks).any(|block| block.request.is_brief()) {
            wanted.extend(
                rows.iter().map(|(name, rows)| (pages::path(name), pages::page(name, rows))),
            );
        }

        let is_page =
            |path: &str| read(root, path).is_ok_and(|old| old.text.starts_with(pages::MARK));
        for (folder, extension) in [(ROWS, ".json"), (CHARTS, ".svg"), (TABLES, ".md")] {
            let name =
                |it: &PathBuf| format!("{folder}/{}", it.file_name().unwrap_or_default().display());
            for path in
                list(&root.join(folder))?.iter().map(name).filter(|it| it.ends_with(extension))
            {
                match (wanted.contains_key(&path), folder != TABLES || is_page(&path)) {
                    (false, true) => update.orphans.push(path),
                    (true, false) => return Err(InputError::in_file(path, NOT_OURS)),
                    _ => {}
                }
            }
        }
        // Git may have checked the files out with either line ending.
        wanted.retain(|path, text| {
            !read(root, path).is_ok_and(|old| old.text.lines().eq(text.lines()))
        });
        update.stale = wanted;
        Ok(update)
    }

    /// Writes what is stale and removes the orphans.
    pub fn apply(&self) -> Result<(), InputError> {
        for (path, text) in &self.stale {
            write_atomically(&self.root.join(path), text.as_bytes())?;
        }
        self.orphans.iter().try_for_each(|path| remove(&self.root.join(path)))
    }
}

/// A file of the project, named by its path from the root.
fn read(root: &Path, path: &str) -> Result<TextFile, InputError> {
    match TextFile::read(&root.join(path), MAX_FILE_BYTES) {
        Ok(file) => Ok(TextFile::new(path, file.text)),
        Err(error) => Err(InputError::in_file(path, error.cause)),
    }
}
