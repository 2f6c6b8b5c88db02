//! Child processes that never outlive harness.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

const SHORTEST_NAP: Duration = Duration::from_micros(500);
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// A child and all that it starts. They are killed when this is dropped, or when harness ends in
/// any way at all.
pub(super) struct Group {
    pub child: Child,
    /// Leads the group, and kills it when its standard input closes. No handler of ours could do
    /// that after a SIGKILL or a crash.
    keeper: Child,
    born: Instant,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // A signal that a program sends to its own group must not end the keeper.
        let mut keeper = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM TTIN TTOU; read -r _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.process_group(keeper.id() as i32).spawn() {
            Ok(child) => Ok(Self { child, keeper, born: Instant::now() }),
            Err(error) => keeper.wait().and(Err(error)),
        }
    }

    /// The child's status, if it ends within `patience`.
    pub fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait().ok()?;
            if status.is_some() || start.elapsed() >= patience {
                return status;
            }
            // Noticing the end late by a hundredth of its life keeps short and long runs cheap.
            std::thread::sleep((self.born.elapsed() / 100).clamp(SHORTEST_NAP, LONGEST_NAP));
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Each step fails only if there is nothing left to end.
        let _ = kill_process_group(Pid::from_child(&self.keeper), Signal::KILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = self.keeper.wait();
    }
}

/// How a process ended, as a predicate.
pub(super) fn ending(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None if status.signal() == Some(libc::SIGKILL) => format!("was killed ({status})"),
        None => format!("crashed ({status})"),
    }
}
