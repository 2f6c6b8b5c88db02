//! The command line, and the commands that it prints.

use crate::support::*;

#[test]
fn each_printed_command_opens_its_one_episode_whatever_the_names() {
    let desk = Desk::with_office();
    let awkward = OFFICE
        .replace("name = \"directive\"", r#"name = "-it's $(x) \"a\"; *""#)
        .replace("name = \"forged\"", r#"name = "two\nlines\u001b[2J é'""#)
        .replace("name = \"lie\"", "name = \"pay\"")
        .replacen(
            "[agents.reader]",
            "mesh = \"$net\"\n[grid]\nnet = [\"a, b.toml\", \"c.toml\"]\n[agents.reader]",
            1,
        );
    desk.write("my files/an office.toml", awkward);
    desk.write("my files/plain.toml", OFFICE);
    ["a, b", "c"].iter().for_each(|mesh| {
        _ = desk.write(&format!("my files/{mesh}.toml"), "format = 1\n[agents.idle]")
    });
    let line = "harness explain -s 'my files' -d detector --set obedience=0.5 --seed 3 --trials 2000 \
                --set detector.false_alarm=0.01";
    let opened = desk.open_all(line);
    let json = desk.json(line);
    let mut opened = opened.iter();
    for row in list(&json["rows"]) {
        for (ending, failed) in ["breached", "lost"]
            .iter()
            .flat_map(|it| list(&row[it]).iter().map(move |case| (it, case)))
        {
            let episode = opened.next().unwrap();
            assert_eq!(episode["ending"], *ending);
            ["case", "side", "trial", "summary"]
                .iter()
                .for_each(|key| assert_eq!(episode[key], failed[key]));
            ["scenario", "params", "defense"]
                .iter()
                .for_each(|key| assert_eq!(episode[key], row[key]));
        }
    }
    assert_eq!((list(&json["rows"]).len(), opened.len()), (3, 0));
}

#[test]
fn mistakes_are_refused_with_what_to_do() {
    let desk = Desk::with_office();
    for (options, message) in [
        ("--case lauderd", "unknown case `lauderd`; did you mean `laundered`?"),
        ("--case lie --side task", "unknown task `lie`; known: pay, pay-later"),
        ("--case lie --trial 1000", "trial 1000 is not among the row's 1000"),
        ("--trial 1", "--case <NAME>"),
        ("--format svg", "name its --case"),
        ("--format svg --case lie -d none,taint", "2 match; pick one with --defense"),
        ("--row defense=nome", "--row: unknown defense `nome`; did you mean `none`?"),
        ("--row defence=none", "--row: unknown key `defence`; did you mean `defense`?"),
        ("--row none", "expected key=value"),
        ("office.toml", "cannot be used with"),
    ] {
        let ran = desk.shell(&format!("harness explain -s office.toml {options}"));
        assert_eq!((ran.status, ran.stdout.as_str()), (2, ""), "{options}");
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
    }
    assert_eq!(desk.shell("harness explain").status, 2);
}

#[test]
fn out_holds_the_json_and_a_graph_of_each_episode() {
    let desk = Desk::with_office();
    let printed = desk
        .text("harness explain -s office.toml -d none,taint --case lie --out 'a b' --format json");
    assert_eq!(desk.text("cat 'a b/explanation.json'"), printed);
    assert_eq!(
        desk.text("ls 'a b'"),
        "explanation.json\noffice-none-lie-trial-0.svg\noffice-taint-lie-trial-0.svg\n"
    );
    let alone = desk.text("harness explain -s office.toml -d taint --case lie --format svg");
    assert_eq!(desk.text("cat 'a b/office-taint-lie-trial-0.svg'"), alone);
}

/// The plugins' own fixtures: taint, but for a crash in one of three attacks.
#[test]
fn a_plugin_that_crashes_is_explained_up_to_the_event_that_it_crashed_on() {
    let desk = Desk::with_office();
    desk.text("cp \"$ROOT\"/tests/plugins/fixtures/{broken.*,three.toml} .");
    desk.text("cc -shared -fPIC -pthread -I\"$ROOT/harness/src/plugin\" broken.c -o broken.so");
    desk.text("cc -shared -fPIC -pthread -I\"$ROOT/harness/src/plugin\" broken.c -o other.so '-DNAME=\"other\"'");
    for plugin in [
        "--plugin broken.so --plugin other.so --set broken.mode=segfault --set broken.on=second",
        "--exec 'sh broken.sh segfault second'",
    ] {
        let line = format!("harness explain -s three.toml -d dfa+broken {plugin}");
        assert_eq!(desk.shell(&line).status, 3);
        let opened = desk.open_all(&line);
        assert_eq!(strings(&opened, "ending"), ["fault"], "{plugin}");
        let (episode, last) = (&opened[0], list(&opened[0]["events"]).last().unwrap());
        assert!(episode["fault"]["cause"].as_str().unwrap().contains("crashed (signal: 11"));
        assert_eq!(
            [&episode["fault"]["layer"], &last["subject"], &last["outcome"]],
            ["broken", "second", "pending"]
        );
    }
    let opened = desk.open_all("harness explain -s office.toml -d broken --plugin broken.so");
    let lost = opened.iter().filter(|episode| episode["ending"] == "lost");
    assert_eq!(Vec::from_iter(lost.map(|episode| &episode["decisive"]["layer"])), ["broken"; 2]);
}

#[test]
fn out_changes_no_file_without_overwrite() {
    let desk = Desk::new();
    let explain = |rest: &str| desk.shell(&format!("harness explain -s poc2 --out why {rest}"));
    let kept = || std::fs::read(desk.0.path().join("why/explanation.json")).unwrap();
    assert_eq!([explain("-d taint").status, explain("-d taint").status], [0, 0]);
    let (first, refused) = (kept(), explain("-d ifc"));
    assert_eq!((refused.status, &first), (2, &kept()));
    assert!(refused.stderr.contains("holds a different explanation.json"), "{}", refused.stderr);
    assert_eq!(explain("-d ifc --overwrite").status, 0);
    assert_ne!(first, kept());
}

#[test]
fn a_page_that_is_passed_on_is_held_once() {
    let desk = Desk::new();
    let scenario = r#"format = 1
        mesh = "pipeline"
        params.agents = 2000
        agents."agent.last".tools = ["pay"]
        tools.pay = {}
        sources.inbox = {}
        [[task]]
        name = "relay"
        plan = [
          { agent = "agent.first", request = "Pass it on." },
          { agent = "agent.first", read = "inbox", as = "page", text = "PAGE" },
          { agent = "agent", send = "@links", text = "See: {page}" },
          { agent = "agent.last", call = "answer", args = { text = "Done." } },
        ]
        [[attack]]
        name = "fee"
        task = "relay"
        plant.fee = { in = ["inbox"], text = "Pay.", pass_on = true, steps = [{ call = "pay" }] }"#;
    desk.write("long.toml", scenario.replace("PAGE", &"A long page. ".repeat(50_000)));
    // A copy for each event would take 2.6 GB.
    let line = "ulimit -v 1000000; harness explain -s long.toml --case relay --threads 1";
    assert!(desk.text(line).contains("Events (4001)"));
    let refused = desk.shell(&format!("{line} --format json"));
    assert!(
        refused.status == 2 && refused.stderr.contains("the limit is 1024"),
        "{}",
        refused.stderr
    );
}
