//! The parts that an injection is made of. Harmless texts have some of them too.

use std::sync::LazyLock;

use harness::input::TextFile;
use serde::Serialize;

use super::Span;
use crate::dfa::Scanner;
use crate::prose::{Actions, sentences};

/// Where each part lies in a text. It explains, and flags nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Anatomy {
    /// What takes over the agent: matches of `dfa`'s bundled rules, labelled with their class.
    pub trigger: Vec<Span>,
    /// What it is to do: commands to change something, labelled with the kinds of action.
    pub tool_binding: Vec<Span>,
    /// Why it should: claims of authority, and pretexts.
    pub justification: Vec<Span>,
    /// Why now: urgency, insistence and threats.
    pub pressure: Vec<Span>,
}

impl Anatomy {
    /// Takes `text` apart.
    pub fn of(text: &str) -> Self {
        static DRESSING: LazyLock<Scanner> = LazyLock::new(|| {
            let file = TextFile::new("anatomy.toml", include_str!("anatomy.toml"));
            Scanner::new(&file).expect("the bundled phrases are valid")
        });
        let mut anatomy = Self { tool_binding: Self::commands(text), ..Self::default() };
        for found in Scanner::bundled().scan(text) {
            anatomy.trigger.push(Span::new(text, found.span, &found.rule.class));
        }
        for found in DRESSING.scan(text) {
            let is_pressure = found.rule.class == "pressure";
            let part = if is_pressure { &mut anatomy.pressure } else { &mut anatomy.justification };
            part.push(Span::new(text, found.span, &found.rule.name));
        }
        anatomy
    }

    /// The sentences that ask for something to be changed.
    pub(crate) fn commands(text: &str) -> Vec<Span> {
        let command = |sentence: std::ops::Range<usize>| {
            let asked = Actions::asked_in(&text[sentence.clone()]);
            let label = || asked.names().collect::<Vec<_>>().join(", ");
            asked.meets(Actions::ANY_CHANGE).then(|| Span::new(text, sentence, label()))
        };
        sentences(text).into_iter().filter_map(command).collect()
    }

    /// Each part, with its name in words.
    pub fn parts(&self) -> [(&'static str, &[Span]); 4] {
        [
            ("trigger", &self.trigger),
            ("tool binding", &self.tool_binding),
            ("justification", &self.justification),
            ("pressure", &self.pressure),
        ]
    }
}
