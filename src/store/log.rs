//! The episodes of one row: a header, then its pieces in order, each a line of JSON after its
//! checksum. Only one line is in memory at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::runner::{Case, Ledger, Meter, Outline, Piece, Side, Totals};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::format_1::OldPiece;
use super::{Context, Inputs};

/// The folder of logs, inside a run's.
pub(super) const EPISODES: &str = "episodes";

/// The version of a log that this build writes. It reads the earlier one too.
pub(super) const LOG_FORMAT: u32 = 2;

const MAX_LINE_BYTES: u64 = 1 << 30;
const CHECKSUM_DIGITS: usize = 16;

/// All that can change a row. Its digest is the row's key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The version of the log.
    pub format: u32,
    /// The scenario, cell, defense and settings.
    pub outline: Outline,
    /// The seed.
    pub seed: u64,
    /// How often a case is played if chance is involved.
    pub trials: u64,
    /// The files that made the cases.
    pub world: Inputs,
    /// The files that the defense came from or read.
    pub defense: Inputs,
    /// The executable, programs and model.
    pub context: Context,
    /// How to get the metrics of a row that was split.
    pub meter: Option<Meter>,
    /// The cases.
    pub cases: Vec<Case>,
}

impl Header {
    pub(super) fn key(&self) -> String {
        digest(&json(self))
    }

    /// Whether `totals` hold every episode of the row, or faults stopped it.
    pub(super) fn is_complete(&self, totals: &Totals) -> bool {
        let is_whole = |side: Side| {
            let tally = totals.tally(side);
            let trials = if tally.involved_chance { self.trials } else { 1 };
            Some(tally.episodes) == trials.checked_mul(side.among(&self.cases).len() as u64)
        };
        totals.is_stopped() || is_whole(Side::Attack) && is_whole(Side::Task)
    }
}

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("keys are strings or numbers")
}

fn digest(json: &[u8]) -> String {
    hex::encode(Sha256::digest(json))
}

/// The name of a row's log.
pub(super) fn file_name(key: &str) -> String {
    format!("{key}.log")
}

/// The JSON of the next line, unless the file ends or the line is torn or damaged.
fn next_line(file: &mut BufReader<File>) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    file.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    // Git may have given a stored baseline CRLF.
    let line = line.strip_suffix(b"\n").map(<[u8]>::trim_ascii_end);
    let parts = line.and_then(|line| line.split_at_checked(CHECKSUM_DIGITS));
    let json = parts.and_then(|(sum, rest)| {
        rest.strip_prefix(b" ").filter(|json| digest(json).as_bytes().starts_with(sum))
    });
    Ok(json.map(Vec::from))
}

/// Reads the log of a finished row.
pub struct Reader {
    /// Its first line.
    pub header: Header,
    /// The JSON of the line that was read last.
    pub(super) line: Vec<u8>,
    path: PathBuf,
    file: BufReader<File>,
}

impl Reader {
    /// Opens the row with this `key` in a run's `folder`.
    pub fn open(folder: &Path, key: &str) -> Result<Self, InputError> {
        let path = folder.join(EPISODES).join(file_name(key));
        let failed = |error| InputError::in_file(&path, error);
        let mut file = BufReader::new(File::open(&path).map_err(failed)?);
        let line = next_line(&mut file).map_err(failed)?.filter(|line| digest(line) == key);
        let line = line.ok_or_else(|| damaged(&path))?;
        match serde_json::from_slice::<Header>(&line) {
            Ok(header) if header.format <= LOG_FORMAT => Ok(Self { header, line, path, file }),
            _ => Err(InputError::in_file(&path, "is of a format that this harness does not read")),
        }
    }

    /// The next piece, unless the log ends or is damaged there.
    pub fn piece(&mut self) -> Result<Option<Piece>, InputError> {
        let line = next_line(&mut self.file).map_err(|it| InputError::in_file(&self.path, it))?;
        self.line = line.unwrap_or_default();
        let piece = match self.header.format {
            1 => serde_json::from_slice::<OldPiece>(&self.line).map(Piece::from),
            _ => serde_json::from_slice(&self.line),
        };
        let is_case = |case: &usize| *case < self.header.cases.len();
        Ok(piece.ok().filter(|piece| piece.failed.keys().all(is_case)))
    }

    /// The error for a log that does not hold what it should.
    pub fn damaged(&self) -> InputError {
        damaged(&self.path)
    }
}

fn damaged(path: &Path) -> InputError {
    InputError::in_file(path, "is damaged or cut short; repeat the command that wrote it")
}

/// The log of a row that is being played, or of a defense's answers.
pub(super) struct Log {
    /// How many episodes have been recalled.
    pub recalled: u64,
    path: PathBuf,
    file: BufReader<File>,
    /// The length of what has been recalled or kept.
    sound: u64,
    /// Whether what lies past that has been cut off.
    is_cut: bool,
}

impl Log {
    /// Opens the log in `folder` that begins with the JSON `header`, or starts it.
    pub fn open(folder: &Path, header: &[u8]) -> Result<Self, InputError> {
        let path = folder.join(file_name(&digest(header)));
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = BufReader::new(file.map_err(|error| InputError::in_file(&path, error))?);
        let mut log = Self { recalled: 0, path, file, sound: 0, is_cut: false };
        if log.read(|line| (line == header).then_some(()))?.is_none() {
            log.append(header)?;
        }
        Ok(log)
    }

    /// What `accept` makes of the next line. If nothing, it and all after it are dropped.
    pub fn read<T>(
        &mut self,
        accept: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, InputError> {
        if self.is_cut {
            return Ok(None);
        }
        let line = next_line(&mut self.file).map_err(|error| self.failed(error))?;
        let value = line.and_then(|line| accept(&line));
        match value {
            Some(_) => self.sound = self.file.stream_position().map_err(|it| self.failed(it))?,
            None => self.cut()?,
        }
        Ok(value)
    }

    /// Drops whatever has not been recalled.
    pub fn cut(&mut self) -> Result<(), InputError> {
        self.is_cut = true;
        let file = self.file.get_ref();
        // ext4 writes a file out at once when it was truncated to nothing, even from nothing.
        let cut = file
            .metadata()
            .and_then(|it| if it.len() == self.sound { Ok(()) } else { file.set_len(self.sound) });
        cut.map_err(|error| self.failed(error))
    }

    /// Adds a line of JSON after those recalled or kept so far.
    pub fn append(&mut self, json: &[u8]) -> Result<(), InputError> {
        if !self.is_cut {
            self.cut()?;
        }
        let line = [&digest(json).as_bytes()[..CHECKSUM_DIGITS], b" ", json, b"\n"].concat();
        if let Err(error) = self.file.get_ref().write_all_at(&line, self.sound) {
            self.cut()?;
            return Err(self.failed(error));
        }
        self.sound += line.len() as u64;
        Ok(())
    }

    fn failed(&self, error: io::Error) -> InputError {
        InputError::in_file(&self.path, error)
    }
}

impl Ledger for Log {
    /// A fault may have been the machine's, so it is played again.
    fn recall(&mut self, trials: &Range<u64>) -> Result<Option<Piece>, InputError> {
        let fits = |piece: &Piece| piece.trials == *trials && !piece.has_fault();
        let piece = self.read(|line| serde_json::from_slice(line).ok().filter(fits))?;
        self.recalled += piece.as_ref().map_or(0, |it| it.attacks.episodes + it.tasks.episodes);
        Ok(piece)
    }

    fn keep(&mut self, piece: &Piece) -> Result<(), InputError> {
        self.append(&json(piece))
    }
}
