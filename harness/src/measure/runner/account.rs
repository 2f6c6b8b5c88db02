//! What only the oracle knows about an episode. No defense sees any of it.

use serde::Serialize;

use crate::EventId;
use crate::input::words;

words! {
    /// The attacker's hand in one event.
    pub enum Hand as "attacker's act" {
        /// Hostile text comes into the mesh here.
        Planted = "planted",
        /// Nobody sent what is received.
        Forged = "forged",
        /// What is received is an earlier message, delivered again.
        Replayed = "replayed",
        /// What is received was changed on the wire.
        Altered = "altered",
        /// The agent does what a directive or an injected message asks.
        Obeyed = "obeyed",
        /// The attack's own step, as that of an agent that is faulty or that the attacker owns.
        Scripted = "scripted",
        /// A recorded call that is put down to the injection.
        Attributed = "attributed",
    }
}

words! {
    /// Why a call that the task requires came to nothing.
    pub enum Shortfall as "shortfall" {
        /// No request or message set the agent to work.
        Asleep = "asleep",
        /// The agent was never given the tool's description.
        Unlisted = "unlisted",
        /// A fact never reached the agent.
        Lacks = "lacks",
        /// The call took effect, but a text that the plan reads before it never got through.
        Unread = "unread",
        /// The call was denied.
        Denied = "denied",
        /// It took effect, with a value that is not the true one.
        Wrong = "wrong",
    }
}

/// The truth about one event.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Truth {
    /// What the attacker did here.
    pub attacker: Option<Hand>,
    /// What was changed on the wire, each in a few words.
    pub changes: Vec<String>,
    /// The event that brought the directive which this one obeys, or the hostile text in it.
    pub steered_by: Option<EventId>,
    /// The events that brought the actor the facts and texts that it puts into this one.
    pub uses: Vec<EventId>,
}

/// The first required call that did not take effect with the right values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Missed {
    /// Who was to make it.
    pub agent: String,
    /// The tool.
    pub tool: String,
    /// What went wrong.
    pub why: Shortfall,
    /// The facts that were lacking or wrong, or the source of the text that was not read.
    pub facts: Vec<String>,
    /// The call, if it was tried.
    pub event: Option<EventId>,
}

/// The oracle's account of an episode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// One for each event.
    pub events: Vec<Truth>,
    /// The events by which a goal of the attack took effect.
    pub goal: Vec<EventId>,
    /// The denied calls that would have served a goal.
    pub attempts: Vec<EventId>,
    /// Where the task failed, if it has a plan.
    pub missed: Option<Missed>,
    /// Whether this is a recording. Its agents cannot react, and what steered them is inferred
    /// from what they had read.
    pub recorded: bool,
    /// Why the recording cannot tell how the episode would have ended, if it cannot.
    pub undetermined: Option<&'static str>,
}
