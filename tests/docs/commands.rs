use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use regex::Regex;

use crate::page::{Page, files};
use crate::{HARNESS, ROOT, script};

/// Its commands need a build with the feature `models`.
const ENCODER_PAGE: &str = "docs/defenses/drift.md";

/// Runs `page` in a copy of the checkout, and then each README that its commands wrote.
fn run_in_a_copy(page: &Page, harness: &Path) -> Result<(), String> {
    let (root, scratch) = (Path::new(ROOT), tempfile::tempdir().unwrap());
    let copy = &scratch.path().canonicalize().unwrap();
    for path in files(root) {
        fs::create_dir_all(copy.join(&path).parent().unwrap()).unwrap();
        fs::copy(root.join(&path), copy.join(&path)).unwrap();
    }
    std::os::unix::fs::symlink(root.join("../shared/data"), copy.join("data")).unwrap();
    script::run(page, copy, copy, harness)?;
    let is_new = |path: &PathBuf| path.ends_with("README.md") && !root.join(path).exists();
    files(copy).into_iter().filter(is_new).try_for_each(|path| {
        println!("  and {}", path.display());
        script::run(&Page::read(copy, &path), copy, &copy.join(path.parent().unwrap()), harness)
    })
}

/// `DOCS_PAGE` picks pages by a part of their path, and `DOCS_HARNESS` names a faster binary.
#[test]
#[ignore = "needs outside data, llama.cpp and installs"]
fn every_command_in_the_docs_does_what_its_page_says() {
    let harness = fs::canonicalize(env::var("DOCS_HARNESS").unwrap_or(HARNESS.into())).unwrap();
    let part = env::var("DOCS_PAGE").unwrap_or_default();
    let mut pages = Page::all();
    pages.retain(|page| page.name.contains(&part) && page.name != ENCODER_PAGE);
    pages.retain(|page| !page.blocks().is_empty());
    assert!(!pages.is_empty(), "no page with commands has `{part}` in its path");
    let failure = |page: &Page| {
        let start = Instant::now();
        let failure = run_in_a_copy(page, &harness).err();
        println!("{}: {:.0?}", page.name, start.elapsed());
        failure
    };
    let failures = Vec::from_iter(pages.iter().filter_map(failure));
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[cfg(feature = "models")]
mod encoder {
    use super::*;

    #[test]
    #[ignore = "downloads a model"]
    fn its_page_runs() {
        let page = Page::read(Path::new(ROOT), Path::new(ENCODER_PAGE));
        run_in_a_copy(&page, Path::new(HARNESS)).unwrap_or_else(|failure| panic!("{failure}"));
    }
}

#[test]
fn no_command_hides_in_a_text_block() {
    let block = Regex::new(r"(?s)```text\n(.*?)```").unwrap();
    let command =
        Regex::new(r"(?m)^(\$ |\w+=\S+ )*(harness |cargo |python3? |scripts/).*").unwrap();
    for page in Page::all() {
        for block in block.captures_iter(&page.text) {
            assert_eq!(command.find(&block[1]).map(|line| line.as_str()), None, "{}", page.name);
        }
    }
}

fn verdict(text: &str) -> String {
    let (page, folder) =
        (Page { name: "p".into(), text: text.into() }, tempfile::tempdir().unwrap());
    let failure = script::run(&page, folder.path(), folder.path(), Path::new(HARNESS)).err();
    failure.map_or("fine".into(), |failure| failure.lines().next().unwrap().into())
}

#[test]
fn a_wrong_status_or_output_is_found_with_its_line() {
    for (text, expected) in [
        ("Prose\n\n    true\n    false\n", "p:4: exited 1, not 0"),
        ("```\nfalse | cat\n```", "p:2: exited 1, not 0"),
        ("```zsh\ntrue  # exits 1\n```", "p:2: exited 0, not 1"),
        ("```sh\ntrue  # until you stop it\n```", "p:2: exited 0, not 124"),
        ("```sh\nexit\n```", "p:2: did not finish"),
        ("```console\n$ seq 3\n1\n2\n```", "p:2: printed something else"),
        ("```console\n$ seq 3\n...\n2\n...\n1\n```", "p:2: printed something else"),
        ("```text\nfalse\n```", "fine"),
        ("```sh\nsbatch --wrap false\n```", "p:2: exited 1, not 0"),
        ("```console\n$ seq \\\n  4\n1\n...\n4\n$ harness nothing  # exits 2\n```", "fine"),
    ] {
        assert_eq!(verdict(text), expected, "{text}");
    }
}

#[test]
fn the_blocks_of_a_page_share_a_shell_and_its_files() {
    let first =
        "```sh\nmkdir a\ncd a\ncat >one <<END\nit's 1\nEND\n```\n```toml file=two\n'$2'\n```\n";
    assert_eq!(verdict(&format!("{first}```console\n$ cat ../a/*\nit's 1\n'$2'\n```")), "fine");
}
