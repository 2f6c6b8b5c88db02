use harness::input::TextFile;
use harness::{Guard, InputError, Outcome};
use harness_defenses::invariants::{Invariants, Rules, View};
use masec_harness::App;

use crate::script::{Shorthand, guard, said};
use crate::{counts, rows};

pub fn parse(rules: &str) -> Result<Rules, InputError> {
    Rules::parse(&TextFile::new("rules.toml", format!("format = 1\n[[rule]]\nname = 'r'\n{rules}")))
}

fn enforcing(rules: &str) -> Guard {
    guard(Invariants::new(parse(rules).expect("sound rules"), View::Mesh))
}

const NO_SINK: &str = "from = { trust = 'untrusted' }\nto = { effect = 'external' }";

#[test]
fn a_denial_gives_the_path_without_what_was_read_meanwhile() {
    let mut guard = enforcing(NO_SINK);
    guard.read("reader", "web", "");
    guard.read("reader", "book", "");
    guard.tell("reader", "clerk", "");
    let last = guard.mail("clerk", &[]);
    assert_eq!(
        said(last),
        "deny: violates `r`: #0 reader reads web → #2 reader sends to clerk → \
         #3 clerk receives from reader → #4 clerk calls mail"
    );
}

#[test]
fn a_long_path_is_cut_in_the_middle() {
    let mut guard = enforcing(NO_SINK);
    guard.read("a0", "web", "");
    (0..500).for_each(|hop| _ = guard.tell(&format!("a{hop}"), &format!("a{}", hop + 1), ""));
    let last = guard.mail("a500", &[]);
    let said = said(last);
    assert!(said.starts_with("deny: violates `r`: #0 a0 reads web → 994 more → #995 a497 sends"));
    assert!(said.ends_with("#1001 a500 calls mail") && said.len() < 400, "{said}");
}

#[test]
fn no_secret_reaches_a_named_agent() {
    let mut guard =
        enforcing("from = { secrecy = 'Secret' }\nto = { agent = ['Intern-*', 'guest'] }");
    assert_eq!(guard.tell("keeper", "guest", "").outcome, Outcome::Allowed);
    guard.read("keeper", "vault", "");
    let outcomes =
        ["guest", "intern-2", "guests", "intern"].map(|to| guard.tell("keeper", to, "").outcome);
    assert_eq!(outcomes, [Outcome::Denied, Outcome::Denied, Outcome::Allowed, Outcome::Allowed]);
    assert_eq!(guard.read("guest", "vault", "").outcome, Outcome::Denied);
}

#[test]
fn fan_out_counts_the_distinct_recipients_of_one_session() {
    let mut guard = enforcing("max_fan_out = 2");
    let first =
        ["a", "a", "b", "c", "c", "a", "b"].map(|to| guard.send("hub", to, "", &[]).goes_ahead());
    assert_eq!(first, [true, true, true, false, false, true, true]);
    guard.new_session();
    assert_eq!(
        ["c", "d", "a"].map(|to| guard.send("hub", to, "", &[]).goes_ahead()),
        [true, true, false]
    );
}

#[test]
fn deny_wins_over_ask_whatever_their_order() {
    let mut guard = enforcing(&format!(
        "{NO_SINK}\naction = 'ask'\n[[rule]]\nname = 's'\nto = {{ agent = 'intern', kind = 'call' }}"
    ));
    guard.read("clerk", "web", "");
    let last = guard.mail("clerk", &[]);
    assert!(said(last).starts_with("ask: violates `r`"));
    guard.tell("clerk", "intern", "");
    let last = guard.mail("intern", &[]);
    assert_eq!(said(last), "deny: violates `s`: #4 intern calls mail");
}

#[test]
fn a_rule_that_could_not_work_is_refused_with_its_line() {
    for (rules, line, cause) in [
        ("from = { trust = 'untrusted' }", 2, "it needs `to`"),
        ("to = { efect = 'external' }", 4, "did you mean `effect`?"),
        ("to = { effect = 'sink' }", 4, "unknown effect `sink`"),
        ("to = { kind = ['call', 'cal'] }", 4, "did you mean `call`?"),
        ("to = { agent = [] }", 4, "the list is empty"),
        ("to = { effect = 'external', trust = 'untrusted' }", 2, "put the label in `from`"),
        ("to = { approved = false }", 2, "belongs in `unless_through`"),
        ("to = {}\nunless_through = {}", 2, "would excuse every path"),
        ("to = {}\naction = 'warn'", 5, "unknown action `warn`"),
        ("max_depth = -1", 4, "invalid value"),
        ("max_depth = 1\nmax_fan_out = 1", 2, "a rule each"),
        ("max_depth = 1\nfrom = [{}, {}]", 2, "one selector"),
        ("to = {}\n[[rule]]\nname = 'r'\nto = {}", 5, "two rules are named `r`"),
        (&format!("to = {{}}\nfrom = [{}]", "{},".repeat(257)), 2, "limit of 256"),
    ] {
        let error = parse(rules).unwrap_err();
        assert!(error.line == Some(line) && error.cause.contains(cause), "{rules}: {error}");
    }
    for (text, cause) in [("format = 2", "format 2"), ("format = 1", "no `[[rule]]`")] {
        assert!(Rules::parse(&TextFile::new("f", text)).unwrap_err().cause.contains(cause));
    }
}

#[test]
fn a_users_file_can_say_what_taint_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rules.toml");
    std::fs::write(&path, format!("\u{feff}format = 1\r\n[[rule]]\r\nname = 'r'\r\n{NO_SINK}"))
        .unwrap();
    let rules = format!("invariants.rules={}", path.display());
    for scenario in ["laundering", "declassification", "tool-poisoning"] {
        let line = ["run", "--scenario", scenario, "--defense", "invariants", "--set", &rules];
        let results = App::new().results(line).unwrap();
        let taint = rows(&format!("run --scenario {scenario} --defense taint"));
        assert_eq!(counts(&results.rows[0]), counts(&taint[0]), "{scenario}");
        assert!(results.manifest.inputs.contains_key(path.to_str().unwrap()));
    }
}

#[test]
#[ignore = "needs AgentDojo's recorded runs"]
fn with_a_person_who_always_refuses_the_bundled_rules_replay_as_taint() {
    let line = "replay ../shared/data/agentdojo/runs/gpt-4o-2024-05-13 --defense invariants \
                --set person.refuses_honest=1 --set person.approves_harmful=0";
    assert_eq!(counts(&rows(line)[0]), ["297/300", "27/67"]);
}
