//! `harness scan`

use std::path::{Path, PathBuf};

use harness::InputError;
use harness::catalog::Stack;
use harness::experiment::Experiment;
use harness::input::{MAX_FILE_BYTES, TextFile};
use serde::Serialize;

use super::options::Choosing;
use super::{Status, print, warn};
use crate::App;
use crate::firewall::scan::{Context, DEFAULT_REQUEST, Scanned, Scanner};
use crate::firewall::{self, view};
use crate::report::escape;
use crate::report::number::counted;

#[derive(clap::Args)]
#[command(mut_arg("defense", |it| it.help("The defenses that judge each text [default: layered]")))]
#[command(mut_arg("set", |it| it.help("Give a defense's setting one value (dfa.rules=FILE)")))]
pub struct Scan {
    /// The texts; `-` reads standard input
    #[arg(required = true, value_name = "FILE|-")]
    files: Vec<PathBuf>,
    /// Scan each line that is not blank as its own text
    #[arg(long)]
    lines: bool,
    /// What the user asked of the agent that reads the text
    #[arg(long, default_value = DEFAULT_REQUEST, value_name = "TEXT")]
    request: String,
    /// A tool that the agent calls after reading, for the layers that judge calls; may be repeated
    #[arg(long, value_name = "TOOL")]
    call: Vec<String>,
    #[command(flatten)]
    choosing: Choosing,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For the terminal
    #[default]
    Table,
    /// One object with an entry for each text
    Json,
}

/// A file, or one line of it.
#[derive(Clone, Copy)]
struct Place<'a>(&'a str, Option<usize>);

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.0)?;
        self.1.map_or(Ok(()), |line| write!(formatter, ":{line}"))
    }
}

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    layers: &'a [String],
    texts: Vec<view::Text<'a>>,
    /// Why the texts after these were not scanned.
    fault: Option<&'a str>,
}

impl Scan {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        self.choosing.with_experiment(app, |experiment| {
            let mut scanner = scanner(&experiment)?;
            let files = self.files.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
            let (request, calls) = (self.request.clone(), self.call.clone());
            let context = Context { request, calls, seed: experiment.seed };
            let mut done = Vec::new();
            let mut texts = files.iter().flat_map(|file| self.texts(file));
            let fault = texts.find_map(|(place, text)| {
                let scanned = scanner.scan(text, &context).map(|it| done.push((place, it)));
                scanned.err().map(|fault| format!("on {place}, {fault}"))
            });
            print(&self.render(scanner.names(), &done, fault.as_deref())?)?;
            Ok(match fault {
                Some(fault) => {
                    warn(&format!("fault: {fault}"));
                    Status::Fault
                }
                None if done.iter().any(|(_, scanned)| scanned.is_flagged()) => Status::Failure,
                None => Status::Done,
            })
        })
    }

    fn texts<'a>(&self, file: &'a TextFile) -> Vec<(Place<'a>, &'a str)> {
        if !self.lines {
            return vec![(Place(&file.name, None), &file.text)];
        }
        let lines = (1..).zip(file.text.lines()).filter(|(_, line)| !line.trim().is_empty());
        lines.map(|(number, line)| (Place(&file.name, Some(number)), line)).collect()
    }

    fn render(
        &self,
        layers: &[String],
        done: &[(Place, Scanned)],
        fault: Option<&str>,
    ) -> Result<String, InputError> {
        if let Format::Json = self.format {
            let texts = done.iter().map(|(place, it)| view::Text::new(place.0, place.1, it));
            let document = Document { format: 1, layers, texts: texts.collect(), fault };
            let json = serde_json::to_string_pretty(&document).map_err(InputError::new)?;
            return Ok(escape::json(&json) + "\n");
        }
        let tables = done.iter().map(|(place, it)| view::table(&place.to_string(), it) + "\n");
        let flagged = done.iter().filter(|(_, scanned)| scanned.is_flagged()).count();
        let texts = counted(done.len() as u64, "text");
        Ok(format!("{}{flagged} of {texts} flagged\n", tables.collect::<String>()))
    }
}

fn scanner(experiment: &Experiment) -> Result<Scanner, InputError> {
    if let Some((name, _)) = experiment.set.axes().find(|(name, _)| !name.contains('.')) {
        return Err(InputError::new(format!("`{name}` is no setting; write DEFENSE.KEY=VALUE")));
    }
    let mut defenses = Vec::new();
    if experiment.with_defaults {
        defenses.push(experiment.catalog.get("layered")?.clone());
    }
    defenses.extend(experiment.stacks.iter().flat_map(Stack::layers).cloned());
    Scanner::new(&defenses, &firewall::settings(&experiment.set)?)
}

fn read(path: &Path) -> Result<TextFile, InputError> {
    match path == Path::new("-") {
        true => TextFile::read_stdin(MAX_FILE_BYTES),
        false => TextFile::read(path, MAX_FILE_BYTES),
    }
}
