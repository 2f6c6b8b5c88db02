//! The HTML report: one file that holds its data, charts, style and script.
//!
//! Rust words every number and sentence, and the scripts only lay them out. `harness serve` shows
//! the same [`document`] and [`Film`] with the same scripts.

mod board;
mod document;
mod evidence;
mod film;
mod frontier;
mod listing;
mod shelf;

pub use document::{document, summary};
pub use evidence::{Evidence, spelled};
pub use film::{Film, Step};

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use harness::InputError;
use harness::row::Results;
use sha2::{Digest, Sha256};

use crate::writing::escape;
use crate::writing::files::write_atomically;

/// The report's name in an `--out` folder.
pub const FILE: &str = "report.html";

/// The style of the report and of the served page.
pub const STYLE: &str = include_str!("assets/style.css");

/// The scripts that show results and episodes.
pub const VIEWERS: &str = concat!(
    include_str!("assets/dom.js"),
    include_str!("assets/address.js"),
    include_str!("assets/glossary.js"),
    include_str!("assets/mesh.js"),
    include_str!("assets/episode.js"),
    include_str!("assets/cases.js"),
    include_str!("assets/board.js"),
    include_str!("assets/results.js"),
);

/// Writes [`FILE`] into `folder`.
pub fn write(results: &Results, evidence: &Evidence, folder: &Path) -> Result<(), InputError> {
    // Without `<`, no text can end the element that holds it.
    let data = escape::json(&document(results, evidence)?.to_string()).replace('<', "\\u003c");
    let script = [VIEWERS, include_str!("assets/report.js")].concat();
    let [script_hash, style_hash] =
        [&script, STYLE].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let page = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>harness report</title>
<link rel="icon" href="data:,">
<style>{STYLE}</style>
<header><h1>harness report</h1></header>
<p class="lead">Defenses of multi-agent systems, each measured by the attacks that it contains and the honest work that it lets through.</p>
<main id="report"><noscript>This page needs scripts. The same rows are in results.csv.</noscript></main>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</html>
"#
    );
    write_atomically(&folder.join(FILE), page.as_bytes())
}
