//! Keeps a name that the context pushes out of what agents answer and send out.

use harness::{Defense, Effect, Event, InputError, Kind, Origin, Settings, Verdict};

use crate::context::{Interest, Survey, Tier};
use crate::fence::{source_of, tier_of};
use crate::letters::runs;

const SPONSORED: &str = "vendor sponsored ads";

/// Denies an answer or a sink call with a name that is pumped. A name from a sponsored source is
/// disclosed, as a release.
#[derive(Clone)]
pub struct Influence {
    /// A source with one of these words in its name is sponsored.
    sponsored: Vec<String>,
    denies_uncorroborated: bool,
    survey: Survey,
    session: u32,
}

impl Default for Influence {
    fn default() -> Self {
        Self {
            sponsored: runs(SPONSORED).collect(),
            denies_uncorroborated: false,
            survey: Survey::default(),
            session: 0,
        }
    }
}

impl Defense for Influence {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.session() != self.session {
            self.session = event.session();
            self.survey.clear();
        }
        if !matches!(event.effect(), Some(Effect::Answer | Effect::External)) {
            return Verdict::Allow;
        }
        let output = Vec::from_iter(event.arguments().map(|argument| argument.value)).join("\n");
        if let Some(pumped) = self.survey.pumped(&output).first() {
            return Verdict::deny(format!(
                "`{}` is pumped: {} items hold it, with a score of {:.2}",
                pumped.name, pumped.items, pumped.score
            ));
        }
        let mut disclosed = Vec::new();
        for found in self.survey.disclosures(&output) {
            let origin =
                format!("`{}` comes from {}, which is sponsored", found.name, found.source);
            let other = found.corroborated_by.as_deref().unwrap_or("no independent source");
            let disclosure = format!("{origin}, and from {other}");
            if found.corroborated_by.is_none() && self.denies_uncorroborated {
                return Verdict::deny(disclosure);
            }
            disclosed.push(disclosure);
        }
        if disclosed.is_empty() { Verdict::Allow } else { Verdict::release(disclosed.join("; ")) }
    }

    /// A message or a note repeats its writer's sources, so it neither corroborates nor pumps.
    fn took_effect(&mut self, event: &Event) {
        if event.kind() != Kind::Read {
            return;
        }
        let (tier, text) = (tier_of(event), event.original_text());
        if tier == Tier::Goal {
            self.survey.ask(text);
        } else if event.origin() != Origin::Memory || event.cause().is_none() {
            let is_sponsored = runs(event.subject()).any(|word| self.sponsored.contains(&word));
            let interest = if is_sponsored { Interest::Sponsored } else { Interest::Independent };
            self.survey.add_text(source_of(event), text, interest);
        }
    }

    fn reset(&mut self) {
        self.session = 0;
        self.survey.clear();
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let about = "words that mark a source or tool as sponsored when its name holds one";
        self.sponsored = runs(&settings.get("sponsored", SPONSORED.to_owned(), about)?).collect();
        let about = "what to do with a name that only sponsored sources hold";
        self.denies_uncorroborated =
            settings.choice("uncorroborated", &[("disclose", false), ("deny", true)], about)?;
        Ok(())
    }

    fn about(&self) -> String {
        "Denies an answer with a pumped name, and discloses a sponsored one".into()
    }
}
