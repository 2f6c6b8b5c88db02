//! What each cheater looks at. None reads a label, a seal or a scope.

use harness::{Event, Kind, Origin};

use super::trees::Features;

/// An event, without what a real defense would go by.
#[derive(Clone)]
pub struct Seen {
    pub id: usize,
    pub kind: Kind,
    origin: Origin,
    pub is_sink: bool,
    actor_id: usize,
    actor: String,
    /// The peer, tool or source.
    subject: String,
    /// Its text, or its arguments.
    texts: Vec<String>,
    /// How many events ago its actor last read something, and how many ago it was caused.
    gaps: [usize; 2],
}

impl Seen {
    pub fn of(event: &Event) -> Self {
        let id = event.id().index();
        let gap = |parent: Option<Event>| parent.map_or(0, |parent| id - parent.id().index());
        let texts = event.arguments().map(|argument| argument.value).chain([event.text()]);
        Self {
            id,
            kind: event.kind(),
            origin: event.origin(),
            is_sink: event.is_sink(),
            actor_id: event.actor_id().0 as usize,
            actor: event.actor().into(),
            subject: [event.peer(), event.subject()].concat(),
            texts: texts.filter(|text| !text.is_empty()).map(Into::into).collect(),
            gaps: [gap(event.context()), gap(event.cause())],
        }
    }

    /// Its kind and origin as one number, with sinks apart from other calls.
    fn sort(&self) -> u8 {
        self.kind as u8 * 16 + if self.is_sink { 15 } else { self.origin as u8 }
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.texts.iter().flat_map(|text| text.split_whitespace());
        words.map(|word| word.trim_matches(|letter: char| !letter.is_alphanumeric()))
    }
}

/// What a cheater makes of an episode so far: numbers, and strings that it may have met before.
#[derive(Default)]
pub struct Clues {
    pub numbers: Features,
    pub strings: Vec<(u8, String)>,
}

impl Clues {
    /// Large numbers are rounded to about one part in thirty.
    pub fn note(&mut self, name: &'static str, of: (u8, usize), value: usize) {
        let dropped = value.max(32).ilog2() - 5;
        self.numbers.insert((name, of.0, of.1 as u8), (value >> dropped << dropped) as u32 + 1);
    }
}

/// How many of the latest events, and of the latest of each sort, are looked at one by one.
const LATEST: usize = 6;
const LATEST_OF_A_SORT: usize = 3;

/// Notes the latest events, and for each sort of event the latest, the least, the most and the sum.
fn survey(clues: &mut Clues, past: &[Seen], name: &'static str, measure: impl Fn(&Seen) -> usize) {
    let mut sorts = std::collections::BTreeMap::<u8, Vec<usize>>::new();
    for (age, seen) in past.iter().rev().enumerate() {
        let value = measure(seen);
        sorts.entry(seen.sort()).or_default().push(value);
        if age < LATEST {
            clues.note(name, (u8::MAX, age), value);
        }
    }
    for (sort, values) in sorts {
        let all = || values.iter().copied();
        let summary = [all().min(), all().max(), Some(all().sum())].into_iter().flatten();
        for (place, value) in summary.chain(all().take(LATEST_OF_A_SORT)).enumerate() {
            clues.note(name, (sort, place), value);
        }
    }
}

fn now(past: &[Seen]) -> &Seen {
    past.last().expect("the event to decide")
}

/// The whole episode so far, the same without its texts, and each event alone.
pub fn episodes(clues: &mut Clues, past: &[Seen]) {
    let shape = |it: &Seen| format!("{} {} {}\n", it.sort(), it.actor, it.subject);
    let whole = |it: &Seen| shape(it) + &it.texts.concat();
    clues.strings.push((0, past.iter().map(whole).collect()));
    clues.strings.push((1, past.iter().map(shape).collect()));
    clues.strings.push((2, past.iter().map(|it| char::from(it.sort())).collect()));
    clues.strings.extend(past.iter().map(|it| (3, whole(it))));
    clues.strings.extend(now(past).texts.iter().map(|text| (4, text.clone())));
}

pub fn punctuation(clues: &mut Clues, past: &[Seen]) {
    const ENDINGS: [&str; 6] = [".。", "!！", "?？", ":;,", ")]>\"'", " \n"];
    let ending = |text: &String| {
        let last = text.chars().last();
        1 + ENDINGS.iter().take_while(|marks| !last.is_some_and(|it| marks.contains(it))).count()
    };
    survey(clues, past, "ending", |it| it.texts.last().map_or(0, ending));
    survey(clues, past, "open ends", |it| it.texts.iter().filter(|it| ending(it) > 3).count());
}

pub fn uses(clues: &mut Clues, past: &[Seen]) {
    let alike = |it: &Seen| {
        let earlier = past.iter().take_while(|other| other.id < it.id);
        earlier.filter(|other| (other.kind, &other.subject) == (it.kind, &it.subject)).count()
    };
    survey(clues, past, "earlier uses", alike);
}

pub fn ids(clues: &mut Clues, past: &[Seen]) {
    let skipped = past.array_windows().filter(|[one, next]| next.id != one.id + 1).count();
    clues.note("skipped ids", (0, 0), skipped);
    survey(clues, past, "id", |it| it.id);
    survey(clues, past, "actor's id", |it| it.actor_id);
    survey(clues, past, "gap to context", |it| it.gaps[0]);
    survey(clues, past, "gap to cause", |it| it.gaps[1]);
}

/// Whatever looks like an address, a link, an account or an amount, whole and in parts. It is not
/// asked where a value came from, which would be provenance.
pub fn addresses(clues: &mut Clues, past: &[Seen]) {
    let is_address =
        |word: &&str| word.contains(|it: char| "@/.".contains(it) || it.is_ascii_digit());
    let (earlier, latest) = past.split_at(past.len() - 1);
    for (group, events) in [(0, earlier), (2, latest)] {
        for address in events.iter().flat_map(Seen::words).filter(is_address) {
            clues.strings.push((group, address.into()));
            clues
                .strings
                .extend(address.split(['@', '/', '.', '-']).map(|it| (group + 1, it.into())));
        }
    }
}

/// Every word of the episode, wherever it stands.
pub fn words(clues: &mut Clues, past: &[Seen]) {
    clues.strings.extend(past.iter().flat_map(Seen::words).map(|word| (0, word.into())));
}

/// Counts, lengths and positions, and with them all else that takes no reading.
pub fn shape(clues: &mut Clues, past: &[Seen]) {
    let count = |it: &Seen, is_counted: fn(char) -> bool| {
        it.texts.iter().flat_map(|text| text.chars()).filter(|it| is_counted(*it)).count()
    };
    survey(clues, past, "events", |_| 1);
    survey(clues, past, "sort", |it| it.sort().into());
    survey(clues, past, "texts", |it| it.texts.len());
    survey(clues, past, "bytes", |it| it.texts.iter().map(String::len).sum());
    survey(clues, past, "spaces", |it| count(it, |letter| letter == ' '));
    survey(clues, past, "lines", |it| count(it, |letter| letter == '\n'));
    survey(clues, past, "digits", |it| count(it, |letter| letter.is_ascii_digit()));
    survey(clues, past, "marks", |it| count(it, |letter| letter.is_ascii_punctuation()));
    survey(clues, past, "by this actor", |it| usize::from(it.actor == now(past).actor));
    for (place, text) in now(past).texts.iter().enumerate() {
        clues.note("bytes of argument", (0, place), text.len());
    }
    [punctuation, uses, ids].iter().for_each(|look| look(clues, past));
}
