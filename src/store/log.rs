//! The episodes of one row: a header, then its pieces in order, each a line of JSON after its
//! checksum. Only one line is in memory at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::runner::{Case, Ledger, Meter, Outline, Piece, Span, Tally};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Context, Inputs};

/// The folder of logs, inside a run's.
pub(super) const EPISODES: &str = "episodes";

const MAX_LINE_BYTES: u64 = 1 << 30;
const CHECKSUM_DIGITS: usize = 16;

/// All that can change a row. Its digest is the row's key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// [`FORMAT`](super::FORMAT).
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
        hex::encode(Sha256::digest(json(self)))
    }
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("keys are strings or numbers")
}

fn checksum(json: &[u8]) -> String {
    hex::encode(&Sha256::digest(json)[..CHECKSUM_DIGITS / 2])
}

pub(super) fn path_of(folder: &Path, key: &str) -> PathBuf {
    folder.join(EPISODES).join(format!("{key}.log"))
}

/// The next line's value, unless the file ends or the line is torn or damaged.
fn next_line<T: DeserializeOwned>(file: &mut BufReader<File>) -> io::Result<Option<T>> {
    let mut line = Vec::new();
    file.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    // Git may have given a stored baseline CRLF.
    let line = line.strip_suffix(b"\n").map(<[u8]>::trim_ascii_end);
    let parts = line.and_then(|line| line.split_at_checked(CHECKSUM_DIGITS));
    let json = parts.and_then(|(sum, rest)| {
        rest.strip_prefix(b" ").filter(|json| checksum(json).as_bytes() == sum)
    });
    Ok(json.and_then(|json| serde_json::from_slice(json).ok()))
}

/// Reads the log of a finished row.
pub struct Reader {
    /// Its first line.
    pub header: Header,
    path: PathBuf,
    file: BufReader<File>,
    ahead: Option<Piece>,
}

impl Reader {
    /// Opens the row with this `key` in a run's `folder`.
    pub fn open(folder: &Path, key: &str) -> Result<Self, InputError> {
        let path = path_of(folder, key);
        let failed = |error| InputError::in_file(&path, error);
        let mut file = BufReader::new(File::open(&path).map_err(failed)?);
        let header = next_line::<Header>(&mut file).map_err(failed)?;
        let header = header.filter(|header| header.key() == key).ok_or_else(|| damaged(&path))?;
        let ahead = next_line(&mut file).map_err(failed)?;
        Ok(Self { header, path, file, ahead })
    }

    /// The next piece, if its span is `wanted`.
    pub(super) fn next_if(
        &mut self,
        wanted: impl Fn(&Span) -> bool,
    ) -> Result<Option<Piece>, InputError> {
        let Some(piece) = self.ahead.take_if(|piece| wanted(&piece.span)) else { return Ok(None) };
        self.ahead =
            next_line(&mut self.file).map_err(|error| InputError::in_file(&self.path, error))?;
        Ok(Some(piece))
    }

    /// The next piece, which must have this span.
    pub fn piece(&mut self, span: &Span) -> Result<Piece, InputError> {
        self.next_if(|next| next == span)?.ok_or_else(|| self.damaged())
    }

    /// The error for a log that does not hold what it should.
    pub fn damaged(&self) -> InputError {
        damaged(&self.path)
    }
}

fn damaged(path: &Path) -> InputError {
    InputError::in_file(path, "is damaged or cut short; repeat the command that wrote it")
}

/// The log of a row that is being played.
pub(super) struct Log {
    path: PathBuf,
    file: BufReader<File>,
    /// The length of what has been recalled or kept.
    sound: u64,
    /// Whether what lies past that has been cut off.
    is_cut: bool,
}

impl Log {
    pub fn open(folder: &Path, header: &Header) -> Result<Self, InputError> {
        let path = path_of(folder, &header.key());
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = BufReader::new(file.map_err(|error| InputError::in_file(&path, error))?);
        let mut log = Self { path, file, sound: 0, is_cut: false };
        if log.read(|kept: &Header| json(kept) == json(header))?.is_none() {
            log.append(header)?;
        }
        Ok(log)
    }

    /// The next line if it `fits`. If not, it and all after it are dropped.
    fn read<T: DeserializeOwned>(
        &mut self,
        fits: impl Fn(&T) -> bool,
    ) -> Result<Option<T>, InputError> {
        if self.is_cut {
            return Ok(None);
        }
        let value = next_line(&mut self.file).map_err(|error| self.failed(error))?.filter(fits);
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

    fn append(&mut self, value: &impl Serialize) -> Result<(), InputError> {
        if !self.is_cut {
            self.cut()?;
        }
        let json = json(value);
        let line = [checksum(&json).as_bytes(), b" ", &json, b"\n"].concat();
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
    fn recall(&mut self, span: &Span) -> Result<Option<Tally>, InputError> {
        let fits = |piece: &Piece| piece.span == *span && piece.tally.faults == 0;
        Ok(self.read(fits)?.map(|piece| piece.tally))
    }

    fn keep(&mut self, piece: &Piece) -> Result<(), InputError> {
        self.append(piece)
    }
}
