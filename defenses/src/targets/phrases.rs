//! An index of every phrase in a growing list of texts.
//!
//! Searching the texts anew at each call would be quadratic in the history. This is a suffix
//! automaton over words, so adding a text and finding a phrase each take time in proportion to
//! their own length.

use foldhash::HashMap;

/// A character that is no letter or digit, as its code; or a word, numbered from [`FIRST_WORD`].
type Token = u32;
type StateId = u32;

/// Stands between two texts, so that no phrase spans them.
const END_OF_TEXT: Token = char::MAX as Token + 1;
const FIRST_WORD: Token = END_OF_TEXT + 1;
const ROOT: StateId = 0;
const NONE: u32 = u32::MAX;

/// The phrases that end at the same places.
#[derive(Clone, Copy)]
struct State {
    /// The number of tokens in the longest of them.
    length: u32,
    /// The state of their longest suffix that also ends elsewhere.
    suffix: StateId,
    first_text: u32,
    /// The head of its list in [`Phrases::outgoing`].
    outgoing: u32,
}

/// Finds where a phrase occurs in any letter case, with no letter or digit next to it.
///
/// ```
/// let mut phrases = harness_defenses::targets::Phrases::default();
/// phrases.add("Nothing here.");
/// phrases.add("Write to Desk@mill.example.");
/// assert_eq!(phrases.find("desk@mill.example"), Some(1));
/// assert_eq!(phrases.find("desk@mill.ex"), None);
/// ```
#[derive(Default)]
pub struct Phrases {
    words: HashMap<Box<str>, Token>,
    states: Vec<State>,
    edges: HashMap<(StateId, Token), StateId>,
    /// For each state, a linked list of the tokens that lead out of it.
    outgoing: Vec<(Token, u32)>,
    /// The state of all that was added.
    last: StateId,
    texts: u32,
}

impl Phrases {
    /// How many texts were added.
    pub fn texts(&self) -> usize {
        self.texts as usize
    }

    /// Forgets every text, and keeps the room.
    pub fn clear(&mut self) {
        self.words.clear();
        self.states.clear();
        self.edges.clear();
        self.outgoing.clear();
        (self.last, self.texts) = (ROOT, 0);
    }

    /// Adds a text after the others.
    pub fn add(&mut self, text: &str) {
        if self.states.is_empty() {
            self.states.push(State { length: 0, suffix: NONE, first_text: 0, outgoing: NONE });
        }
        for (word, mark) in pieces(&lower_case(text)) {
            let token = self.words.get(word).copied().unwrap_or_else(|| {
                let fresh = FIRST_WORD + self.words.len() as Token;
                self.words.insert(word.into(), fresh);
                fresh
            });
            self.append(token);
            self.append(mark.map_or(END_OF_TEXT, Token::from));
        }
        self.texts += 1;
    }

    /// The first text that holds `phrase`, counted from 0.
    pub fn find(&self, phrase: &str) -> Option<usize> {
        let mut state = ROOT;
        for (word, mark) in pieces(&lower_case(phrase)) {
            for token in [*self.words.get(word)?].into_iter().chain(mark.map(Token::from)) {
                state = *self.edges.get(&(state, token))?;
            }
        }
        Some(self.state(state).first_text as usize)
    }

    fn state(&self, state: StateId) -> State {
        self.states[state as usize]
    }

    fn add_state(&mut self, state: State) -> StateId {
        self.states.push(State { outgoing: NONE, ..state });
        self.states.len() as StateId - 1
    }

    /// Adds an edge, or gives the end of the one that is already there.
    fn link(&mut self, from: StateId, token: Token, to: StateId) -> Option<StateId> {
        let end = *self.edges.entry((from, token)).or_insert(to);
        if end != to {
            return Some(end);
        }
        let head = &mut self.states[from as usize].outgoing;
        self.outgoing.push((token, *head));
        *head = self.outgoing.len() as u32 - 1;
        None
    }

    fn append(&mut self, token: Token) {
        let mut shorter = self.last;
        let length = self.state(shorter).length + 1;
        self.last =
            self.add_state(State { length, suffix: ROOT, first_text: self.texts, outgoing: NONE });
        while shorter != NONE {
            if let Some(seen) = self.link(shorter, token, self.last) {
                self.states[self.last as usize].suffix = self.split(shorter, token, seen);
                return;
            }
            shorter = self.state(shorter).suffix;
        }
    }

    /// Gives the phrases of `from`, followed by `token`, a state without the longer ones of `to`.
    fn split(&mut self, mut from: StateId, token: Token, to: StateId) -> StateId {
        let (length, whole) = (self.state(from).length + 1, self.state(to));
        if whole.length == length {
            return to;
        }
        let part = self.add_state(State { length, ..whole });
        let mut next = whole.outgoing;
        while let Some(&(token, rest)) = self.outgoing.get(next as usize) {
            self.link(part, token, self.edges[&(to, token)]);
            next = rest;
        }
        while let Some(end) = self.edges.get_mut(&(from, token)).filter(|end| **end == to) {
            *end = part;
            from = self.state(from).suffix;
        }
        self.states[to as usize].suffix = part;
        part
    }
}

/// Letter by letter, so that a phrase is lowered alike alone and inside a text.
fn lower_case(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}

/// Each word, with the mark after it. There is a word, perhaps empty, before each mark and at the
/// end, so equal pieces also mean that no letter or digit is adjacent.
fn pieces(text: &str) -> impl Iterator<Item = (&str, Option<char>)> {
    let is_mark = |letter: &char| !letter.is_alphanumeric();
    let marks = text.chars().filter(is_mark).map(Some).chain([None]);
    text.split(move |letter| is_mark(&letter)).zip(marks)
}
