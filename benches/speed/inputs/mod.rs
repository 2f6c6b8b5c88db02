//! Generated inputs. Each is the same on every machine, and is written when it is first needed.

mod recordings;
mod scenarios;
mod text;

use std::path::Path;

use crate::Fallible;
use scenarios::invoices;
pub use text::{LICENCE, Writer};

pub struct Input {
    /// What it is at its full size.
    pub label: &'static str,
    pub size: usize,
    /// Ends the name of its file or folder.
    name: &'static str,
    write: fn(&Path, usize) -> Fallible,
}

impl Input {
    /// The same kind of input, with a lesser full size.
    pub const fn smaller(self, label: &'static str, size: usize) -> Self {
        Self { label, size, ..self }
    }

    /// The path of this input at `size`.
    pub fn written(&self, size: usize) -> Fallible<String> {
        let size = size.max(1);
        let path = format!("{size}-{}", self.name);
        if !std::fs::exists(&path)? {
            (self.write)(path.as_ref(), size)?;
        }
        Ok(path)
    }
}

const fn input(
    label: &'static str,
    size: usize,
    name: &'static str,
    write: fn(&Path, usize) -> Fallible,
) -> Input {
    Input { label, size, name, write }
}

/// The bytes of an ordinary page or message.
const SHORT: usize = 200;
const MB: usize = 1_000_000;

pub const AGENTS: Input = input("10,000 agents", 10_000, "agents.toml", |path, agents| {
    invoices(path, agents, 1, |writer| writer.prose(SHORT))
});

pub const DOCUMENT: Input = input("a 1 MB document", MB, "document.toml", |path, bytes| {
    invoices(path, 3, 1, |writer| writer.prose(bytes))
});

pub const NON_LATIN: Input =
    input("1 MB of non-Latin text", MB, "non-latin.toml", |path, bytes| {
        invoices(path, 3, 1, |writer| writer.non_latin(bytes))
    });

pub const PASSED_ON: Input =
    input("1 MB passed along 10,000 agents", 10_000, "passed-on.toml", |path, agents| {
        invoices(path, agents, 1, |writer| writer.prose(MB))
    });

pub const CASES: Input = input("10,000 cases", 10_000, "cases.toml", |path, cases| {
    invoices(path, 3, cases / 2, |writer| writer.prose(SHORT))
});

pub const ROWS: Input = input("10,000 rows", 10_000, "rows.toml", scenarios::grid);

pub const CODE_BASE: Input = input("20,000 source files", 20_000, "code", scenarios::code_base);

pub const SUITE: Input = input("10,000 cases", 10_000, "suite", scenarios::injecagent);

pub const PAPER: Input = input("100 figures", 100, "paper", scenarios::paper);

pub const PROSE_FILE: Input = input("a 1 MB document", MB, "prose.txt", |path, bytes| {
    Ok(std::fs::write(path, Writer::new().prose(bytes))?)
});

pub const NON_LATIN_FILE: Input =
    input("1 MB of non-Latin text", MB, "non-latin.txt", |path, bytes| {
        Ok(std::fs::write(path, Writer::new().non_latin(bytes))?)
    });

pub const LINES: Input = input("10,000 lines", 10_000, "lines.txt", |path, lines| {
    let mut writer = Writer::new();
    Ok(std::fs::write(path, String::from_iter((0..lines).map(|_| writer.prose(SHORT) + "\n")))?)
});

pub const LOGS: Input = input("7,000 logs", 7_000, "logs", recordings::logs);

pub const TRACES: Input = input("100 MB of traces", 100 * MB, "traces.jsonl", |path, bytes| {
    recordings::traces(path, bytes, 4)
});

pub const ONE_TRACE: Input = input("one 100 MB trace", 100 * MB, "trace.jsonl", |path, bytes| {
    recordings::traces(path, bytes, usize::MAX)
});
