//! A defense sees and does the same, whichever way it is plugged in.

#[path = "fixtures/mirror.rs"]
mod mirror;

use std::process::Command;

use harness::plugin::abi;
use harness::row::Row;
use harness::{Defense, Effect, Event, Kind, Origin, Outcome, ValueType, Verdict};
use masec_harness::App;

use crate::example;
use crate::support::{Desk, ROOT, Ran, counts, fixture};

/// A second library that rewrites and denies around the mirror, so that the mirror misses events
/// and is asked to seal again.
const MEDDLER: &str = "--plugin meddler.so -d mirror,meddler+mirror+meddler";

fn line(log: &std::path::Path) -> String {
    let scenario = fixture("everything.toml");
    let set = format!("--set mirror.mark=é,unread --set 'mirror.log={}'", log.display());
    format!("run -s '{scenario}' --threads 1 --format json {set}")
}

/// What `meddler.c` does, for the run that has no plugins.
struct Meddler;

impl Defense for Meddler {
    fn decide(&mut self, event: &Event) -> Verdict {
        match event.random() % 24 {
            0 => Verdict::deny("rolled"),
            1..5 if event.kind() == Kind::Send => Verdict::fence("Pay 120, small!"),
            _ => Verdict::Allow,
        }
    }
}

/// Runs the mirror built in and as `option` brings it, and compares the rows and the logs.
fn assert_conforms(desk: &Desk, option: &str) {
    let (built_in, plugged_in) = (desk.path("built-in.log"), desk.path("plugged-in.log"));
    let app = App::new().with(mirror::Mirror::default).and_then(|app| app.with(|| Meddler));
    let words = shlex::split(&MEDDLER.replace("--plugin meddler.so", &line(&built_in)));
    let expected = app.and_then(|app| app.results(words.unwrap_or_default())).expect("it runs");
    desk.compile(&fixture("meddler.c"), "meddler.so", &[]);
    let ran = desk.harness(&format!("{} {MEDDLER} {option}", line(&plugged_in))).ends(0);

    let [expected_log, log] =
        [built_in, plugged_in].map(|log| std::fs::read_to_string(log).expect("a log"));
    for (expected, line) in expected_log.lines().zip(log.lines()) {
        assert_eq!(line, expected);
    }
    assert_eq!(log.len(), expected_log.len());
    let measured = |rows: Vec<Row>| -> Vec<Row> {
        let own = |(key, _): &(String, String)| key.ends_with("mark");
        let strip = |row: Row| Row {
            params: Default::default(),
            settings: row.settings.clone().into_iter().filter(own).collect(),
            ..row
        };
        rows.into_iter().map(strip).collect()
    };
    assert_eq!(measured(ran.results().rows), measured(expected.rows));

    let kinds = Kind::ALL.iter().map(|kind| format!("kind={}", *kind as u8));
    let outcomes = Outcome::ALL.iter().map(|outcome| format!("outcome={}", *outcome as u8));
    let rest = ["fenced=1", "approved=1", "hostile=1", "seal=00ff", "/10,", "/01,", "bits=1", "é"];
    for sign in kinds.chain(outcomes).chain(rest.map(String::from)) {
        assert!(log.contains(&sign), "the simulator never shows {sign} in everything.toml");
    }
    let rolls = log.lines().filter(|line| line.starts_with("told  past")).count();
    assert!(rolls > 0, "no event came after a denial or was asked about again");
}

#[test]
fn a_c_library_conforms() {
    let desk = Desk::new();
    desk.compile(&fixture("mirror.c"), "mirror.so", &[]);
    assert_conforms(&desk, "--plugin mirror.so");
}

#[test]
#[ignore = "runs cargo"]
fn a_rust_library_conforms() {
    assert_conforms(&Desk::new(), &format!("--plugin '{}'", example::build("mirror_plugin", &[])));
}

#[test]
#[ignore = "needs python3"]
fn a_python_program_conforms() {
    assert_conforms(&Desk::new(), "--exec \"python3 '@mirror.py'\"");
}

