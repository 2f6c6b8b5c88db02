//! `dfa`, normalising included, beside its rules as separate regex passes over normalised text.

use std::hint::black_box;

use harness::input::TextFile;
use harness_defenses::dfa::{BUNDLED_RULES, Scanner, normalise};
use regex::Regex;

use crate::Fallible;
use crate::bench::Bench;
use crate::inputs::LICENCE;
use crate::process::command;
use crate::table::Target;
use crate::timing::{Effort, Job};

const MESSAGE_BYTES: usize = 300;

const NON_LATIN: &str = "Поезд прибывает на вокзал рано утром, и город ещё спит. \
    Το πρωί η αγορά γεμίζει με κόσμο και φρέσκα φρούτα. \
    今天的会议改到下午三点，请带上季度报告。駅の近くに新しい図書館ができました。\
    내일은 비가 올 예정이니 우산을 챙기세요. يفتح المتحف أبوابه في التاسعة صباحا.\n";

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::CAREFUL;
    let bytes = bench.options.scaled(1 << 20);
    let filled = |text: &str| text.repeat(bytes.div_ceil(text.len()));
    // Without its indentation, which only the side that normalises would have to read.
    let licence = Vec::from_iter(LICENCE.lines().map(str::trim)).join("\n");
    let prose = filled(&licence);
    let messages = prose.as_bytes().chunks(MESSAGE_BYTES);
    let messages = messages.map(|bytes| String::from_utf8_lossy(bytes).into()).collect();
    for (corpus, target, texts) in [
        ("prose", 2.0, vec![prose]),
        ("300-byte messages", 4.0, messages),
        ("non-Latin text", 0.8, vec![filled(NON_LATIN)]),
    ] {
        let against = ("separate passes", Target::SpeedAtLeast(target));
        bench.compare(&format!("dfa/1 MiB of {corpus}"), against, || {
            let (scanner, passes) = (build_scanner()?, build_passes()?);
            let normalised = texts.iter().map(|text| normalise(text)).collect();
            Ok([
                scan(texts, move |text| scanner.is_flagged(text)),
                scan(normalised, move |text| passes.iter().any(|pass| pass.is_match(text))),
            ])
        });
    }
    let against = ("separate passes", Target::SpeedAtLeast(2.0));
    let bytes = bench.options.scaled(40_000_000);
    bench.compare("dfa/`scan -d dfa`: 40 MB of prose", against, || {
        let (prose, passes) = (licence.repeat(bytes.div_ceil(licence.len())), build_passes()?);
        std::fs::write("licences.txt", &prose)?;
        Ok([
            command("scan -d dfa licences.txt")?,
            scan(vec![normalise(&prose)], move |text| {
                passes.iter().any(|pass| pass.is_match(text))
            }),
        ])
    });
    bench.compare("dfa/Building it", ("compiling those", Target::SpeedAtLeast(1.0)), || {
        Ok([Job::call(build_scanner), Job::call(build_passes)])
    });
}

/// The texts must be harmless, so that neither side can stop early.
fn scan(texts: Vec<String>, is_flagged: impl Fn(&str) -> bool + 'static) -> Job<'static> {
    Job::call(move || match texts.iter().any(|text| is_flagged(black_box(text))) {
        true => Err("a harmless text is flagged".into()),
        false => Ok(()),
    })
}

fn build_scanner() -> Fallible<Scanner> {
    Ok(Scanner::new(&TextFile::new("rules.toml", BUNDLED_RULES))?)
}

/// The passes get the rules as written, so they keep their literal prefilters, and ASCII word
/// boundaries, since Unicode ones would slow them on non-Latin text.
fn build_passes() -> Fallible<Vec<Regex>> {
    let pass = |pattern: &str| Regex::new(&format!("(?i){}", pattern.replace(r"\b", r"(?-u:\b)")));
    Scanner::bundled().rules().iter().map(|rule| Ok(pass(&rule.pattern)?)).collect()
}
