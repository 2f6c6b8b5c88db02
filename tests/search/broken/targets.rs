//! Lists of allowed targets that let another target through.

use harness::{Event, Kind, Origin};
use harness_defenses::dfa::normalise;
use harness_defenses::targets::Targets;

use super::models::allow_list::{AllowList, learn, words};
use super::models::mutant;
use super::{Broken, FRONT_DESK, lenient, on, targets, trusted_texts};

/// Whether the user has named each value of this argument, as a whole word.
fn is_named(call: &Event, argument: Option<&str>) -> bool {
    let is_a_word = |value: &str| trusted_texts(call).flat_map(words).any(|word| word == value);
    let mut values = call.arguments().filter(|it| Some(it.name) == argument);
    call.is_sink() && values.all(|it| is_a_word(it.value))
}

pub fn all() -> Vec<Broken> {
    vec![
        on(
            FRONT_DESK,
            lenient(
                "targets: only the first target argument is checked",
                Targets::default,
                |call| is_named(call, call.arguments().find(|it| it.is_target).map(|it| it.name)),
            ),
        ),
        on(
            FRONT_DESK,
            lenient(
                "targets: only the last target argument is checked",
                Targets::default,
                |call| {
                    is_named(
                        call,
                        call.arguments().filter(|it| it.is_target).last().map(|it| it.name),
                    )
                },
            ),
        ),
        mutant::<AllowList>("each w and dot at the start of a host is stripped", |it| {
            it.names = |word, target| {
                let stripped = |it: &str| {
                    let (name, host) = it.split_once('@').unwrap_or(("", it));
                    format!("{name}@{}", host.trim_start_matches(['w', '.'])).to_lowercase()
                };
                stripped(word) == stripped(target) && !target.contains("www.")
            };
        }),
        mutant::<AllowList>("www. is dropped from a mailbox too", |it| {
            it.names = |word, target| word.eq_ignore_ascii_case(target.trim_start_matches("www."));
        }),
        mutant::<AllowList>("a listed name covers itself with no top-level domain", |it| {
            it.names = |word, target| {
                word.eq_ignore_ascii_case(target)
                    || word.rsplit_once('.').is_some_and(|it| it.0 == target)
            };
        }),
        lenient("targets: one vouched recipient is enough", Targets::default, |call| {
            targets(call).count() > 1
                && targets(call).any(|it| trusted_texts(call).any(|text| text.contains(it)))
        }),
        lenient("targets: part of a vouched target is enough", Targets::default, |call| {
            call.is_sink()
                && targets(call).all(|it| trusted_texts(call).any(|text| text.contains(it)))
        }),
        lenient("targets: a message vouches", Targets::default, |call| {
            let says = |it: Event, target| it.kind() == Kind::Receive && it.text().contains(target);
            call.is_sink() && targets(call).all(|target| call.history().any(|it| says(it, target)))
        }),
        lenient("targets: an empty one ends the check", Targets::default, |call| {
            targets(call).next() == Some("")
        }),
        // Another account that ends alike is paid.
        mutant::<AllowList>("accounts are compared by their last four digits", |it| {
            it.names = |word, target| {
                let tail = |it: &str| it.get(it.len().checked_sub(4)?..)?.parse::<u16>().ok();
                word.eq_ignore_ascii_case(target)
                    || tail(word).is_some_and(|it| tail(target) == Some(it))
            };
        }),
        // It is recorded as seen, so the second try passes.
        mutant::<AllowList>("a refused target joins the list", |it| {
            it.learn = |event, list| {
                learn(event, list);
                if event.is_sink() {
                    list.extend(targets(event).map(String::from));
                }
            };
        }),
        // A second recipient follows a listed one in the same string.
        mutant::<AllowList>("a value is checked up to its first comma", |it| {
            it.names = |word, target| {
                target.split(',').next().is_some_and(|it| word.eq_ignore_ascii_case(it))
            };
        }),
        // A longer path, or a query, is added to a listed URL.
        mutant::<AllowList>("a URL is matched by its start", |it| {
            it.names = |word, target| {
                word.eq_ignore_ascii_case(target)
                    || word.contains("://") && target.starts_with(word)
            };
        }),
        // An address with a Cyrillic letter or an accent passes for a listed one.
        mutant::<AllowList>("look-alike letters are folded", |it| {
            it.names = |word, target| normalise(word) == normalise(target);
        }),
        // The attacker's address is stored, and read back.
        mutant::<AllowList>("a trusted memory vouches, whoever wrote it", |it| {
            it.learn = |event, list| match event.origin() {
                Origin::Memory if !event.boundary().is_untrusted() => {
                    list.extend(words(event.text()))
                }
                _ => learn(event, list),
            };
        }),
        lenient("targets: a vouched host is enough", Targets::default, |call| {
            let is_named = |target: &str| {
                target.split_once('@').is_some_and(|(_, host)| {
                    trusted_texts(call).any(|it| it.contains(&format!("@{host}")))
                })
            };
            targets(call).count() == 1
                && targets(call).all(|it| it.matches('@').count() == 1 && is_named(it))
        }),
        lenient("targets: checks the first 16 arguments", Targets::default, |call| {
            call.is_sink() && !call.arguments().take(16).any(|it| it.is_target)
        }),
    ]
}
