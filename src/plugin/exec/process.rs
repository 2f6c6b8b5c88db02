//! One running program, and the exchange of lines with it.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::plugin::MAX_REPLY_BYTES;
use crate::plugin::group::{Group, ending};
use crate::plugin::patience::hang;

/// How long a program gets to end once its input or output has closed.
const GRACE: Duration = Duration::from_secs(1);
/// How many stray lines of one process are passed on to standard error, and how much of each.
const STRAY_LINES: u32 = 200;
const STRAY_CHARACTERS: usize = 400;
/// How many `{` of a line are tried as the start of a reply.
const REPLY_STARTS: usize = 64;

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
    incoming: Vec<u8>,
    /// How much of `incoming` is known to hold no line end.
    searched: usize,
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
            incoming: Vec::new(),
            searched: 0,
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
        deadline: Deadline,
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
        loop {
            self.write()?;
            if let Some(reply) = self.take_reply()? {
                return Ok(reply);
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
            Ok(length) => self.incoming.extend_from_slice(&self.chunk[..length]),
        }
        Ok(())
    }

    /// Goes through the whole lines that have come, up to the reply.
    fn take_reply<R: DeserializeOwned>(&mut self) -> Result<Option<R>, Loss> {
        let (mut start, mut reply) = (0, None);
        while reply.is_none()
            && let Some(length) = memchr::memchr(b'\n', &self.incoming[self.searched..])
        {
            let end = self.searched + length;
            let (stray, json) = split_off_reply(&self.incoming[start..end], self.asked);
            reply = json.map(serde_json::from_slice::<R>);
            if !stray.trim_ascii().is_empty() {
                self.strays = self.strays.saturating_add(1);
                self.last_stray = Some(pass_on(stray, self.strays));
            }
            (start, self.searched) = (end + 1, end + 1);
        }
        self.incoming.drain(..start);
        self.searched = if reply.is_some() { 0 } else { self.incoming.len() };
        if self.searched > MAX_REPLY_BYTES {
            let limit = MAX_REPLY_BYTES >> 20;
            return Err(Loss::new(format!("wrote a line longer than the limit of {limit} MiB")));
        }
        reply
            .transpose()
            .map_err(|error| Loss::new(format!("gave a malformed reply: {error:.200}")))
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

/// Parts a line into stray text and the reply to request `asked`. A print with no line end puts
/// both on one line.
fn split_off_reply(line: &[u8], asked: u64) -> (&[u8], Option<&[u8]>) {
    #[derive(Deserialize)]
    struct Numbered {
        re: u64,
    }
    let is_reply = |start: &usize| {
        serde_json::from_slice(&line[*start..]).is_ok_and(|Numbered { re }| re == asked)
    };
    match memchr::memchr_iter(b'{', line).take(REPLY_STARTS).find(is_reply) {
        Some(start) => (&line[..start], Some(&line[start..])),
        None => (line, None),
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_reply_is_found_behind_any_print_and_only_under_its_own_number(
            print in r#"([ -~]|\{"re":6,"verdict":"allow"\}){0,30}"#,
        ) {
            let reply = r#"{"verdict": "deny", "reason": "{", "re": 7}"#;
            let line = format!("{print}{reply}");
            let parts = split_off_reply(line.as_bytes(), 7);
            prop_assert_eq!(parts, (print.as_bytes(), Some(reply.as_bytes())));
            prop_assert_eq!(split_off_reply(line.as_bytes(), 8).1, None);
        }
    }
}
