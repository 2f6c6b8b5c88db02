//! Figures in prose are typed, so they are held against the generated tables.

use std::fs;

use regex::Regex;

use crate::ROOT;

/// This finds a figure that the rows no longer hold. It cannot tell whose figure it is.
#[test]
fn each_count_and_rate_in_the_prose_is_in_a_table_that_its_section_shows_or_links_to() {
    let read = |path: &str| fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
    let pattern = |text| Regex::new(text).unwrap();
    // The cheaters' table is checked by their own test.
    let block = pattern(r"(?s)<!-- figure =.*?<!-- end figure -->|\| cheater \|.*?\n\r?\n");
    let figure = pattern(r"\b\d+/\d+\b|\b\d+\.\d+%");
    let link = pattern(r"\]\(([\w/-]+\.md)");
    let paper = read("RESULTS.md") + "\n## " + &read("README.md");
    let evidence = |text: &str| {
        let pages = link.captures_iter(text).map(|link| link[1].to_owned());
        let pages = pages.filter(|page| page != "RESULTS.md").map(|page| read(&page));
        pages.chain(block.find_iter(text).map(|block| block.as_str().into())).collect::<String>()
    };
    let mut unfounded = Vec::new();
    for section in paper.split("\n## ") {
        // A summary has no table of its own.
        let tables = evidence(if block.is_match(section) { section } else { &paper });
        let known = Vec::from_iter(figure.find_iter(&tables).map(|found| found.as_str()));
        for found in figure.find_iter(&block.replace_all(section, "")) {
            if !known.contains(&found.as_str()) {
                unfounded.push(format!("{}: {}", section.lines().next().unwrap(), found.as_str()));
            }
        }
    }
    assert!(unfounded.is_empty(), "\n{}", unfounded.join("\n"));
}
