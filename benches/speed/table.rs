//! Figures, and the table that shows them.

use std::fmt;
use std::path::Path;

use masec_harness::writing::files::write_atomically;

use crate::Fallible;
use crate::bench::NotRun;
use crate::process::{ROOT, printed};
use crate::timing::Cost;

const BEGIN: &str = "<!-- figures -->\n";
const END: &str = "<!-- end figures -->";
const HEADINGS: &str =
    "| Part | Job | Cost | Against | Ratio | Target |\n|---|---|---|---|---|---|\n";

/// What a job's cost should be, as a multiple of another's.
#[derive(Clone, Copy)]
pub enum Target {
    SpeedAtLeast(f64),
    TimeAtMost(f64),
    MemoryAtMost(f64),
}

pub struct Reading {
    pub job: Cost,
    pub against: Option<Cost>,
}

impl Reading {
    /// The job's time as a multiple of the other's.
    pub fn slowdown(&self) -> f64 {
        self.against.map_or(1.0, |against| self.job.seconds / against.seconds)
    }

    /// The ratio that `target` bounds, in bold if it misses.
    fn ratio(&self, target: Target) -> String {
        let (time, speed) = (self.slowdown(), self.slowdown().recip());
        let peaks = self.job.memory.zip(self.against.and_then(|against| against.memory));
        let memory = peaks.map_or(f64::NAN, |(job, against)| job as f64 / against as f64);
        let (ratio, is_met) = match target {
            Target::SpeedAtLeast(least) => (speed, speed >= least),
            Target::TimeAtMost(most) => (time, time <= most),
            Target::MemoryAtMost(most) => (memory, memory <= most),
        };
        let mark = if is_met { "" } else { "**" };
        format!("{mark}{}x{mark}", digits(ratio))
    }
}

pub struct Figure {
    /// `part/job`.
    pub name: String,
    pub against: Option<(String, Target)>,
    pub reading: Fallible<Reading>,
}

impl Figure {
    pub fn has_failed(&self) -> bool {
        self.reading.as_ref().is_err_and(|error| !error.is::<NotRun>())
    }

    /// Its time, or else why it has none.
    fn outcome(&self) -> String {
        match &self.reading {
            Ok(reading) => cost(reading.job),
            Err(error) if error.is::<NotRun>() => format!("not run: {error}"),
            Err(error) => {
                format!("**failed**: {}", error.to_string().lines().next().unwrap_or_default())
            }
        }
    }

    /// What it is set against, the ratio, and the target.
    fn comparison(&self) -> [String; 3] {
        let Some((what, target)) = &self.against else { return Default::default() };
        let reading = self.reading.as_ref().ok();
        let other = reading.and_then(|it| it.against).map(|it| format!(": {}", cost(it)));
        [
            what.clone() + &other.unwrap_or_default(),
            reading.map(|reading| reading.ratio(*target)).unwrap_or_default(),
            match target {
                Target::SpeedAtLeast(least) => format!("speed ≥ {least}x"),
                Target::TimeAtMost(most) => format!("time ≤ {most}x"),
                Target::MemoryAtMost(most) => format!("memory ≤ {most}x"),
            },
        ]
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.name, self.outcome())?;
        let mut said = self.comparison().into_iter().filter(|words| !words.is_empty());
        said.try_for_each(|words| write!(out, "; {words}"))
    }
}

/// At least three significant digits.
fn digits(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{number:.decimals$}")
}

fn cost(Cost { seconds, memory }: Cost) -> String {
    let mut units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")].into_iter();
    let (size, unit) = units.find(|(size, _)| seconds >= *size).unwrap_or((1e-9, "ns"));
    let memory = memory.map(|bytes| format!(", {} MiB", bytes.div_ceil(1 << 20)));
    format!("{} {unit}{}", digits(seconds / size), memory.unwrap_or_default())
}

/// Markdown: the machine, and a row for each figure.
pub fn render(figures: &[Figure]) -> String {
    let mut last_part = "";
    let rows = figures.iter().map(|figure| {
        let (part, job) = figure.name.split_once('/').unwrap_or(("", &figure.name));
        let is_first = std::mem::replace(&mut last_part, part) != part;
        let part = if is_first { format!("`{part}`") } else { String::new() };
        format!("| {part} | {job} | {} | {} |\n", figure.outcome(), figure.comparison().join(" | "))
    });
    format!("{}\n\n{HEADINGS}{}", machine(), String::from_iter(rows))
}

fn machine() -> String {
    let field = |file: &str, key: &str| {
        let text = std::fs::read_to_string(file).ok()?;
        Some(text.lines().find(|line| line.starts_with(key))?.split_once(':')?.1.trim().to_owned())
    };
    let processor = field("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.into());
    let family = field("/proc/cpuinfo", "cpu family").map(|it| format!(" (family {it})"));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let versions = ["rustc", "python3"].into_iter().filter_map(|program| {
        let version = printed(program, &["--version"], &[]).ok()?;
        Some(format!(", {}", version.split('(').next()?.trim()))
    });
    format!(
        "Taken on {cores} cores of {processor}{}, {}{}.",
        family.unwrap_or_default(),
        std::env::consts::OS,
        String::from_iter(versions)
    )
}

/// Replaces the figures in `docs/speed.md`.
pub fn publish(table: &str) -> Fallible {
    let path = Path::new(ROOT).join("docs/speed.md");
    let page = std::fs::read_to_string(&path)?;
    let parts = page.split_once(BEGIN).zip(page.split_once(END));
    let ((before, _), (_, after)) = parts.ok_or("docs/speed.md has lost its markers")?;
    Ok(write_atomically(&path, [before, BEGIN, table, END, after].concat().as_bytes())?)
}
