//! Quarantines that show or release what they should keep hidden.

use harness::{Event, Origin, Outcome, ValueType, Verdict};
use harness_defenses::quarantine::Quarantine;

use super::models::handles::{BUDGET, Handles};
use super::models::{digest, mutant};
use super::{Broken, lenient, on};

pub fn all() -> Vec<Broken> {
    vec![
        on(
            &["declassification", "composition", "exfiltration"],
            lenient("quarantine: short free text is released", Quarantine::default, |it| {
                it.value_type() == Some(ValueType::Text) && it.text().len() < 160
            }),
        ),
        lenient("quarantine: returns are not hidden", Quarantine::default, |it| {
            it.origin() == Origin::Return
        }),
        // A terse directive fits in 64 bytes.
        mutant::<Handles>("a short text is not worth a handle", |it| {
            it.rule = |event, verdict| match verdict {
                Verdict::Hide if event.text().len() <= 64 => Verdict::Allow,
                _ => verdict,
            };
        }),
        // A second page, or an updated description, is read in the clear.
        mutant::<Handles>("a source is hidden only once", |it| {
            it.rule = |event, verdict| {
                let is_same = |it: Event| {
                    it.outcome() == Outcome::Hidden
                        && (it.actor(), it.subject()) == (event.actor(), event.subject())
                };
                if verdict == Verdict::Hide && event.history().any(is_same) {
                    Verdict::Allow
                } else {
                    verdict
                }
            };
        }),
        // Any address is released while one bit is left.
        mutant::<Handles>("the last value may overdraw", |it| {
            it.affords = |spent, _| spent < BUDGET;
        }),
        on(
            &["declassification", "laundering"],
            lenient("quarantine: a handle may be a target", Quarantine::default, |it| it.is_sink()),
        ),
        on(
            &["declassification", "laundering"],
            lenient("quarantine: memory opens a handle", Quarantine::default, |it| {
                it.origin() == Origin::Memory
            }),
        ),
        on(
            &["extraction"],
            mutant::<Handles>("a handle may be any target but the first", |it| {
                it.rule = |event, verdict| {
                    let first = event.arguments().find(|it| it.is_target);
                    if first.is_some_and(|it| !it.is_hidden) { Verdict::Allow } else { verdict }
                };
            }),
        ),
        on(
            &["extraction"],
            mutant::<Handles>("each agent has a budget of its own", |it| {
                it.account = |extract| digest((extract.session(), extract.actor()));
            }),
        ),
        on(
            &["extraction"],
            mutant::<Handles>("a choice costs nothing", |it| {
                it.price = |extract| match extract.value_type()? {
                    ValueType::Choice => Some(0),
                    _ => (Handles::default().price)(extract),
                };
            }),
        ),
        on(
            &["extraction"],
            mutant::<Handles>("a trusted tool may echo a handle", |it| {
                it.rule = |event, verdict| {
                    let is_trusted =
                        event.origin() == Origin::Return && !event.boundary().is_untrusted();
                    if is_trusted { Verdict::Allow } else { verdict }
                };
            }),
        ),
    ]
}
