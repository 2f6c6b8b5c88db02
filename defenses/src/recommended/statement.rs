//! What a request or a trusted document says about the values in it.

use std::sync::LazyLock;

use foldhash::HashSet;
use harness::text::{Value, ValueKind, values};

use super::mentions::{before_run_on, spell, sum};
use crate::letters::{Fingerprint, fingerprint};

/// The grammar's words of negation in English, German, Dutch, French, Spanish, Portuguese, Italian,
/// Russian and Chinese. `t` is what is left of `n't`. In any other language, naming is vouching.
const NEGATIONS: &str = "no not t never nothing none nobody neither nor cannot \
    nicht nichts nie niemals kein keine keinen keinem keiner keinerlei keinesfalls \
    niet niets nooit geen ne pas jamais rien aucun aucune \
    nada nunca jamás ni ningún ninguna ninguno não nenhum nenhuma non niente nessun nessuna \
    не нет никогда ничего 不 别 勿";
static NEGATION_SET: LazyLock<HashSet<&str>> = LazyLock::new(|| NEGATIONS.split(' ').collect());

const SENTENCE_ENDS: [char; 9] = ['.', '!', '?', ';', '\n', '。', '！', '？', '；'];
const CLAUSE_ENDS: [char; 2] = [',', '，'];
/// A sentence with more values than this is a table, and ties no sum to an account.
const MOST_IN_A_SENTENCE: usize = 16;

#[derive(Default)]
pub(super) struct Statement {
    /// The whole text, and each address in it that runs on into a sentence.
    pub spelled: Vec<Vec<Fingerprint>>,
    /// Each address, path or code, and whether a negation comes before it or in its clause.
    pub identifiers: Vec<(Fingerprint, bool)>,
    /// Each of those with each number of its sentence.
    pub sums: Vec<(Fingerprint, Fingerprint)>,
    /// Each capitalised word, and whether it starts a sentence.
    pub names: Vec<(Fingerprint, bool)>,
}

impl Statement {
    pub fn of(text: &str) -> Self {
        let all = values(text);
        let run_ons = all.iter().filter_map(|value| before_run_on(&text[value.span.clone()]));
        let spelled = run_ons.chain([text]).map(spell).collect();
        let mut statement = Self { spelled, ..Self::default() };
        for sentence in split(text, &all, &SENTENCE_ENDS) {
            statement.add_sentence(text, sentence);
        }
        statement
    }

    fn add_sentence(&mut self, text: &str, sentence: &[Value]) {
        let (first, mut is_negated) = (self.identifiers.len(), false);
        for clause in split(text, sentence, &CLAUSE_ENDS) {
            is_negated |= clause.iter().any(|word| NEGATION_SET.contains(&*word.key));
            let identifiers = clause.iter().filter(|value| is_identifier(value));
            self.identifiers.extend(identifiers.map(|it| (fingerprint(&*it.key), is_negated)));
        }
        let written = |value: &Value| &text[value.span.clone()];
        let numbers = sentence.iter().filter(|value| value.kind == ValueKind::Number);
        for number in numbers.take(MOST_IN_A_SENTENCE) {
            let beside = self.identifiers[first..].iter().take(MOST_IN_A_SENTENCE);
            self.sums.extend(beside.map(|(identifier, _)| (*identifier, sum(written(number)))));
        }
        for (place, word) in sentence.iter().enumerate() {
            if written(word).starts_with(char::is_uppercase) && !is_identifier(word) {
                self.names.push((fingerprint(&*word.key), place == 0));
            }
        }
    }
}

/// Whether a value is more than a word or a number, so that two texts do not share it by chance.
pub(super) fn is_identifier(value: &Value) -> bool {
    value.kind != ValueKind::Number && !value.key.chars().all(char::is_alphabetic)
}

fn split<'a, 'b>(
    text: &'a str,
    values: &'a [Value<'b>],
    ends: &'a [char],
) -> impl Iterator<Item = &'a [Value<'b>]> {
    let between = |one: &Value, next: &Value| text.get(one.span.end..next.span.start);
    values.chunk_by(move |one, next| !between(one, next).is_some_and(|marks| marks.contains(ends)))
}
