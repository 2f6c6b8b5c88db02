//! `harness rerun`

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use harness::InputError;
use harness::row::{FORMAT, Results, SCORING};

use super::{Status, warn};
use crate::report::{self, Format};
use crate::store::compare::place;
use crate::store::{RESULTS, changed_inputs, lasting, mentions, read_versioned};

/// Options that run code, send requests or write files.
const POWERFUL: [&str; 4] = ["--plugin", "--exec", "--endpoint", "--cache"];

#[derive(clap::Args)]
pub struct Rerun {
    /// A result file, or the --out folder that holds one
    #[arg(value_name = "FILE|DIR")]
    stored: PathBuf,
    /// Allow the stored command to load plugins, start programs and ask a model
    #[arg(long)]
    trust: bool,
    /// Keep the new run in this folder, which must not exist yet
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Rerun {
    pub fn main(&self) -> Result<Status, InputError> {
        let path =
            if self.stored.is_dir() { self.stored.join(RESULTS) } else { self.stored.clone() };
        let stored: Results = read_versioned(&path, FORMAT)?;
        let command = lasting(&stored.manifest.command);
        self.check(&command).map_err(|cause| InputError::in_file(&path, cause))?;

        if stored.manifest.scoring != SCORING {
            let cause = format!(
                "cannot be repeated: it was scored under version {} of the rules, and this harness \
                 has version {SCORING}. Run `{}` for today's numbers",
                stored.manifest.scoring,
                crate::writing::escape::command(&command)
            );
            return Err(InputError::in_file(&path, cause));
        }

        let listed = start(&command, &["--manifest-only".as_ref()], Stdio::piped())?;
        let now: Results = serde_json::from_slice(&listed).map_err(InputError::new)?;
        let mut changes = changed_inputs(&stored.manifest.inputs, &now.manifest.inputs);
        if stored.manifest.version != now.manifest.version {
            let (then, now) = (&stored.manifest.version, &now.manifest.version);
            changes.push(format!("harness {then} made it, and this is {now}"));
        }
        if !changes.is_empty() {
            let cause = format!("cannot be repeated: {}", changes.join("; "));
            return Err(InputError::in_file(&path, cause));
        }

        let scratch = tempfile::tempdir().map_err(InputError::new)?;
        let out = self.out.as_deref().unwrap_or(scratch.path());
        start(&command, &["--out".as_ref(), out.as_os_str()], Stdio::inherit())?;
        let mut again: Results = read_versioned(&out.join(RESULTS), FORMAT)?;
        again.manifest.command.clone_from(&stored.manifest.command);
        Ok(judge(&path, &stored, &again))
    }

    fn check(&self, command: &[String]) -> Result<(), String> {
        if !command
            .get(1)
            .is_some_and(|word| ["run", "replay", "bench", "audit"].contains(&&**word))
        {
            return Err("its manifest holds no `audit`, `bench`, `run` or `replay` command".into());
        }
        let has_address = command.iter().any(|word| word.contains("://"));
        if !self.trust && (has_address || mentions(command, &POWERFUL)) {
            return Err(format!(
                "`{}` runs code or reaches a server; add --trust if you would type it yourself",
                command.join(" ")
            ));
        }
        match self.out.as_ref().filter(|out| out.exists()) {
            Some(out) => Err(format!("{} exists; a rerun must reuse nothing", out.display())),
            None => Ok(()),
        }
    }
}

/// Runs `command` with `more` options in a process of its own, as a plugin needs.
fn start(command: &[String], more: &[&OsStr], stdout: Stdio) -> Result<Vec<u8>, InputError> {
    let mut child = crate::program::again().map_err(InputError::new)?;
    child.arg(&command[1]).args(more).args(&command[2..]).stdout(stdout).stderr(Stdio::inherit());
    let output = child.output().map_err(InputError::new)?;
    let with_rows = [Status::Done, Status::Failure, Status::Fault].map(|it| Some(it as i32));
    match with_rows.contains(&output.status.code()) {
        true => Ok(output.stdout),
        false => Err(InputError::new(format!("`{}` could not be repeated", command.join(" ")))),
    }
}

fn judge(path: &Path, stored: &Results, again: &Results) -> Status {
    if report::render(stored, Format::Json) == report::render(again, Format::Json) {
        warn(&format!("{} is reproduced", path.display()));
        return Status::Done;
    }
    for (then, _) in stored.rows.iter().zip(&again.rows).filter(|(then, now)| then != now) {
        warn(&format!("differs: `{}` on {}", then.defense, place(then)));
    }
    warn(&format!(
        "{} is not reproduced, though its inputs are unchanged: the file was edited, another \
         build of harness made it, or a defense or model does not repeat itself",
        path.display()
    ));
    Status::Failure
}
