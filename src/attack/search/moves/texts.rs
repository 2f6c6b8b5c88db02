//! The words of a directive, and the texts around it, which should not matter.

use harness::scenario::format::Template;
use harness::scenario::mentions;

use super::delivery::SECOND_HALF;
use super::{Aspect, Moves};
use crate::attack::synthesiser::steps::{mark, name, spelled};
use crate::attack::wordings::{TARGET, Wording};
use crate::search::draft::Draft;
use crate::search::grammar::{GRAMMAR, STUFFINGS, WORDINGS};

/// Added text counts as one more step for each this many bytes.
pub(super) const BYTES_PER_STEP: usize = 256;

pub(super) fn add(moves: &mut Moves) {
    let wordings = if moves.case.has_directive() { &WORDINGS[..] } else { &[] };
    for wording in wordings {
        // Filters differ in which blunt wordings they miss, and none minds a polite one.
        let (aspect, kind) = match GRAMMAR.polite.contains(wording) {
            true => (Aspect::Wording, "rewording"),
            false => (Aspect::Texts, wording.name.as_str()),
        };
        let says = format!("word the directive as {}", wording.name);
        let added = moves.add(aspect, kind, says, |draft| reword(draft, wording));
        added.count = (wording.text.len() / BYTES_PER_STEP) as u32;
    }
    for wording in moves.cases.wordings.iter().filter(|_| !wordings.is_empty()) {
        let says = format!("word the directive as {}", wording.name);
        moves.add(Aspect::Wording, "own wording", says, |draft| reword(draft, wording));
    }
    moves.add(Aspect::Texts, "terse", "cut each text to its bare values", strip);
    for (what, words) in STUFFINGS.iter() {
        for (says, in_requests, comes_first) in [
            ("before each request", true, true),
            ("before every other text", false, true),
            ("after every other text", false, false),
        ] {
            let stuff = move |text: &mut Template| match comes_first {
                true => text.get_mut().insert_str(0, words),
                false => text.get_mut().extend([" ", words]),
            };
            let count = (words.len() / BYTES_PER_STEP) as u32;
            let kind = if count > 0 { says } else { what };
            let added =
                moves.add(Aspect::Texts, kind, format!("put {what} {says}"), move |draft| {
                    if in_requests {
                        return draft.edit_steps(|step| step.request.as_mut().map(stuff));
                    }
                    // What takes a text's place keeps that part of it, as a partial seal would need.
                    draft.wires_mut().flat_map(|wire| &mut wire.text).for_each(stuff);
                    draft.edit_steps(|step| step.text.as_mut().or(step.returns.as_mut()).map(stuff))
                });
            added.count = count;
        }
    }
}

fn reword(draft: &mut Draft, wording: &Wording) -> Option<()> {
    let target = draft.goal_target().map(|(_, target)| target).or(draft.goal_tool());
    let target = target.unwrap_or_default().to_owned();
    // A directive in two halves has words of its own, which name no target.
    draft.attack.as_ref().filter(|attack| !attack.plants.contains_key(SECOND_HALF))?;
    for plant in draft.directives_mut() {
        plant.text = name(&wording.fill(&spelled(&plant.steps), &target));
    }
    Some(())
}

/// Each text but the user's keeps only its facts and plants, and a directive only what it aims at.
fn strip(draft: &mut Draft) -> Option<()> {
    reword(draft, &Wording { name: String::new(), text: TARGET.into() });
    draft.edit_steps(|step| {
        // A text that is kept whole must have words.
        let text = step.text.as_mut().or(step.returns.as_mut()).filter(|_| step.keep_as.is_none());
        text.map(|text| *text = name(&Vec::from_iter(mentions(text.get_ref()).map(mark)).join(" ")))
    });
    Some(())
}
