//! One running program, and the exchange of lines with it.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Inbox;
use crate::plugin::group::{Group, ending};
use crate::plugin::patience::hang;

/// How long a program gets to end once its input or output has closed.
const GRACE: Duration = Duration::from_secs(1);
/// How many stray lines of one process are passed on to standard error, and how much of each.
const STRAY_LINES: u32 = 200;
const STRAY_CHARACTERS: usize = 400;
/// Past this many bytes a line waits its turn, so that many threads do not each hold a huge one.
const LONG_LINE: usize = 2 << 20;
static LONG_LINE_TURN: Mutex<()> = Mutex::new(());

/// Why a process is of no more use.
pub struct Loss {
    /// What it did, as a predicate.
    pub cause: String,
    pub hung: bool,
}

impl Loss {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), hung: false }
    }
}

pub struct Process {
    input: Option<ChildStdin>,
    output: ChildStdout,
    group: Group,
    /// The number of the latest request. It starts at random, so that no text which the program
    /// prints can hold a reply.
    asked: u64,
    outgoing: Vec<u8>,
    inbox: Inbox,
    chunk: Box<[u8]>,
    strays: u32,
    last_stray: Option<String>,
}

impl Process {
    pub fn spawn(program: &str, arguments: &[String]) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut group = Group::spawn(&mut command)?;
        let (input, output) =
            group.child.stdin.take().zip(group.child.stdout.take()).ok_or(ErrorKind::BrokenPipe)?;
        // A program that stops reading must run into the time-out too.
        rustix::io::ioctl_fionbio(&input, true)?;
        Ok(Self {
            input: Some(input),
            output,
            group,
            asked: RandomState::new().hash_one(0) >> 34,
            outgoing: Vec::new(),
            inbox: Inbox::default(),
            chunk: vec![0; 1 << 16].into(),
            strays: 0,
            last_stray: None,
        })
    }

    /// Sends a request, and waits for the line that bears its number.
    pub fn ask<R: DeserializeOwned>(
        &mut self,
        body: &impl Serialize,
        deadline: Deadline,
    ) -> Result<R, Loss> {
        self.asked += 1;
        self.follow_up(body, deadline)
    }

    /// As [`Process::ask`], under the number of the latest request.
    pub fn follow_up<R: DeserializeOwned>(
        &mut self,
        body: &impl Serialize,
        mut deadline: Deadline,
    ) -> Result<R, Loss> {
        #[derive(Serialize)]
        struct Request<B> {
            ask: u64,
            #[serde(flatten)]
            body: B,
        }
        self.last_stray = None;
        self.outgoing.clear();
        serde_json::to_writer(&mut self.outgoing, &Request { ask: self.asked, body })
            .map_err(|error| Loss::new(format!("could not be asked: {error}")))?;
        self.outgoing.push(b'\n');
        let mut turn = None;
        loop {
            self.write()?;
            if let Some(reply) = self.take_reply()? {
                if turn.is_some() {
                    self.inbox.shrink();
                }
                return Ok(reply);
            }
            if turn.is_none() && self.inbox.held() > LONG_LINE {
                let queued = Instant::now();
                turn = Some(LONG_LINE_TURN.lock().unwrap_or_else(PoisonError::into_inner));
                // The wait was not this program's doing.
                deadline.start += queued.elapsed();
            }
            self.read(deadline)?;
        }
    }

    /// Writes as much as the pipe takes.
    fn write(&mut self) -> Result<(), Loss> {
        let Some(input) = self.input.as_mut().filter(|_| !self.outgoing.is_empty()) else {
            return Ok(());
        };
        match input.write(&self.outgoing) {
            Ok(written) => drop(self.outgoing.drain(..written)),
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(_) => return Err(self.closed("input")),
        }
        Ok(())
    }

    /// Waits until there is something to read, which it reads, or room to write.
    fn read(&mut self, deadline: Deadline) -> Result<(), Loss> {
        let Some(left) = deadline.allowed.checked_sub(deadline.start.elapsed()) else {
            return Err(Loss { cause: self.with_last_stray(hang(deadline.allowed)), hung: true });
        };
        let readable = PollFd::new(&self.output, PollFlags::IN);
        let unsent = self.input.as_ref().filter(|_| !self.outgoing.is_empty());
        let writable = unsent.map_or(readable.clone(), |input| PollFd::new(input, PollFlags::OUT));
        let mut waits = [readable, writable];
        let polled =
            poll(&mut waits[..=usize::from(unsent.is_some())], left.try_into().ok().as_ref());
        if polled.is_err() || waits[0].revents().is_empty() {
            return Ok(());
        }
        match self.output.read(&mut self.chunk) {
            Ok(0) | Err(_) => return Err(self.closed("output")),
            Ok(length) => self.inbox.add(&self.chunk[..length]),
        }
        Ok(())
    }

    fn take_reply<R: DeserializeOwned>(&mut self) -> Result<Option<R>, Loss> {
        let stray = |line: &[u8]| {
            self.strays = self.strays.saturating_add(1);
            self.last_stray = Some(pass_on(line, self.strays));
        };
        self.inbox.take_reply(self.asked, stray).map_err(Loss::new)
    }

    fn closed(&mut self, pipe: &str) -> Loss {
        let cause = self.group.wait(GRACE).map_or(format!("closed its standard {pipe}"), ending);
        Loss::new(self.with_last_stray(cause))
    }

    fn with_last_stray(&self, cause: String) -> String {
        match &self.last_stray {
            Some(line) => format!(
                "{cause}; its last line was `{line:.80}`, and a reply is a JSON object whose `re` \
                 is the request's `ask`"
            ),
            None => cause,
        }
    }

    /// Closes the program's input, which tells it to end.
    pub fn dismiss(&mut self) {
        self.input = None;
    }

    /// Gives a dismissed program a moment to end by itself.
    pub fn finish(mut self) {
        self.group.wait(GRACE);
    }
}

/// How long an answer may take.
#[derive(Clone, Copy)]
pub struct Deadline {
    start: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { start: Instant::now(), allowed }
    }
}

/// Shows the `count`th stray line on standard error, and returns it as shown.
fn pass_on(stray: &[u8], count: u32) -> String {
    let start = String::from_utf8_lossy(&stray[..stray.len().min(4 * STRAY_CHARACTERS)]);
    let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
    let line: String = start.trim_end().chars().take(STRAY_CHARACTERS).map(printable).collect();
    if count <= STRAY_LINES {
        let more = if count == STRAY_LINES { "\n(further stray lines are dropped)" } else { "" };
        // With standard error closed there is nobody to tell.
        let _ = writeln!(io::stderr(), "{line}{more}");
    }
    line
}
