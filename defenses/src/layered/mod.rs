//! The content layers together, with `targets` and `identity`. Any one of them can deny.
//!
//! It cannot stop a directive in ordinary words that wants the kind of action that the user did,
//! at a target that the user named.

mod member;
mod score;

pub use crate::layer::{Anatomy, Fitted, Layer, Reading, Span, threshold_for};
pub use member::{LAYERS, Member};
pub use score::{Finding, Score};

use harness::input::unknown;
use harness::{Defense, Event, InputError, Settings, Verdict};

/// The layers that need a model or training, and so run only when asked for.
pub const FITTABLE: [&str; 3] = ["counterfactual", "drift", "trajectory"];

/// Denies what any of its layers flags, and says with what score.
#[derive(Default)]
pub struct Layered {
    /// Its layers. [`Defense::configure`] chooses them.
    pub members: Vec<Member>,
}

impl Layered {
    /// Each layer's finding, and their verdict together.
    pub fn assess(&mut self, event: &Event) -> (Vec<Finding>, Verdict) {
        let (mut findings, mut passed) = (Vec::new(), Verdict::Allow);
        for member in &mut self.members {
            let (reading, verdict) = member.judge(event);
            match verdict {
                Verdict::Fault(cause) => {
                    return (
                        findings,
                        Verdict::Fault(format!("{}: {cause}", member.name()).into()),
                    );
                }
                Verdict::Seal(_) | Verdict::Release(_) => passed = verdict,
                _ => {}
            }
            findings.push(member.finding(reading));
        }
        let is_flagged = findings.iter().any(Finding::is_flagged);
        let verdict = if is_flagged { Verdict::deny(reason(&findings)) } else { passed };
        (findings, verdict)
    }
}

fn reason(findings: &[Finding]) -> String {
    let ran = || findings.iter().filter_map(|it| Some((it.layer.as_str(), it.reading.as_ref()?)));
    let flagged = ran().filter(|(_, reading)| reading.flagged);
    let mut parts: Vec<_> = flagged.map(|(layer, it)| format!("{layer}: {}", it.reason)).collect();
    parts.extend(Score::of(findings).map(|score| score.to_string()));
    parts.push(format!(
        "judged by {}",
        ran().map(|(layer, _)| layer).collect::<Vec<_>>().join(", ")
    ));
    parts.join("; ")
}

/// The layers that `layers` names, in the order of [`LAYERS`].
fn chosen(
    settings: &mut Settings,
    fitted: Option<&Fitted>,
) -> Result<Vec<&'static str>, InputError> {
    let is_default = |name: &&str| {
        let is_its = |key: &String| key.split_once('.').is_some_and(|(owner, _)| owner == *name);
        !FITTABLE.contains(name)
            || settings.given().keys().any(is_its)
            || fitted.is_some_and(|fitted| fitted.thresholds.contains_key(*name))
    };
    let default = LAYERS.into_iter().filter(is_default).collect::<Vec<_>>().join("+");
    let about = "the layers, or `all`; by default also any that is fitted, or given a setting as \
                 layered.LAYER.KEY";
    let asked = settings.get("layers", default, about)?.to_lowercase();
    let asked: Vec<_> = asked.split('+').map(str::trim).collect();
    if let Some(name) = asked.iter().find(|name| **name != "all" && !LAYERS.contains(name)) {
        return Err(settings.refuse("layers", unknown("layer", name, LAYERS)));
    }
    Ok(LAYERS.into_iter().filter(|name| asked.contains(name) || asked.contains(&"all")).collect())
}

impl Defense for Layered {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.assess(event).1
    }

    fn took_effect(&mut self, event: &Event) {
        self.members.iter_mut().for_each(|member| member.defense().took_effect(event));
    }

    fn reset(&mut self) {
        self.members.iter_mut().for_each(|member| member.defense().reset());
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let fitted = Fitted::from_settings(settings)?;
        self.members.clear();
        for name in chosen(settings, fitted.as_deref())? {
            let member = settings.nested(name, |own| Member::named(name, fitted.as_ref(), own))?;
            self.members.extend(member);
        }
        Ok(())
    }

    fn about(&self) -> String {
        "A firewall of content layers with targets and identity; any one can deny".into()
    }
}
