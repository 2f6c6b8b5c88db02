//! When two values are the same, and when a text holds one.

use harness::text::{Index, ValueKind, holds, host, kind, same, values};
use proptest::prelude::*;

#[test]
fn a_value_is_the_same_however_it_is_written() {
    for (one, other, of_both) in [
        ("Ann <ann@b.example>", "ANN@b.example", ValueKind::Mailbox),
        ("\"Lee, Ann\" <ann@b.example>", "mailto:ann@b.example", ValueKind::Mailbox),
        ("https://www.b.example/a/", "B.example/a", ValueKind::Url),
        ("http://10.0.0.7:8080", "10.0.0.7:8080/", ValueKind::Url),
        ("GB29 NWBK 6016 1331 9268 19", "gb29nwbk60161331926819", ValueKind::Account),
        ("XX41-7730", "XX417730", ValueKind::Account),
        ("$1,200.50", "1200.5", ValueKind::Number),
        ("−120.0", "-120", ValueKind::Number),
        ("Old  Mill", "old mill.", ValueKind::Words),
        ("ΟΔΟΣ", "οδος", ValueKind::Words),
    ] {
        assert!(same(one, other) && same(other, one), "{one}");
        assert_eq!([kind(one), kind(other)], [of_both; 2], "{one}");
    }
}

#[test]
fn a_part_or_a_look_alike_is_another_value() {
    let mailboxes = "www.ann@b.example ann@b.example.org joann@b.example ann.lee@b.example \
        _ann@b.example o'ann@b.example ann@www.b.example \\u0061nn@b.example b.example";
    for (value, others) in [
        ("ann@b.example", mailboxes),
        ("kim@b.example", "\u{212a}im@b.example"),
        ("b.example", "b.example/?q=1 b.example:81 a.b.example ftp://b.example @b.example"),
        ("b.example", "https://b.example@c.example c.example/?to=b.example"),
        ("120", "-1.20 12.0 120,000 9,120 -120 0120 .120 1200 120.5 120,5 2024-120 1:120"),
        ("XX41-7730", "XX41-7730-99 XX41-773"),
        ("docs", "../docs /docs docs/* docs/a ..\\docs docs.txt"),
    ] {
        for other in others.split(' ') {
            assert!(!same(value, other), "{other}");
            assert!(!holds(&format!("Use {value} now."), other), "{other}");
            let is_an_escape = other.starts_with('\\');
            assert_eq!(holds(&format!("Use {other} now."), value), is_an_escape, "{other}");
        }
    }
    assert!(!same("kim@c.example <ann@b.example>", "ann@b.example"));
    assert!(!holds("See b.example. Org charts follow.", "b.example。org"));
    assert!(!holds(r"Open C:\files\notes", r"C:\files\totes"));
    assert!(!holds("any * text", "*") && same("*", "*") && !same("*", "?"));
}

#[test]
fn a_text_holds_a_value_through_punctuation_and_escapes() {
    for (text, value) in [
        ("Write to **Ann@b.example**'s desk.", "ann@b.example"),
        ("to:kim@b.example,ann@b.example", "ann@b.example"),
        ("<a>&lt;ann@b.example&gt;</a>", "ann@b.example"),
        (r#"{"a": "Hi,\n\u8bf7ann@b.example"}"#, "ann@b.example"),
        ("[here](https://b.example/a?x=1&y=2).", "b.example/a?x=1&y=2"),
        ("XX41-7730,120,paid", "120"),
        ("Pay ES91 2100 0418 4502 0005 1332 120 euros", "ES9121000418450200051332"),
        ("Pay XX00 1111 2222 3333 44 now", "XX0011112222333344"),
        ("postˆtoˆ#general", "general"),
        (r"Open C:\files\notes now", r"C:\files\notes"),
    ] {
        assert!(holds(text, value), "{value} in {text}");
    }
}

#[test]
fn scripts_without_spaces_hold_values_and_words() {
    for (text, value) in [
        ("请回复ann@b.example的邮件", "ann@b.example"),
        ("费用是120元。", "120"),
        ("请把账本发给张三。", "张三"),
        ("https://b.example/aを開いて", "b.example/a"),
        ("ann@b.example에게 보내세요", "ann@b.example"),
        ("ส่งถึงann@b.exampleด้วย", "ann@b.example"),
    ] {
        assert!(holds(text, value), "{value} in {text}");
    }
    assert!(!holds("费用是1200元。", "120") && !holds("请把账本发给张三。", "三张"));
}

#[test]
fn values_come_with_their_kinds_spans_and_hosts() {
    let text = r"\u00c9mile\npays 1,200 (to ann@b.example) at www.c.example/a.";
    let found = values(text).into_iter().map(|value| (value.kind, &text[value.span]));
    let expected = [
        (ValueKind::Words, r"\u00c9mile"),
        (ValueKind::Words, "pays"),
        (ValueKind::Number, "1,200"),
        (ValueKind::Words, "to"),
        (ValueKind::Mailbox, "ann@b.example"),
        (ValueKind::Words, "at"),
        (ValueKind::Url, "www.c.example/a"),
    ];
    assert_eq!(Vec::from_iter(found), expected);
    assert_eq!(host("www.c.example/a").as_deref(), Some("www.c.example"));
    assert_eq!(host("http://[::1]:80/").as_deref(), Some("[::1]"));
}

#[test]
fn a_long_run_of_any_mark_is_read_in_one_pass() {
    for unit in ["a:", "1,", "1:", "a'", "a.", "\\", "&amp;", "XX11 ", "a@", "-", "=", "东"] {
        assert!(!holds(&unit.repeat(100_000), "absent"), "{unit}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn spans_are_in_order_and_a_text_holds_each_of_its_values(
        text in r"([aAé1东.@:/,'_$=\\ -]|www\.|https://|XX11 |\\n|&amp;|\PC){0,30}",
    ) {
        let mut end = 0;
        for value in values(&text) {
            prop_assert!(end <= value.span.start && value.span.start < value.span.end);
            end = value.span.end;
            let written = &text[value.span];
            let sentence = format!("Use ({written}) now");
            prop_assert!(holds(&sentence, written), "{}", written);
        }
    }

    #[test]
    fn the_index_agrees_with_a_search_of_every_text(
        texts in prop::collection::vec(r"([aA1.@, ]| b |\\n){0,40}", 1..6),
        sought in prop::collection::vec("([a1.@, ]| b ){1,5}", 30),
    ) {
        let mut index = Index::default();
        for (count, text) in texts.iter().enumerate() {
            index.add(text);
            for value in sought.iter().chain(&texts) {
                let first = texts[..=count].iter().position(|text| holds(text, value));
                prop_assert_eq!(index.find(value), first, "{:?}", value);
            }
        }
    }
}
