//! The link to a program: one of its processes, borrowed for the life of an instance.

use std::collections::BTreeMap;
use std::sync::Arc;

use harness::{Event, Verdict};

use super::message::{Answer, Configured, Question, SetUp};
use super::process::{Deadline, Loss, Process};
use super::{Link, Program};
use crate::plugin::START_TIMEOUTS;

/// The most random numbers that one request may ask for.
const MAX_DRAW: usize = 4096;

pub struct Pipe {
    program: Arc<Program>,
    /// The process, or why there is none.
    process: Result<Process, String>,
    /// The program's count of restarts when the process was borrowed.
    restarts: u64,
}

impl Pipe {
    pub fn new(program: Arc<Program>) -> Self {
        Self { program, process: Err("was not configured".into()), restarts: 0 }
    }

    fn lose(&mut self, loss: Loss) -> String {
        let cause = self.program.count(loss);
        self.process = Err(cause.clone());
        cause
    }
}

impl Link for Pipe {
    fn configure(&mut self, given: &BTreeMap<String, String>) -> Option<Configured> {
        self.restarts = self.program.pool().restarts;
        self.process = self.program.borrow();
        let deadline = Deadline::after(self.program.timeout * START_TIMEOUTS);
        let configured = self.process.as_mut().ok()?.ask(&SetUp::Configure(given), deadline);
        configured.map_err(|loss| self.lose(loss)).ok()
    }

    fn ask(&mut self, question: &Question, event: &Event) -> Result<Verdict, String> {
        let process = self.process.as_mut().map_err(|cause| cause.clone())?;
        converse(process, question, event, Deadline::after(self.program.timeout))
            .map_err(|loss| self.lose(loss))?
            .verdict()
    }
}

/// Asks, and serves the program's draws until it answers.
fn converse(
    process: &mut Process,
    question: &Question,
    event: &Event,
    deadline: Deadline,
) -> Result<Answer, Loss> {
    let mut answer: Answer = process.ask(question, deadline)?;
    while let Some(count) = answer.draw {
        if count > MAX_DRAW {
            return Err(Loss::new(format!("drew more than {MAX_DRAW} random numbers at once")));
        }
        let random: Vec<_> = (0..count).map(|_| format!("{:016x}", event.random())).collect();
        answer = process.follow_up(&serde_json::json!({ "random": random }), deadline)?;
    }
    Ok(answer)
}

impl Drop for Pipe {
    fn drop(&mut self) {
        if let Ok(process) = std::mem::replace(&mut self.process, Err(String::new())) {
            self.program.give_back(process, self.restarts);
        }
    }
}
