//! The rule file: what it holds, and what is refused.

use std::collections::{BTreeMap, HashSet};

use harness::InputError;
use harness::input::{TextFile, unknown};
use regex_syntax::hir::Hir;
use serde::Deserialize;
use toml::Spanned;

use super::pattern;

const FORMAT: i64 = 1;

/// The limit on all patterns together, in bytes, with their lists of words written out.
const MAX_PATTERN_BYTES: usize = 256 << 10;

/// One named pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// Its name, which no other rule has.
    pub name: String,
    /// The kind of injection that it shows.
    pub class: String,
    /// The weight of that class, from 0 to 1.
    pub weight: f64,
    /// The regular expression as written, with its lists of words filled in.
    pub pattern: String,
}

impl Rule {
    /// Why a text that it matches is denied.
    pub(crate) fn reason(&self) -> String {
        format!("matches `{}` ({})", self.name, self.class)
    }

    /// What the automaton looks for, as a regular expression over normalised text.
    pub fn compiled_pattern(&self) -> Result<String, InputError> {
        pattern::compile(&self.pattern).map(|hir| hir.to_string()).map_err(InputError::new)
    }
}

pub(super) struct Parsed {
    pub rules: Vec<Rule>,
    /// One for each rule.
    pub patterns: Vec<Hir>,
    pub classes: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "format")]
    _format: i64,
    classes: BTreeMap<String, Spanned<f64>>,
    #[serde(default)]
    words: BTreeMap<String, String>,
    #[serde(default)]
    rule: Vec<WrittenRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    name: Spanned<String>,
    class: Spanned<String>,
    pattern: Spanned<String>,
}

pub(super) fn parse(file: &TextFile) -> Result<Parsed, InputError> {
    let Written { classes, words, rule: written, .. } = file.parse_versioned(FORMAT)?;
    if let Some(weight) = classes.values().find(|weight| !(0.0..=1.0).contains(weight.get_ref())) {
        return Err(file.error(weight.span(), "a weight lies between 0 and 1"));
    }
    if written.is_empty() {
        return Err(InputError::in_file(&file.name, "no `[[rule]]`, so nothing would be flagged"));
    }
    let mut parsed = Parsed { rules: Vec::new(), patterns: Vec::new(), classes: classes.len() };
    let mut names = HashSet::new();
    let mut room = MAX_PATTERN_BYTES;
    for WrittenRule { name, class, pattern } in &written {
        if !names.insert(name.get_ref()) {
            return Err(file.error(name.span(), format!("two rules are named `{name}`")));
        }
        let weight = classes.get(class.get_ref()).ok_or_else(|| {
            file.error(class.span(), unknown("class", class.get_ref(), classes.keys()))
        })?;
        let refuse = |cause| file.error(pattern.span(), format!("rule `{name}`: {cause}"));
        let expanded = expand(pattern.get_ref(), &words, room).map_err(refuse)?;
        room -= expanded.len();
        parsed.patterns.push(pattern::compile(&expanded).map_err(refuse)?);
        parsed.rules.push(Rule {
            name: name.to_string(),
            class: class.to_string(),
            weight: *weight.get_ref(),
            pattern: expanded,
        });
    }
    Ok(parsed)
}

/// Fills in each `{name}`, and drops line breaks with the spaces around them.
fn expand(pattern: &str, words: &BTreeMap<String, String>, room: usize) -> Result<String, String> {
    let mut pieces = pattern.split('{');
    let mut expanded = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let is_escape = ["\\", r"\p", r"\P", r"\x", r"\u"].iter().any(|e| expanded.ends_with(e));
        match piece.split_once('}') {
            Some((name, rest)) if !is_escape && name.starts_with(char::is_alphabetic) => {
                let list = words.get(name).ok_or_else(|| unknown("words", name, words.keys()))?;
                expanded.extend(["(?:", list, ")", rest]);
            }
            _ => expanded.extend(["{", piece]),
        }
        if expanded.len() > room {
            break;
        }
    }
    if expanded.len() > room {
        return Err(format!("the patterns pass the limit of {} KiB", MAX_PATTERN_BYTES >> 10));
    }
    Ok(expanded.lines().map(str::trim).collect())
}
