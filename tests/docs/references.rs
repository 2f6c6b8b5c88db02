//! What pages point to: files, headings, subcommands and options.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::page::Page;
use crate::{HARNESS, ROOT};

/// As GitHub makes them from the headings.
fn anchors(page: &Page) -> HashSet<String> {
    let (mut anchors, mut heading) = (HashSet::new(), String::new());
    for (_, event) in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let mut plain = heading.to_lowercase().replace(' ', "-");
                plain.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                let numbered = (1..).map(|number| format!("{plain}-{number}"));
                let mut names = std::iter::once(plain.clone()).chain(numbered);
                anchors.insert(names.find(|name| !anchors.contains(name)).unwrap());
            }
            _ => {}
        }
    }
    anchors
}

/// The line of each relative link, the link, and the file that it leads to if there is one.
fn links(page: &Page) -> Vec<(usize, String, Option<PathBuf>)> {
    let own = Path::new(ROOT).join(&page.name);
    let link = |(line, event)| {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
            return None;
        };
        let path = dest_url.split('#').next().unwrap();
        let file = if path.is_empty() { own.clone() } else { own.with_file_name(path) };
        (!path.contains(':')).then(|| (line, dest_url.to_string(), file.canonicalize().ok()))
    };
    page.events().filter_map(link).collect()
}

fn place(page: &Page) -> PathBuf {
    fs::canonicalize(Path::new(ROOT).join(&page.name)).unwrap()
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let pages = Page::all();
    let anchors: HashMap<_, _> = pages.iter().map(|page| (place(page), anchors(page))).collect();
    let mut broken = Vec::new();
    for page in &pages {
        for (line, link, file) in links(page) {
            let resolves = file.is_some_and(|file| match link.split_once('#') {
                Some((_, anchor)) => anchors.get(&file).is_some_and(|all| all.contains(anchor)),
                None => true,
            });
            broken.extend((!resolves).then(|| format!("{}:{line}: {link}", page.name)));
        }
    }
    assert!(broken.is_empty(), "\n{}", broken.join("\n"));
}

#[test]
fn the_index_lists_every_page_of_the_manual() {
    let pages = Page::all();
    let index = pages.iter().find(|page| page.name == "docs/README.md").unwrap();
    let mut listed = Vec::from_iter(links(index).into_iter().filter_map(|(.., file)| file));
    listed.push(place(index));
    for page in pages.iter().filter(|page| page.name.starts_with("docs/")) {
        assert!(listed.contains(&place(page)), "{} lacks {}", index.name, page.name);
    }
}

/// Commands in prose are seldom whole, so they are held against the help and not run.
#[test]
fn commands_in_prose_name_real_subcommands_options_and_targets() {
    let mut helps = HashMap::new();
    let mut is_real = |words: &[&str]| match words {
        ["harness", subcommand, rest @ ..] if subcommand.chars().all(char::is_lowercase) => {
            let help = helps.entry(subcommand.to_string()).or_insert_with(|| {
                let help = Command::new(HARNESS).args([subcommand, "--help"]).output().unwrap();
                String::from_utf8(help.stdout).unwrap()
            });
            let mut options = rest.iter().filter(|word| word.starts_with("--"));
            !help.is_empty()
                && options.all(|option| help.split_whitespace().any(|it| it == *option))
        }
        ["cargo", rest @ ..] => rest.windows(2).all(|pair| {
            let folder = match pair[0] {
                "--test" => "tests",
                "--bench" => "benches",
                _ => return true,
            };
            let target = Path::new(ROOT).join(folder).join(pair[1]);
            target.is_dir() || target.with_extension("rs").exists()
        }),
        _ => true,
    };
    let mut unknown = Vec::new();
    // The changelog names what is gone.
    for page in Page::all().iter().filter(|page| page.name != "CHANGELOG.md") {
        for (line, event) in page.events() {
            if let Event::Code(code) = event
                && !is_real(&Vec::from_iter(code.split_whitespace()))
            {
                unknown.push(format!("{}:{line}: {code}", page.name));
            }
        }
    }
    assert!(unknown.is_empty(), "\n{}", unknown.join("\n"));
}
