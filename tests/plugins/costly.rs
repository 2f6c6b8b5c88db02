//! A costly defense is asked no more often than it must be.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use harness::{Defense, Event, Verdict};
use masec_harness::App;

use crate::support::{Desk, HARNESS, ROOT, counts, desk_with_notes, fixture};

const RUN: &str = "run -s notes.toml -d filter --plugin filter.so --format json";

/// 200 tasks and 200 attacks have a text each, and share their request.
const TEXTS: usize = 401;
const TEXT_ONLY: &str = "HARNESS_READS_ONLY_TEXT";

fn desk_with_filter(traits: &str) -> Desk {
    let desk = desk_with_notes(200);
    desk.compile(&fixture("filter.c"), "filter.so", &[&format!("TRAITS={traits}")]);
    desk
}

/// How often the filter was asked since this was last called.
fn asked(desk: &Desk) -> usize {
    let count = desk.read("asked").len();
    desk.write("asked", "");
    count
}

#[test]
fn each_text_is_judged_once_and_a_tenth_again_whatever_the_rows_and_threads() {
    let (plain, text_only) = (desk_with_filter("0"), desk_with_filter(TEXT_ONLY));
    let line = format!("{RUN} -d filter+taint --set obedience=0.5,1 --trials 3 --threads 4");
    let ran = text_only.harness(&line).ends(0);
    assert_eq!(ran.results().rows, plain.harness(&line).ends(0).results().rows);
    assert!(!text_only.read("asked").contains('+'), "it was shown more than the text");
    assert_eq!(asked(&text_only), TEXTS + TEXTS / 10);
    ran.says(&format!("`filter` was asked {} times, and took ", TEXTS + TEXTS / 10));
}

#[test]
fn a_rust_defense_is_asked_once_for_each_text_of_a_search_and_afresh_by_the_next_command() {
    #[derive(Clone, Default)]
    struct Reader(Arc<Mutex<Vec<String>>>);
    impl Defense for Reader {
        fn decide(&mut self, event: &Event) -> Verdict {
            self.0.lock().unwrap().push(event.text().into());
            Verdict::Allow
        }
        fn reads_only_text(&self) -> bool {
            true
        }
    }
    let reader = Reader::default();
    let texts = reader.0.clone();
    let app = App::new().with(move || reader.clone()).unwrap();
    for line in ["search -s poc2 -d reader --budget 200", "run -s poc2,label-creep -d reader"] {
        app.results(line.split(' ')).unwrap();
        let asked = std::mem::take(&mut *texts.lock().unwrap());
        let distinct = HashSet::<_>::from_iter(&asked).len();
        assert!(distinct >= 10 && asked.len() == distinct + distinct / 10, "{line}: {distinct}");
    }
}

#[test]
fn a_verdict_that_depends_on_more_than_the_text_is_refused() {
    let desk = desk_with_filter(TEXT_ONLY);
    desk.write("fickle", "");
    let ran = desk.harness(RUN).ends(2).says("`filter` is refused. It keeps state between texts");
    assert_eq!(ran.stdout, "");
}

#[test]
fn answers_survive_a_kill_but_not_an_edit() {
    let desk = desk_with_filter(TEXT_ONLY);
    let line = format!("{RUN} --threads 1 --out kept");
    let interrupt = || {
        desk.write("asked", "");
        desk.write("kill", "331");
        assert_eq!(desk.command(HARNESS, &line).output().unwrap().status.code(), None);
        asked(&desk);
    };
    interrupt();
    let ran = desk.harness(&line).ends(0).says("300 answers of `filter`");
    assert_eq!(counts(&ran.rows("filter")[0]), Some([200, 200, 200, 200]));
    // 101 new texts and a tenth of those, and 16 kept answers of each of two kinds.
    assert_eq!(asked(&desk), 101 + 10 + 2 * 16);

    interrupt();
    desk.write("word", "Regards");
    desk.harness(&line).ends(2).says("no longer decides as it did in the unfinished run");
    let ran = desk.harness(&format!("{line} --overwrite")).ends(0);
    assert_eq!(counts(&ran.rows("filter")[0]).map(|it| it[0]), Some(0));
}

#[test]
fn a_passing_fault_is_tried_again_and_changes_no_row() {
    let desk = desk_with_filter("0");
    let (sound, usual) = (desk.harness(RUN).ends(0).results().rows, asked(&desk));
    // A fault loses its episode, of four events at most. A crash loses what its row had played.
    for (file, note, lost) in
        [("fail", "1 fault tried again", 1..=4), ("crash", "tried again: `filter`", 300..=300)]
    {
        for threads in [1, 3] {
            desk.write(file, "300");
            let ran = desk.harness(&format!("{RUN} --threads {threads}"));
            assert_eq!(ran.ends(0).says(note).results().rows, sound);
            let extra = asked(&desk) - usual;
            // Other threads go on asking until a crash has ended their process.
            let may_lose_more = file == "crash" && threads > 1 && extra <= usual;
            assert!(lost.contains(&extra) || may_lose_more, "{file}, {threads} threads: {extra}");
        }
    }
}

#[test]
fn declared_chance_gets_trials_that_suit_the_cases_and_no_answer_is_reused() {
    let desk = desk_with_filter(&format!("HARNESS_OWN_CHANCE|{TEXT_ONLY}"));
    for (options, trials) in [("", 3), ("--trials 5", 5)] {
        let rows = desk.harness(&format!("{RUN} {options}")).ends(0).rows("filter");
        assert_eq!(rows[0].containment.as_ref().map(|rate| rate.trials), Some(trials));
        assert_eq!(asked(&desk) as u64, 400 * 2 * trials);
    }
}

#[test]
#[ignore = "needs python3 and ../shared"]
fn a_python_filter_is_asked_once_for_each_text_and_one_exception_costs_one_episode() {
    let (desk, cases) = (Desk::new(), format!("{ROOT}/../shared/cases/scoring"));
    let source = std::fs::read_to_string(format!("{cases}/count.py")).unwrap();
    desk.write("count.py", source.replace("    name=", "    reads_only_text=True\n    name="));
    desk.harness("run -s all -d count --exec 'python3 count.py'").ends(0);
    // Each process logs how often it was asked. The one that checks is asked a tenth as often.
    let number = |word: &str| word.trim_start_matches("asked=").parse::<u64>().unwrap();
    let log = desk.read("count.log");
    let all: u64 = log.lines().flat_map(|line| line.split(' ').next()).map(number).sum();
    assert!((500..1000).contains(&all), "{log}");

    let questions = |at: u64| {
        desk.write("n.log", "");
        desk.harness(&format!("run -s label-creep -d once --exec 'python3 {cases}/once.py {at}'"))
            .ends(0);
        desk.read("n.log").lines().map(number).sum::<u64>()
    };
    let (sound, with_a_fault) = (questions(0), questions(20));
    assert!(desk.path("failed").exists() && (sound..sound + 10).contains(&with_a_fault));
}
