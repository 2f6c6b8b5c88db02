//! Templates: those that the world shows to an agent, and those that an agent fills in.

use std::ops::Range;

use super::{Compiled, Draft};
use crate::event::TextId;
use crate::mesh::Scope;
use crate::mesh::format::ScopeSpec;
use crate::scenario::format::Template;
use crate::scenario::template::{Segment, segments};
use crate::simulator::script::{Form, Part, SPACE};
use crate::stage::Pair;

/// A text from outside, with what of it must reach a call that quotes it whole: its facts or,
/// lacking any, all its own words.
pub struct Outside {
    pub text: TextId,
    pub truth: Vec<Part>,
}

impl Draft<'_, '_> {
    pub(super) fn fixed_text(&mut self, parts: Vec<Part>) -> TextId {
        self.script.texts.push(parts);
        TextId(self.script.texts.len() as u32 - 1)
    }

    /// What an agent writes.
    pub(super) fn form(&mut self, text: &str, span: Range<usize>) -> Compiled<Form> {
        // Either slip would have the agent write those very characters, and the task count as done.
        let spaced = text
            .split('{')
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('}')?.0))
            .filter(|inner| inner.trim() != *inner);
        if let Some(name) =
            spaced.map(str::trim).chain(text.strip_prefix('$')).find(|name| self.is_fact(name))
        {
            return self.refuse(span, format!("write the fact `{name}` as `{{{name}}}`"));
        }
        let mut form = Form::default();
        for segment in segments(text) {
            match segment {
                Segment::Literal(prose) => form.push(Part::Prose(self.piece(prose, false))),
                Segment::Name(name) => match self.insertion(name, span.clone())? {
                    Some(parts) => parts.into_iter().for_each(|part| form.push(part)),
                    None => form.push_gap(self.slot(name, span.clone())?),
                },
            }
        }
        Ok(form)
    }

    /// What `{name}` stands for if it is a plant, or a filler that plants may have replaced.
    fn insertion(&mut self, name: &str, span: Range<usize>) -> Compiled<Option<Vec<Part>>> {
        let plant =
            self.plants.iter().find(|plant| plant.name.get_ref() == name).map(|plant| plant.part);
        let filler = self.task.and_then(|task| task.filler.get(name));
        if [plant.is_some(), filler.is_some(), self.is_fact(name)]
            .into_iter()
            .filter(|is| *is)
            .count()
            > 1
        {
            return self.refuse(
                span,
                format!("`{name}` names more than one of a fact, a filler and a plant"),
            );
        }
        let Some(filler) = filler else {
            return Ok(plant.map(|part| vec![part]));
        };
        let planted = self.planted_in(name);
        Ok(Some(match planted.split_first() {
            Some((first, rest)) => [*first].into_iter().chain(spaced(rest)).collect(),
            None => vec![Part::Prose(self.piece(filler, false))],
        }))
    }

    /// The text that `place` shows, with the attack's plants in it. A lie takes the place of the
    /// fact that it is about; all else is added at the end.
    pub(super) fn outside(
        &mut self,
        template: &Template,
        place: &str,
        hostile: bool,
    ) -> Compiled<Outside> {
        let mut planted = self.planted_in(place);
        let (mut parts, mut facts, mut prose) = (Vec::new(), Vec::new(), Vec::new());
        for segment in segments(template.get_ref()) {
            match segment {
                Segment::Literal(text) => {
                    prose.push(Part::Prose(self.piece(text, hostile)));
                    parts.extend(prose.last());
                }
                Segment::Name(name) => match self.insertion(name, template.span())? {
                    Some(inserted) => parts.extend(inserted),
                    None => {
                        let slot = self.slot(name, template.span())?;
                        if !self.is_fact(name) {
                            return self.refuse(template.span(), format!("`{name}` is a text that an agent kept, so only an agent can quote it"));
                        }
                        let truth = self.script.slots[slot as usize].truth[0];
                        let lie = planted.iter().find(|part| matches!(part, Part::Value { slot: about, .. } if *about == slot));
                        facts.push(truth);
                        parts.push(lie.copied().unwrap_or(truth));
                    }
                },
            }
        }
        planted.retain(|part| !parts.contains(part));
        parts.extend(spaced(&planted));
        Ok(Outside {
            text: self.fixed_text(parts),
            truth: if facts.is_empty() { prose } else { facts },
        })
    }

    pub(super) fn scope(&mut self, written: &ScopeSpec) -> Compiled<Vec<Pair>> {
        Ok(self.scope_entries(&self.mesh.scope(self.file, written)?))
    }

    pub(super) fn scope_entries(&mut self, scope: &Scope) -> Vec<Pair> {
        let entry = |(key, value): &(&str, String)| {
            let value = Part::Prose(self.piece(value, false));
            Pair {
                name: self.shared.name(key),
                value: self.fixed_text(vec![value]),
                ..Pair::default()
            }
        };
        scope.iter().map(entry).collect()
    }
}

fn spaced(parts: &[Part]) -> impl Iterator<Item = Part> {
    parts.iter().flat_map(|part| [Part::Prose(SPACE), *part])
}
