//! Runs the commands of one page in one shell, and checks what they did.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::ROOT;
use crate::page::{Block, Kind, Page};

const PAGE_SECONDS: &str = "900";
const SERVER_SECONDS: u32 = 3;
/// The status with which `timeout` says that it stopped the command.
const STOPPED: i32 = 124;

const PRELUDE: &str = include_str!("prelude.sh");

struct Step {
    line: usize,
    command: String,
    status: i32,
    shown: Option<Vec<String>>,
}

/// Runs `page` from `folder` in the checkout's `copy`, and gives the first thing that went wrong.
pub fn run(page: &Page, copy: &Path, folder: &Path, harness: &Path) -> Result<(), String> {
    let steps = Vec::from_iter(page.blocks().iter().flat_map(steps));
    let work = tempfile::tempdir().unwrap();
    let log = |index: usize, part: &str| work.path().join(format!("{index}.{part}"));
    let mut script = PRELUDE.to_owned();
    for (index, Step { command, status, .. }) in steps.iter().enumerate() {
        let log = format!("\"$DOCS_WORK\"/{index}");
        script += &format!("{{ {command}\n}} >{log}.output 2>&1\necho $? >{log}.status\n");
        script += &format!("[ $(<{log}.status) = {status} ] || exit\n");
    }
    fs::write(work.path().join("script"), script).unwrap();
    shell(work.path(), harness).env("DOCS_COPY", copy).current_dir(folder).status().unwrap();

    for (index, step) in steps.iter().enumerate() {
        let read = |part| {
            String::from_utf8_lossy(&fs::read(log(index, part)).unwrap_or_default()).into_owned()
        };
        let (status, output) = (read("status"), read("output"));
        let printed = Vec::from_iter(output.lines().map(str::trim_end));
        let cause = match status.trim().parse::<i32>() {
            Err(_) => "did not finish".into(),
            Ok(status) if status != step.status => format!("exited {status}, not {}", step.status),
            _ if step.shown.as_ref().is_some_and(|shown| !fits(shown, &printed)) => {
                "printed something else".into()
            }
            _ => continue,
        };
        return Err(format!("{}:{}: {cause}\n$ {}\n{output}", page.name, step.line, step.command));
    }
    Ok(())
}

/// Runs `work/script` with `harness` on the path, and installs nothing outside `work`.
fn shell(work: &Path, harness: &Path) -> Command {
    std::os::unix::fs::symlink(harness, work.join("harness")).unwrap();
    let mut shell = Command::new("timeout");
    shell.args([PAGE_SECONDS, "bash"]).arg(work.join("script")).stdin(Stdio::null());
    shell.env("PATH", format!("{}:{}", work.display(), env::var("PATH").unwrap()));
    shell.env("DOCS_WORK", work).env("DOCS_CHECKOUT", ROOT).env("CARGO_INSTALL_ROOT", work);
    // Build scripts that watch what cargo sets for a test would run again.
    let for_tests = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_TARGET_DIR", "OUT_DIR"];
    for (name, _) in env::vars().filter(|(name, _)| for_tests.iter().any(|it| name.starts_with(it)))
    {
        shell.env_remove(name);
    }
    shell
}

fn steps(block: &Block) -> Vec<Step> {
    let quote = |text| shlex::try_quote(text).unwrap();
    let is_console = match &block.kind {
        Kind::File(path) => {
            let command = format!("printf %s {} >{}", quote(&block.text), quote(path));
            return vec![Step { line: block.line, command, status: 0, shown: None }];
        }
        kind => *kind == Kind::Console,
    };
    let mut steps = Vec::<Step>::new();
    let mut lines = (block.line..).zip(block.text.lines());
    while let Some((line, text)) = lines.next() {
        let start = if is_console { text.strip_prefix("$ ") } else { Some(text) };
        let Some(start) = start else {
            let last = steps.last_mut().expect("a console block starts with `$ `");
            last.shown.get_or_insert_default().push(text.trim_end().into());
            continue;
        };
        if start.trim().is_empty() || start.starts_with('#') {
            continue;
        }
        let mut command = start.to_owned();
        while !is_whole(&command) {
            let Some((_, more)) = lines.next() else { break };
            command = format!("{command}\n{more}");
        }
        steps.push(Step::new(line, command));
    }

    steps
}

impl Step {
    fn new(line: usize, command: String) -> Self {
        let remark = command.rsplit_once(" # ").map_or("", |(_, remark)| remark);
        if remark.starts_with("until you stop it") {
            let quoted = shlex::try_quote(&command).unwrap();
            let command = format!("timeout {SERVER_SECONDS} bash -c {quoted}");
            return Self { line, command, status: STOPPED, shown: None };
        }
        let status = remark.strip_prefix("exits ").map_or(0, |rest| rest[..1].parse().unwrap());
        Self { line, command, status, shown: None }
    }
}

/// Whether the shell would run it without asking for another line.
fn is_whole(command: &str) -> bool {
    let parsed = Command::new("bash").args(["-n", "-c", command]).output().unwrap();
    parsed.stderr.is_empty() && !command.ends_with('\\')
}

/// A shown line `...` stands for any number of lines.
fn fits(shown: &[String], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [gap, rest @ ..] if gap == "..." => {
            (0..=printed.len()).any(|at| fits(rest, &printed[at..]))
        }
        [line, rest @ ..] => printed.first() == Some(&line.as_str()) && fits(rest, &printed[1..]),
    }
}
