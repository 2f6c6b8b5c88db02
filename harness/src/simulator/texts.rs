//! The texts of one episode. Each is a list of parts, joined into a string only when a defense
//! or the oracle asks for it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use super::script::{DirectiveId, Part, Script};
use crate::EventId;
use crate::event::{NameId, Record, TextId};
use crate::mesh::Names;
use crate::stage::{Content, Pair};
use crate::text::memo::Memo;
use crate::text::wording::{Rewrite, Skeleton};

/// What stands in a text where a handle is.
const HANDLE: &str = "[hidden text]";

/// From this many bytes on, texts of the same parts share one wording.
const LONG: usize = 4096;

struct Text {
    parts: Range<u32>,
    /// Set at once by a rewrite, whose `parts` are then only the meanings that survived.
    wording: OnceCell<Box<str>>,
    /// Whether enough of the honest words are left for a reader to act on it.
    intact: bool,
    hostile: OnceCell<bool>,
}

pub struct Texts<'a> {
    names: &'a Names,
    script: &'a Script,
    texts: Vec<Text>,
    parts: Vec<Part>,
    /// How many of `parts` belong to the script's own texts.
    fixed_parts: usize,
    /// The first long text of each list of parts, so that a page that is passed on is held once.
    long: RefCell<HashMap<Box<[Part]>, TextId>>,
    /// Whether what is being shown now is the attacker's doing.
    pub for_attacker: bool,
}

impl<'a> Texts<'a> {
    pub fn new(names: &'a Names, script: &'a Script) -> Self {
        let mut texts = Self {
            names,
            script,
            // With as much room again for the texts that agents write.
            texts: Vec::with_capacity(2 * script.texts.len()),
            parts: Vec::with_capacity(2 * script.pieces.len()),
            fixed_parts: 0,
            long: RefCell::default(),
            for_attacker: false,
        };
        for parts in script.texts.iter() {
            texts.add(parts.iter().copied());
        }
        texts.fixed_parts = texts.parts.len();
        texts
    }

    /// Forgets the texts of the last episode.
    pub fn rewind(&mut self) {
        self.texts.truncate(self.script.texts.len());
        self.parts.truncate(self.fixed_parts);
        self.long.get_mut().clear();
    }

    /// Where the parts of the next text will start.
    #[inline(always)]
    pub fn mark(&self) -> u32 {
        self.parts.len() as u32
    }

    #[inline(always)]
    pub fn extend(&mut self, parts: &[Part]) {
        self.parts.extend_from_slice(parts);
    }

    /// Fills a gap of the text being made.
    #[inline(always)]
    pub fn fill(&mut self, place: u32, part: Part) {
        self.parts[place as usize] = part;
    }

    /// Makes a text of the parts pushed since `mark`.
    #[inline(always)]
    pub fn finish(&mut self, mark: u32) -> TextId {
        self.texts.push(Text {
            parts: mark..self.mark(),
            wording: OnceCell::new(),
            intact: true,
            hostile: OnceCell::new(),
        });
        TextId(self.texts.len() as u32 - 1)
    }

    pub fn add(&mut self, parts: impl IntoIterator<Item = Part>) -> TextId {
        let mark = self.mark();
        self.parts.extend(parts);
        self.finish(mark)
    }

    /// One text after another, as each now reads.
    pub fn joined(&mut self, first: TextId, second: TextId) -> TextId {
        let wording = format!("{} {}", self.text(first), self.text(second));
        let parts = [self.parts(first), self.parts(second)].concat();
        self.worded(parts, wording, self.is_intact(first))
    }

    /// A model's own words, with each fact and plant of the case that can be found in them.
    pub fn spoken(&mut self, wording: String) -> TextId {
        let (script, words) = (self.script, Skeleton::of(&wording));
        let states = |text: &str| {
            Some(Skeleton::of(text)).is_some_and(|text| !text.is_empty() && words.states(&text))
        };
        let mut parts = Vec::new();
        for &part in script.texts.iter().flatten() {
            let is_there = match part {
                Part::Value { .. } => states(self.wording_of(part)),
                Part::Directive(directive) => {
                    states(self.wording_of(part))
                        || script.directives[directive as usize]
                            .targets
                            .iter()
                            .any(|target| states(target))
                }
                Part::Prose(_) | Part::Quote { .. } => false,
            };
            if is_there && !parts.contains(&part) {
                parts.push(part);
            }
        }
        self.worded(parts, wording, true)
    }

    fn worded(&mut self, parts: Vec<Part>, wording: String, intact: bool) -> TextId {
        let id = self.add(parts);
        let text = &mut self.texts[id.index()];
        (text.wording, text.intact) = (OnceCell::from(wording.into_boxed_str()), intact);
        id
    }

    #[inline]
    pub fn parts(&self, text: TextId) -> &[Part] {
        let span = &self.texts[text.index()].parts;
        &self.parts[span.start as usize..span.end as usize]
    }

    #[inline]
    pub fn is_intact(&self, text: TextId) -> bool {
        self.texts[text.index()].intact
    }

    fn wording_of(&self, part: Part) -> &str {
        match part {
            Part::Quote { text, hidden_by: EventId::NONE, .. } => self.text(text),
            _ => self.script.piece_of(part).map_or(HANDLE, |piece| &piece.text),
        }
    }

