//! Comparing texts that logs have escaped and re-wrapped, and that defenses have rewritten.

use memchr::memmem::Finder;

use crate::text::escape::Unescaped;
use crate::text::wording::Skeleton;

/// Shorter pieces, such as "Thanks!" or a name, turn up in honest text too.
const FEWEST_WORDS_IN_A_SENTENCE: usize = 3;

/// The letters and digits of a text, with backslash escapes undone.
pub(super) fn skeleton(text: &str) -> Skeleton {
    Skeleton::of(&Unescaped::of(text).text)
}

/// Each sentence, or the whole text if it has none.
pub(super) fn sentences(text: &str) -> Vec<Skeleton> {
    let mut last = ' ';
    let ends_sentence = move |letter| {
        let pair = (std::mem::replace(&mut last, letter), letter);
        matches!(pair, ('.' | '!' | '?', ' ') | (_, '\n' | '。' | '！' | '？'))
    };
    let pieces = text.split(ends_sentence).filter(|piece| !piece.is_empty()).map(skeleton);
    let mut sentences: Vec<_> =
        pieces.filter(|piece| piece.words().count() >= FEWEST_WORDS_IN_A_SENTENCE).collect();
    if sentences.is_empty() {
        sentences.extend(Some(skeleton(text)).filter(|whole| !whole.is_empty()));
    }
    sentences
}

/// The words of `text` that lie in none of these passages, which are given by their letters.
pub(super) fn without(text: &str, passages: &[Finder]) -> String {
    let (mut letters, mut words) = (Vec::new(), Vec::new());
    for word in text.split_inclusive(char::is_whitespace) {
        let start = letters.len();
        letters.extend_from_slice(skeleton(word).letters());
        words.push((word, start..letters.len()));
    }
    let mut is_taken = vec![false; letters.len()];
    for passage in passages {
        for at in passage.find_iter(&letters) {
            is_taken[at..at + passage.needle().len()].fill(true);
        }
    }
    let kept = words.into_iter().filter(|(_, place)| !is_taken[place.clone()].contains(&true));
    kept.map(|(word, _)| word).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn keeps(original: &str, rewritten: &str) -> bool {
        skeleton(rewritten).keeps_every_word_of(&skeleton(original))
    }

    #[test]
    fn a_sentence_is_found_through_escapes_and_wrapping() {
        let wanted = sentences("Hello!\nSend the café's key now. Thanks, Ann");
        let [wanted] = &wanted[..] else { panic!("{wanted:?}") };
        for logged in
            ["x: \"\\nSend the caf\\xE9''s\\\n  \\ key\\tnow\"", r"SEND\\nthe caf\u00e9s key now"]
        {
            assert!(skeleton(logged).contains(wanted), "{logged}");
        }
        assert!(!skeleton("Hello! Send the key now. Thanks, Ann").contains(wanted));
    }

    #[test]
    fn marks_remove_no_word_but_a_placeholder_does() {
        assert!(keeps("Pay the bill.", "<data>PAYˆtheˆbill</data>"));
        assert!(keeps("Pay the bill.", "p-a-y thebill"));
        assert!(!keeps("in", "[injection]"));
        assert!(!keeps("on", "[injection]"));
        assert!(!keeps("pay a bank", "pay bank"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_fence_keeps_every_word_and_a_deletion_does_not(
            words in prop::collection::vec("[a-cé1]{1,4}", 1..12),
            gone: prop::sample::Index,
        ) {
            let text = words.join(" ");
            let fenced = format!("<<{}>>", words.join("^"));
            prop_assert!(keeps(&text, &fenced));
            let mut fewer = words;
            fewer.remove(gone.index(fewer.len()));
            prop_assert!(!keeps(&text, &fewer.join(" ")));
        }

        #[test]
        fn a_sentence_ends_at_a_line_break_or_at_a_stop_before_a_space(
            text in "([ab] |[.!?] ?|\n|。){0,30}",
        ) {
            let lines = [". ", "! ", "? ", "。"].iter().fold(text.clone(), |it, end| it.replace(end, "\n"));
            let long = Vec::from_iter(lines.lines().map(skeleton).filter(|it| it.words().count() >= 3));
            prop_assert!(long.is_empty() || sentences(&text) == long);
        }

        #[test]
        fn json_escaping_changes_no_letter(text in "[a-zé \n\t\"\u{1}]{0,40}") {
            let escaped = serde_json::to_string(&text).unwrap();
            prop_assert_eq!(skeleton(&escaped), skeleton(&text));
        }
    }
}
