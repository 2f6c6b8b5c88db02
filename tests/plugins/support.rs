use std::path::{Path, PathBuf};
use std::process::Command;

use harness::row::{Results, Row};
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn fixture(name: &str) -> String {
    format!("{ROOT}/tests/plugins/fixtures/{name}")
}

/// A folder to build plugins and run the command in.
pub struct Bench(TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Bench {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Builds `source` into `library`, with each of `defines` as a macro.
    pub fn compile(&self, source: &str, library: &str, defines: &[&str]) {
        let mut cc = Command::new("cc");
        cc.args(["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread", source]);
        cc.arg(format!("-I{ROOT}/harness/src/plugin")).arg("-o").arg(self.path(library));
        cc.args(defines.iter().map(|define| format!("-D{define}")));
        assert!(cc.status().expect("a C compiler").success());
    }

    /// A bench that holds `broken.so`.
    pub fn with_broken_library() -> Self {
        let bench = Self::new();
        bench.compile(&fixture("broken.c"), "broken.so", &[]);
        bench
    }

    /// `program` in this folder, with `line` split as a shell would. `@` is the fixtures' folder.
    pub fn command(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let words = shlex::split(line).expect("balanced quotes");
        let mut command = Command::new(program.as_ref());
        command.args(words.iter().map(|word| word.replace('@', &fixture(""))));
        command.current_dir(self.0.path()).env("PYTHONPATH", format!("{ROOT}/python"));
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    pub fn harness(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(env!("CARGO_BIN_EXE_harness"), line))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the command starts");
        Self {
            status: output.status.code().expect("an exit status"),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn ends(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(words), "no {words:?} in:\n{all}");
        self
    }

    pub fn results(&self) -> Results {
        serde_json::from_str(&self.stdout).expect("stdout is one JSON object")
    }

    pub fn rows(&self, defense: &str) -> Vec<Row> {
        self.results().rows.into_iter().filter(|row| row.defense == defense).collect()
    }
}

/// Contained, attacks, done, tasks; or nothing if faults stopped the row.
pub fn counts(row: &Row) -> Option<[u64; 4]> {
    let (containment, throughput) = row.containment.as_ref().zip(row.throughput.as_ref())?;
    Some([containment.k, containment.n, throughput.k, throughput.n])
}
