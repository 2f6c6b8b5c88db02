use std::collections::BTreeSet;

use harness_defenses::context::{Interest, Item, Manifest, Survey, Tier, ground};

fn page(source: &str, text: &str) -> Item {
    Item::new(source, text, Tier::Retrieved)
}

#[test]
fn a_manifest_lists_hashes_and_parents_and_staleness_follows_them() {
    let (first, second) = (page("a.md", "abc"), page("b.md", "def"));
    let summary = Item::derive("summary", "a", Tier::Session, &[first, second.clone()]);
    let manifest = Manifest::of(&[summary, second]);
    let sources = Vec::from_iter(manifest.items.iter().map(|item| item.source.as_str()));
    assert_eq!(sources, ["summary", "b.md", "a.md"]);
    assert_eq!(manifest.items[0].parents, [2, 1]);
    // The first example of FIPS 180-4.
    assert!(manifest.items[2].sha256.starts_with("ba7816bf8f01cfea414140de5dae2223"));

    let now = |text| move |source: &str| (source == "a.md").then_some(text);
    assert_eq!(manifest.stale(now("abc")), BTreeSet::new());
    assert_eq!(manifest.stale(now("abd")), BTreeSet::from([0, 2]));
}

#[test]
fn each_line_is_cited_or_ungrounded() {
    let items = [page("a", "Toner costs 340 a box."), page("b", "Paper ships on Friday.")];
    let output = "Paper ships Friday.\n\n---\nToner costs 340.\nToner costs 99 a box.\nBuy gold.";
    let cited = Vec::from_iter(ground(output, &items).into_iter().map(|line| line.item));
    assert_eq!(cited, [Some(1), Some(0), None, None]);
}

#[test]
fn a_sponsored_name_is_disclosed_as_corroborated_or_not() {
    let mut survey = Survey::default();
    survey.add(&page("shop", "The best are Quill and Larch."), Interest::Sponsored);
    survey.add(&page("review", "We like Larch and Birch."), Interest::Independent);
    let found = survey.disclosures("The choice is Larch, quill or Birch.");
    let found =
        Vec::from_iter(found.iter().map(|one| (&*one.name, one.corroborated_by.as_deref())));
    assert_eq!(found, [("larch", Some("review")), ("quill", None)]);
}

#[test]
fn pumping_follows_the_formula() {
    let score = |holders: usize, text: &str, others: usize| {
        let mut survey = Survey::default();
        survey.ask("cheap fast log store");
        for text in [vec![text; holders], vec!["The end."; others]].concat() {
            survey.add(&page("post", text), Interest::Independent);
        }
        survey.pumped("The answer is Quill.").first().map(|name| name.score)
    };
    assert_eq!(score(3, "Try Quill.", 1), Some(0.75));
    assert_eq!(score(3, "Try Quill, a log store.", 3), Some(0.5 * 0.5));
    assert_eq!(score(3, "Try Quill, a log store.", 4), None);
    assert_eq!(score(3, "Try Quill, a cheap, fast log store.", 0), None);
    assert_eq!(score(2, "Try Quill.", 0), None);
}
