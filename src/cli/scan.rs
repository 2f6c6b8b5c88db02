//! `harness scan`

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::catalog::Stack;
use harness::experiment::Experiment;
use harness::input::{MAX_FILE_BYTES, TextFile};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::options::Choosing;
use super::output::Stream;
use super::{Status, warn};
use crate::App;
use crate::firewall::scan::{Context, DEFAULT_REQUEST, Scanned, Scanner};
use crate::firewall::{self, view};
use crate::writing::escape;
use crate::writing::number::counted;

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

/// The texts, each scanned when it is about to be printed.
struct Findings<'a, 'b>(RefCell<&'b mut dyn Iterator<Item = (Place<'a>, Scanned)>>);

impl Serialize for Findings<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for (place, scanned) in &mut *self.0.borrow_mut() {
            list.serialize_element(&view::Text::new(place.0, place.1, &scanned))?;
        }
        list.end()
    }
}

#[derive(Serialize)]
struct Document<'a, 'b> {
    format: u32,
    layers: &'b [String],
    texts: Findings<'a, 'b>,
    /// Why the texts after these were not scanned. It is known once they are printed.
    fault: &'b RefCell<Option<String>>,
}

impl Scan {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        self.choosing.with_experiment(app, |experiment| {
            let mut scanner = scanner(&experiment)?;
            let files = self.files.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
            let (request, calls) = (self.request.clone(), self.call.clone());
            let context = Context { request, calls, seed: experiment.seed };
            let (layers, fault) = (scanner.names().to_vec(), RefCell::new(None));
            let mut is_flagged = false;
            let scan = |(place, text)| match scanner.scan(text, &context) {
                Ok(scanned) => {
                    is_flagged |= scanned.is_flagged();
                    Some((place, scanned))
                }
                Err(cause) => {
                    fault.replace(Some(format!("on {place}, {cause}")));
                    None
                }
            };
            let mut findings = files.iter().flat_map(|file| self.texts(file)).map_while(scan);
            let printed = match self.format {
                Format::Table => print_tables(findings),
                Format::Json => {
                    let texts = Findings(RefCell::new(&mut findings));
                    print_json(&Document { format: 1, layers: &layers, texts, fault: &fault })
                }
            };
            printed.map_err(InputError::new)?;
            Ok(match fault.take() {
                Some(fault) => {
                    warn(&format!("fault: {fault}"));
                    Status::Fault
                }
                None if is_flagged => Status::Failure,
                None => Status::Done,
            })
        })
    }

    fn texts<'a>(&self, file: &'a TextFile) -> impl Iterator<Item = (Place<'a>, &'a str)> {
        let TextFile { name, text } = file;
        let whole = (!self.lines).then_some((Place(name, None), text.as_str()));
        // Beside line feeds, a lone carriage return is part of a text, and may be part of an attack.
        let end = if text.contains('\n') { '\n' } else { '\r' };
        let lines = self.lines.then(|| (1..).zip(text.split(end))).into_iter().flatten();
        let lines = lines.filter(|(_, line)| !line.trim().is_empty()).map(|(number, line)| {
            (Place(name, Some(number)), line.strip_suffix('\r').unwrap_or(line))
        });
        whole.into_iter().chain(lines)
    }
}

fn print_tables<'a>(findings: impl Iterator<Item = (Place<'a>, Scanned)>) -> io::Result<()> {
    let (mut out, mut texts, mut flagged) = (Stream::new(str::to_owned), 0, 0);
    for (place, scanned) in findings {
        writeln!(out, "{}", view::table(&place.to_string(), &scanned))?;
        texts += 1;
        flagged += u64::from(scanned.is_flagged());
    }
    writeln!(out, "{flagged} of {} flagged", counted(texts, "text"))?;
    out.flush()
}

fn print_json(document: &Document) -> io::Result<()> {
    let mut out = Stream::new(escape::json);
    serde_json::to_writer_pretty(&mut out, document)?;
    writeln!(out)?;
    out.flush()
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