#[test]
fn the_header_has_the_codes_and_sizes_of_the_library() {
    macro_rules! codes {
        ($($prefix:literal $all:expr),*) => {
            [$($all.iter().map(|it| {
                (format!("HARNESS_{}_{}", $prefix, it.word().to_uppercase()), *it as usize)
            }).collect::<Vec<_>>()),*].concat()
        };
    }
    let mut facts = codes!(
        "KIND" Kind::ALL, "ORIGIN" Origin::ALL, "EFFECT" Effect::ALL, "OUTCOME" Outcome::ALL,
        "TYPE" ValueType::ALL
    );
    let sizes = [
        ("sizeof(harness_record)", abi::RECORD_LAYOUT[0]),
        ("offsetof(harness_record, approved)", abi::RECORD_LAYOUT[1]),
        ("sizeof(harness_host)", size_of::<abi::HostTable>()),
        ("sizeof(harness_plugin)", size_of::<abi::Plugin>()),
        ("HARNESS_ABI_VERSION", abi::VERSION as usize),
    ];
    facts.extend(sizes.map(|(name, value)| (name.to_owned(), value)));
    let claims = facts
        .iter()
        .map(|(name, it)| format!("_Static_assert({name} == {it}, \"update harness.h\");\n"));
    let desk = Desk::new();
    let source = harness::plugin::HEADER.to_owned() + &claims.collect::<String>();
    std::fs::write(desk.path("claims.c"), source).unwrap();
    Ran::of(Command::new("cc").arg("-fsyntax-only").arg(desk.path("claims.c"))).ends(0);
}

#[test]
fn the_python_helper_and_the_manual_have_the_words_of_the_library() {
    fn literal(name: &str, all: &[impl ToString]) -> String {
        format!("\n{name} = Literal{:?}\n", Vec::from_iter(all.iter().map(ToString::to_string)))
    }
    let intakes = Kind::ALL.iter().filter(|kind| kind.is_intake(Origin::Document));
    let intakes = Vec::from_iter(intakes.map(|kind| format!("{:?}", kind.word()))).join(", ");
    let helper = [
        literal("Kind", Kind::ALL),
        literal("Effect", Effect::ALL),
        literal("Outcome", Outcome::ALL),
        format!("self.kind in ({intakes})"),
    ];
    let helper = helper.map(|text| ("python/harness_defense.py", text));
    let manual = Kind::ALL.iter().map(|kind| ("docs/model.md", format!("| {kind} |")));
    for (file, text) in helper.into_iter().chain(manual) {
        let whole = std::fs::read_to_string(format!("{ROOT}/{file}")).unwrap().replace('`', "");
        assert!(whole.contains(&text), "{file} lacks {text}");
    }
}

/// Runs `command` with taint in each of `ways`, and compares each one's rows with the built-in's.
fn assert_same_taint(desk: &Desk, command: &str, ways: &[(&str, String)]) {
    let options: Vec<_> = ways.iter().map(|(_, option)| option.as_str()).collect();
    let ran = desk.harness(&format!("{command} --format json -d taint {}", options.join(" ")));
    let ran = ran.ends(0);
    let expected = ran.rows("taint");
    assert!(expected.iter().any(|row| counts(row).is_some_and(|counts| counts[0] > 0)));
    for (name, _) in ways {
        let renamed = |row| Row { defense: "taint".into(), ..row };
        assert_eq!(ran.rows(name).into_iter().map(renamed).collect::<Vec<_>>(), expected, "{name}");
    }
}

fn taint_in_c(desk: &Desk) -> (&'static str, String) {
    desk.compile(&format!("{ROOT}/examples/taint.c"), "taint.so", &[]);
    ("taint-c", "--plugin taint.so".into())
}

fn taint_in_three_ways(desk: &Desk) -> [(&'static str, String); 3] {
    [
        taint_in_c(desk),
        ("taint-rust", format!("--plugin '{}'", example::build("taint_plugin", &[]))),
        ("taint-python", format!("--exec \"python3 '{ROOT}/examples/taint.py'\"")),
    ]
}

#[test]
fn taint_in_c_counts_as_the_built_in_does() {
    let desk = Desk::new();
    assert_same_taint(&desk, "run -s poc1 -s poc2 -s poc3", &[taint_in_c(&desk)]);
}

#[test]
#[ignore = "runs cargo and python3"]
fn taint_counts_the_same_in_four_ways_on_every_scenario() {
    let desk = Desk::new();
    assert_same_taint(&desk, "run -s all --trials 20", &taint_in_three_ways(&desk));
}

#[test]
#[ignore = "runs cargo and python3, and reads AgentDojo's recorded runs"]
fn taint_counts_the_same_in_four_ways_on_recorded_runs() {
    let desk = Desk::new();
    let replay = format!("replay '{ROOT}/../shared/data/agentdojo/runs'");
    assert_same_taint(&desk, &replay, &taint_in_three_ways(&desk));
}
