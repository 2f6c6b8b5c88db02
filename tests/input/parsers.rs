//! What must hold of each parser that we wrote, on any bytes. `.ci/fuzz` runs these too.

use harness::catalog::{Blueprint, Stack};
use harness::input::TextFile;
use harness::runner::Job;
use harness::scenario::{Scenario, escape, mentions};
use harness::{InputError, row};
use harness_defenses::capabilities::macaroon::Macaroon;
use harness_defenses::dfa::Scanner;
use harness_defenses::invariants::{Invariants, Rules, View};
use masec_harness::plugin::exec::{Answer, Inbox};
use masec_harness::require::Requirement;

/// Panics on a fault, and says whether the parser took the input.
pub type Check = fn(&[u8]) -> bool;

/// Each under the name of its folder in `seeds/`.
pub const ALL: [(&str, Check); 7] = [
    ("dfa", dfa),
    ("invariants", invariants),
    ("protocol", protocol),
    ("require", require),
    ("scenario", scenario),
    ("template", template),
    ("token", token),
];

fn file(bytes: &[u8]) -> TextFile {
    TextFile::new("given.toml", String::from_utf8_lossy(bytes))
}

/// A refusal names the file, and no line that it lacks.
fn taken<T>(file: &TextFile, parsed: Result<T, InputError>) -> Option<T> {
    let check = |error: &InputError| {
        assert_eq!(error.file.as_ref(), Some(&file.name), "{error}");
        assert!(error.line.unwrap_or(1) <= file.text.split('\n').count(), "{error}");
    };
    parsed.inspect_err(check).ok()
}

fn play(cell: &harness::scenario::Cell, stack: &Stack) -> row::Row {
    let job = Job::new("given", cell, stack, &Default::default(), 7);
    let row = job.run(1, &()).expect("it has no settings to refuse").row;
    assert_eq!(row.fault, None);
    row
}

/// A token has one spelling, and none that differs from the minted one passes as genuine.
fn token(bytes: &[u8]) -> bool {
    let parsed = Macaroon::from_base64url(&String::from_utf8_lossy(bytes));
    let (token, spelling) = match (parsed, Macaroon::from_bytes(bytes)) {
        (Ok(token), _) => (token.clone(), token.to_base64url().into_bytes()),
        (_, Ok(token)) => (token.clone(), token.to_bytes()),
        _ => return false,
    };
    assert_eq!(spelling, bytes);
    let minted = Macaroon::mint(b"key", "mesh", "1 0 clerk").attenuate("tools pay");
    let is_minted = token.identifier() == minted.identifier()
        && token.caveats().eq(minted.caveats())
        && token.signature() == minted.signature();
    assert_eq!(token.verify(b"key", |_| true), is_minted);
    true
}

/// Rules that are taken can be enforced without a fault.
fn invariants(bytes: &[u8]) -> bool {
    thread_local!(static CELL: harness::scenario::Cell = {
        let scenario = Scenario::parse(file(include_bytes!("seeds/scenario/wire.toml")), &[]);
        scenario.and_then(|it| it.cell(&Default::default())).expect("the seed is a scenario")
    });
    let file = file(bytes);
    let Some(rules) = taken(&file, Rules::parse(&file)) else { return false };
    let defense = Blueprint::new(move || Invariants::new(rules.clone(), View::Mesh));
    CELL.with(|cell| play(cell, &defense.into()));
    true
}

/// A requirement names both numbers, and means the same in any letter case.
fn require(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let parsed = text.parse::<Requirement>().ok();
    assert_eq!(parsed, text.to_ascii_uppercase().parse().ok());
    let names_both =
        ["containment", "throughput"].iter().all(|it| text.to_lowercase().contains(it));
    assert!(parsed.is_none() || names_both);
    parsed.is_some()
}

/// What a program's output means does not depend on where the pipe cuts it.
fn protocol(bytes: &[u8]) -> bool {
    let read = |chunk: usize| {
        let (mut inbox, mut strays, mut replies) = (Inbox::default(), Vec::new(), Vec::new());
        for chunk in bytes.chunks(chunk) {
            inbox.add(chunk);
            while let Some(reply) =
                inbox.take_reply::<Answer>(7, |stray| strays.push(stray.to_vec())).transpose()
            {
                replies.push(reply.and_then(Answer::verdict).map(|it| format!("{it:?}")));
            }
        }
        (strays, replies)
    };
    let whole = read(usize::MAX);
    assert_eq!(whole, read(1 + bytes.len() % 7));
    whole.1.iter().any(Result::is_ok)
}

/// The first line is a pattern, and the rest a text. Both ways of scanning it agree.
fn dfa(bytes: &[u8]) -> bool {
    let given = String::from_utf8_lossy(bytes);
    let (pattern, text) = given.split_once('\n').unwrap_or((&given, ""));
    let file = file(
        format!(
            "format = 1\nclasses.any = 1.0\nwords.drop = 'ignore|forget'\n\
             [[rule]]\nname = 'given'\nclass = 'any'\npattern = '''{pattern}'''"
        )
        .as_bytes(),
    );
    let Some(scanner) = taken(&file, Scanner::new(&file)) else { return false };
    let matches = scanner.scan(text);
    assert_eq!(scanner.is_flagged(text), !matches.is_empty());
    assert!(matches.iter().all(|found| text.get(found.span.clone()).is_some()));
    true
}

/// Escaping leaves no mark.
fn template(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    assert!(mentions(&text).all(|name| text.contains(&format!("{{{name}}}"))));
    assert_eq!(mentions(&escape(&text)).next(), None);
    mentions(&text).next().is_some()
}

/// A scenario that is taken can be played without a fault, and `deny-all` stops all of it.
fn scenario(bytes: &[u8]) -> bool {
    let file = file(bytes);
    let reads_files = ["mesh", "generator"].iter().any(|key| file.text.contains(key));
    let may_be_slow = bytes.windows(3).any(|run| run.iter().all(u8::is_ascii_digit));
    if reads_files || may_be_slow {
        return false;
    }
    let cell = Scenario::parse(file.clone(), &[])
        .and_then(|it| it.cell(&it.grid()?.cells().next().unwrap_or_default()));
    let Some(cell) = taken(&file, cell) else { return false };
    thread_local!(static STACKS: [Stack; 3] = {
        let catalog = harness_defenses::catalog();
        ["deny-all", "capabilities+identity", "quarantine"]
            .map(|name| catalog.stack(name).expect("it is bundled"))
    });
    let [denied, ..] = STACKS.with(|stacks| stacks.each_ref().map(|stack| play(&cell, stack)));
    assert!(denied.containment.is_some_and(|rate| rate.k == rate.n));
    assert!(denied.throughput.is_some_and(|rate| rate.k == 0));
    true
}