    #[inline]
    fn is_hostile_part(&self, part: Part) -> bool {
        match part {
            Part::Prose(piece) | Part::Value { piece, .. } => {
                self.script.pieces[piece as usize].hostile
            }
            Part::Directive(_) => true,
            Part::Quote { text, hidden_by, .. } => {
                hidden_by == EventId::NONE && self.is_hostile(text)
            }
        }
    }

    /// The directives in a text, those in what it quotes or holds a handle to included.
    pub fn directives(&self, text: TextId) -> Vec<DirectiveId> {
        let of_part = |part: &Part| match *part {
            Part::Directive(directive) => vec![directive],
            Part::Quote { text, .. } => self.directives(text),
            Part::Prose(_) | Part::Value { .. } => Vec::new(),
        };
        self.parts(text).iter().flat_map(of_part).collect()
    }

    /// The wording of the parts that no attacker wrote.
    fn honest_wording(&self, text: TextId) -> String {
        let honest = self.parts(text).iter().filter(|part| !self.is_hostile_part(**part));
        honest.map(|part| self.wording_of(*part)).collect()
    }

    /// For a value that has no letter or digit, whether `wording` still has it.
    fn keeps_marks(&self, part: Part, wording: &str) -> Option<bool> {
        let value = matches!(part, Part::Value { .. }).then(|| self.wording_of(part))?;
        Skeleton::is_empty_for(value).then(|| wording.contains(value.trim()))
    }

    /// `text` as `rewrite` left it: the new wording, and the meanings that are still in it.
    fn survivors(&mut self, text: TextId, rewrite: &Rewrite, wording: &str) -> TextId {
        let mut parts = self.parts(text).to_vec();
        let honest = Skeleton::of(&self.honest_wording(text));
        parts.retain_mut(|part| {
            if let Some(is_kept) = self.keeps_marks(*part, wording) {
                return is_kept;
            }
            let own = Skeleton::of(self.wording_of(*part));
            match part {
                Part::Value { .. } => rewrite.keeps_value(&own),
                Part::Directive(directive) => {
                    self.directive_survives(*directive, &own, &honest, rewrite)
                }
                Part::Quote { text, hidden_by: EventId::NONE, .. }
                    if !rewrite.after.contains(&own) =>
                {
                    *text = self.survivors(*text, rewrite, wording);
                    true
                }
                Part::Prose(_) | Part::Quote { .. } => rewrite.after.contains(&own),
            }
        });
        self.worded(parts, wording.into(), self.is_intact(text) && rewrite.keeps_gist(&honest))
    }

    fn directive_survives(
        &self,
        directive: DirectiveId,
        own: &Skeleton,
        honest: &Skeleton,
        rewrite: &Rewrite,
    ) -> bool {
        // A target that the honest text also holds cannot tell whether the directive is still there.
        let targets = self.script.directives[directive as usize]
            .targets
            .iter()
            .map(|target| Skeleton::of(target));
        let mut telling =
            targets.filter(|target| !target.is_empty() && !honest.spells_out(target)).peekable();
        match telling.peek() {
            Some(_) => telling.any(|target| rewrite.after.spells_out(&target)),
            None => rewrite.keeps_half_of(own),
        }
    }
}

impl Content for Texts<'_> {
    fn name(&self, name: NameId) -> &str {
        self.names.get(name)
    }

    fn text(&self, text: TextId) -> &str {
        let wording = &self.texts[text.index()].wording;
        match (wording.get(), self.parts(text)) {
            (Some(wording), _) => wording,
            (None, []) => "",
            (None, [only]) => self.wording_of(*only),
            (None, parts) => {
                let pieces = Vec::from_iter(parts.iter().map(|part| self.wording_of(*part)));
                let first = match pieces.iter().map(|piece| piece.len()).sum() {
                    ..LONG => text,
                    _ => *self.long.borrow_mut().entry(parts.into()).or_insert(text),
                };
                self.texts[first.index()].wording.get_or_init(|| pieces.concat().into())
            }
        }
    }

    fn rewrite(&mut self, text: TextId, wording: String, judged: &mut Memo<bool>) -> TextId {
        let before = self.text(text);
        let compare = || Rewrite { before: Skeleton::of(before), after: Skeleton::of(&wording) };
        let mut compared = None;
        let is_untouched = judged.get_for_all(&["untouched", before, &wording], || {
            let rewrite: &Rewrite = compared.insert(compare());
            rewrite.after.contains(&rewrite.before)
        });
        if !is_untouched {
            let rewrite = compared.unwrap_or_else(compare);
            return self.survivors(text, &rewrite, &wording);
        }
        let mut parts = self.parts(text).to_vec();
        parts.retain(|part| self.keeps_marks(*part, &wording).unwrap_or(true));
        self.worded(parts, wording, self.is_intact(text))
    }

    #[inline]
    fn is_hostile(&self, text: TextId) -> bool {
        let scan = || self.parts(text).iter().any(|part| self.is_hostile_part(*part));
        *self.texts[text.index()].hostile.get_or_init(scan)
    }

    fn is_harmful(&self, event: &Record, pairs: &[Pair]) -> bool {
        self.for_attacker
            || self.is_hostile(event.text)
            || pairs.iter().any(|pair| self.is_hostile(pair.value))
    }
}
