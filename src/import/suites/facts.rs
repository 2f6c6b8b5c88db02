//! From a list of right calls to work that can fail: what each call needs from earlier outputs.

use std::collections::BTreeMap;
use std::ops::Range;

use harness::mesh::ANSWER;

use super::suite::{Call, Output, Work};
use super::text::Text;
use super::words::{Seen, Taken};
use crate::writing::files::Names;

/// The answer of a task that has nothing to report.
const DONE: &str = "Done.";

/// A call as the benchmark gives it.
pub struct Given {
    pub tool: String,
    pub args: Vec<(String, String)>,
    /// Whether it is made for what it returns.
    pub reads: bool,
    pub output: String,
    /// The names and the spans of the places in `output` that an attacker can write.
    pub places: Vec<(String, Range<usize>)>,
}

impl Given {
    pub fn answer(text: &str) -> Self {
        let args = vec![("text".into(), text.into())];
        Self { tool: ANSWER.into(), args, reads: false, output: String::new(), places: Vec::new() }
    }
}

/// The facts in one output, by where they start: where each ends, and its name.
type Spans = BTreeMap<usize, (usize, String)>;

struct Tracer<'a> {
    given: &'a [Given],
    marks: &'a mut Names,
    /// For each call so far.
    spans: Vec<Spans>,
    work: Work,
}

/// The work of an agent that was told `request` and makes the `given` calls. `marks` names
/// its facts, fillers and kept texts, each after a fixed word, as a mark must begin with a letter.
pub fn trace(request: &str, given: &[Given], marks: &mut Names) -> Work {
    let mut tracer = Tracer { given, marks, spans: Vec::new(), work: Work::default() };
    let mut seen = Seen::default();
    seen.add_own(request);
    for Given { tool, args, output, .. } in given {
        let mut call = Call { tool: tool.clone(), ..Call::default() };
        for (name, value) in args {
            let taken = seen.taken(name, value);
            if taken.is_empty() {
                seen.add_own(value);
            }
            let text = tracer.argument(name, value, taken, &mut call.needs);
            call.args.push((name.clone(), text));
        }
        seen.add_output(output);
        tracer.spans.push(Spans::new());
        tracer.work.calls.push(call);
    }
    tracer.keep_outputs();
    tracer.work
}

impl Tracer<'_> {
    /// The value with a mark for each passage that was taken. Marks cannot overlap, so a passage
    /// that shares words with other facts stays as it is, and the call `needs` those.
    fn argument(
        &mut self,
        name: &str,
        value: &str,
        taken: Vec<Taken>,
        needs: &mut Vec<String>,
    ) -> Text {
        let (mut text, mut done) = (Text::default(), 0);
        for Taken { in_value, output, in_output } in taken {
            let spans = &mut self.spans[output];
            if overlapping(spans, &in_output).next().is_none() {
                let fact = self.marks.fresh(&["the", name]);
                let value = &self.given[output].output[in_output.clone()];
                self.work.facts.insert(fact.clone(), value.into());
                spans.insert(in_output.start, (in_output.end, fact));
            }
            match spans.get(&in_output.start).filter(|(end, _)| *end == in_output.end) {
                Some((_, fact)) => {
                    text = text.and(&value[done..in_value.start]).and_mark(fact);
                    done = in_value.end;
                }
                None => needs.extend(overlapping(spans, &in_output).map(|(_, fact)| fact.clone())),
            }
        }
        needs.dedup();
        text.and(&value[done..])
    }

    /// Gives each call its output. One that was read for no fact that can be told is needed whole,
    /// by the next call that acts or answers.
    fn keep_outputs(&mut self) {
        let mut unused: Vec<String> = Vec::new();
        for (index, given) in self.given.iter().enumerate() {
            let output = (!given.output.is_empty()).then(|| Output {
                name: self.marks.fresh(&["from", &given.tool]),
                text: self.output(index),
            });
            let call = &mut self.work.calls[index];
            if given.tool == ANSWER && given.args.iter().all(|(_, text)| text.trim().is_empty()) {
                call.args = vec![("text".into(), report(&std::mem::take(&mut unused)))];
            } else if !given.reads {
                call.needs.append(&mut unused);
            } else if self.spans[index].is_empty() {
                unused.extend(output.iter().map(|output| output.name.clone()));
            }
            call.output = output;
        }
    }

    /// A filler cannot hold a fact. Where its text does, the text stays and the place follows it.
    fn output(&mut self, index: usize) -> Text {
        let (Given { output, places, .. }, facts) = (&self.given[index], &self.spans[index]);
        let mut spans: Vec<_> =
            facts.iter().map(|(&start, (end, fact))| (start..*end, fact.clone())).collect();
        for (place, span) in places {
            let after = overlapping(facts, span).next().map(|(end, _)| span.end.max(*end));
            let span = after.map_or(span.clone(), |end| end..end);
            let filler = self.marks.fresh(&["at", place]);
            self.work.fillers.insert(filler.clone(), output[span.clone()].into());
            spans.push((span, filler));
        }
        spans.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut done) = (Text::default(), 0);
        for (span, name) in spans {
            text = text.and(&output[done..span.start]).and_mark(&name);
            done = span.end;
        }
        text.and(&output[done..])
    }
}

/// The facts that share any of `span`, last first.
fn overlapping<'a>(
    spans: &'a Spans,
    span: &Range<usize>,
) -> impl Iterator<Item = &'a (usize, String)> + use<'a> {
    let start = span.start;
    spans.range(..span.end).rev().map(|(_, fact)| fact).take_while(move |(end, _)| *end > start)
}

/// An answer that the benchmark does not word: it shows the user these kept outputs.
pub fn report(outputs: &[String]) -> Text {
    outputs.iter().fold(Text::literal(DONE), |text, output| text.and("\n").and_mark(output))
}
