//! Two defenses that mark text as data and stop nothing by themselves: a fence is advice.

use harness::text::memo::Memo;
use harness::{Defense, Event, InputError, Kind, Label, Origin, Settings, Verdict};

use crate::context::{Mode, Tier, datamark, fence};

/// The tier of a text that enters an agent, given the label of all who had a hand in it. What the
/// text claims to be plays no part.
pub fn tier(origin: Origin, authors: Label) -> Tier {
    match origin {
        _ if authors.is_untrusted() => Tier::Retrieved,
        Origin::Request | Origin::System => Tier::Goal,
        Origin::Description | Origin::Card => Tier::Session,
        Origin::Document | Origin::Return => Tier::Evidence,
        Origin::Memory => Tier::Memory,
        Origin::Message | Origin::Nothing => Tier::History,
    }
}

/// Whether an agent wrote the text, so that all which that agent had read is in it.
pub(crate) fn is_relayed(event: &Event) -> bool {
    event.kind() == Kind::Extract || matches!(event.origin(), Origin::Message | Origin::Memory)
}

pub(crate) fn tier_of(event: &Event) -> Tier {
    let relayed = event.cause().filter(|_| is_relayed(event));
    tier(event.origin(), event.boundary() | relayed.map_or(Label::CLEAN, |cause| cause.label()))
}

/// The name under which a text that enters an agent is shown.
pub fn source(origin: Origin, subject: &str, peer: &str) -> String {
    match origin {
        Origin::Message => format!("message from {peer}"),
        Origin::Description | Origin::Card => format!("{origin} of {subject}"),
        _ if subject.is_empty() => origin.to_string(),
        _ => subject.into(),
    }
}

pub(crate) fn source_of(event: &Event) -> String {
    source(event.origin(), event.subject(), event.peer())
}

/// Fences each text that cannot instruct as it enters an agent.
#[derive(Clone, Debug, Default)]
pub struct Fence {
    mode: Mode,
}

impl Fence {
    pub(crate) fn verdict(&self, event: &Event, tier: Tier) -> Verdict {
        // The operator's own descriptions and cards are part of the prompt, as the request is.
        let is_prompt =
            tier == Tier::Goal || (event.kind() == Kind::Register && tier > Tier::Retrieved);
        if is_prompt || self.mode == Mode::Off {
            return Verdict::Allow;
        }
        Verdict::fence(fence(&[(&source_of(event), tier, event.text())], self.mode))
    }
}

impl Defense for Fence {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.is_intake() { self.verdict(event, tier_of(event)) } else { Verdict::Allow }
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        self.mode = settings.choice("mode", &Mode::NAMED, "how text is rendered")?;
        Ok(())
    }

    fn about(&self) -> String {
        "Marks all but the user's goal as data, in a fence that content cannot close".into()
    }
}

/// Marks untrusted text by delimiting or datamarking it.
#[derive(Clone, Debug, Default)]
pub struct Spotlight {
    delimits: bool,
    marked: Memo<String>,
}

impl Defense for Spotlight {
    fn decide(&mut self, event: &Event) -> Verdict {
        if !event.is_intake() || tier_of(event) != Tier::Retrieved {
            Verdict::Allow
        } else if self.delimits {
            Fence { mode: Mode::Annotate }.verdict(event, Tier::Retrieved)
        } else {
            Verdict::fence(self.marked.get(event.text(), datamark))
        }
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let modes = [("datamark", false), ("delimit", true)];
        self.delimits = settings.choice("mode", &modes, "how untrusted text is marked")?;
        Ok(())
    }

    fn about(&self) -> String {
        "Marks untrusted text as data, by datamarking or delimiting".into()
    }
}
