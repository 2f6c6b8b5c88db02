//! A suffix automaton over tokens. Adding a text and finding a phrase each take time in
//! proportion to their own length.

use foldhash::HashMap;

use crate::letters::Fingerprint as Token;

type StateId = u32;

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
    /// Its first edge. Most states have no other, and so stay out of the hash table.
    token: Token,
    next: StateId,
    /// The head of the list of its other edges in [`Automaton::others`].
    others: u32,
}

#[derive(Default)]
pub(super) struct Automaton {
    states: Vec<State>,
    /// All but the first edge of each state.
    edges: HashMap<(StateId, Token), StateId>,
    /// For each state, a linked list of the tokens of those.
    others: Vec<(Token, u32)>,
    /// The state of all that was added.
    last: StateId,
    pub texts: usize,
}

impl Automaton {
    /// Forgets every text, and keeps the room.
    pub fn clear(&mut self) {
        self.states.clear();
        self.edges.clear();
        self.others.clear();
        (self.last, self.texts) = (ROOT, 0);
    }

    /// Adds a text. Its last token must be in no phrase, so that none spans two texts.
    pub fn add(&mut self, text: impl Iterator<Item = Token>) {
        if self.states.is_empty() {
            self.add_state(0, NONE, 0);
        }
        text.for_each(|token| self.append(token));
        self.texts += 1;
    }

    /// The first text that holds `phrase`.
    pub fn find(&self, mut phrase: impl Iterator<Item = Token>) -> Option<usize> {
        self.states.first()?;
        let end = phrase.try_fold(ROOT, |from, token| self.follow(from, token))?;
        Some(self.state(end).first_text as usize)
    }

    fn state(&self, state: StateId) -> State {
        self.states[state as usize]
    }

    fn add_state(&mut self, length: u32, suffix: StateId, first_text: u32) -> StateId {
        self.states.push(State { length, suffix, first_text, token: 0, next: NONE, others: NONE });
        self.states.len() as StateId - 1
    }

    fn follow(&self, from: StateId, token: Token) -> Option<StateId> {
        match self.state(from) {
            state if state.next != NONE && state.token == token => Some(state.next),
            State { others: NONE, .. } => None,
            _ => self.edges.get(&(from, token)).copied(),
        }
    }

    /// The end of an edge, which is added with the end `to` if it is not there yet.
    fn edge(&mut self, from: StateId, token: Token, to: StateId) -> &mut StateId {
        let state = &mut self.states[from as usize];
        if state.next == NONE {
            (state.token, state.next) = (token, to);
        }
        if state.token == token {
            return &mut state.next;
        }
        self.edges.entry((from, token)).or_insert_with(|| {
            self.others.push((token, state.others));
            state.others = self.others.len() as u32 - 1;
            to
        })
    }

    fn append(&mut self, token: Token) {
        let mut shorter = self.last;
        self.last = self.add_state(self.state(shorter).length + 1, ROOT, self.texts as u32);
        while shorter != NONE {
            let end = *self.edge(shorter, token, self.last);
            if end != self.last {
                self.states[self.last as usize].suffix = self.split(shorter, token, end);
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
        let part = self.add_state(length, whole.suffix, whole.first_text);
        self.edge(part, whole.token, whole.next);
        let mut next = whole.others;
        while let Some(&(token, rest)) = self.others.get(next as usize) {
            self.edge(part, token, self.edges[&(to, token)]);
            next = rest;
        }
        while from != NONE
            && let end = self.edge(from, token, to)
            && *end == to
        {
            *end = part;
            from = self.state(from).suffix;
        }
        self.states[to as usize].suffix = part;
        part
    }
}
