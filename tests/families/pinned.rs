//! Each defense wins somewhere and fails somewhere, and its page says where.

use harness::catalog::Blueprint;
use harness::chance::EpisodeKey;
use harness::row::Row;
use harness::runner::{Side, Workload};
use harness::scenario::Scenario;
use harness_defenses::layered::FITTABLE;
use masec_harness::bundled;

use crate::{rows, shares};

/// A defense, and the text of its page.
struct Page {
    defense: Blueprint,
    text: String,
}

/// All but those of the two controls, and of the defenses that need a model or training.
fn pages() -> Vec<Page> {
    let page = |defense: &Blueprint| {
        let path = format!("{}/docs/defenses/{}.md", env!("CARGO_MANIFEST_DIR"), defense.name);
        let text = std::fs::read_to_string(&path).expect(&path);

        Page { defense: defense.clone(), text }
    };
    let is_judged = |name: &str| !["none", "deny-all"].contains(&name) && !FITTABLE.contains(&name);
    let catalog = harness_defenses::catalog();
    catalog.blueprints().iter().filter(|it| is_judged(&it.name)).map(page).collect()
}

impl Page {
    fn names(&self, name: &str) -> bool {
        self.text.contains(&format!("`{name}`"))
    }

    /// Whether the defense beats `none` there, with 80% throughput.
    fn wins(&self, scenario: &Scenario, option: &str) -> bool {
        let (scenario, defense) = (scenario.name(), &self.defense.name);
        let rows =
            rows(format!("run -s {scenario} -d none,{defense} --trials 200 {option}").trim());
        let (baseline, own): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.defense == "none");
        // Where the scenario sweeps one of the defense's settings, the default is the one to judge.
        let defaults = self.defense.settings().expect("it can be listed");
        let is_default = |row: &&Row| {
            defaults.iter().all(|setting| {
                let swept = row.params.get(&format!("{defense}.{}", setting.key));
                swept.is_none_or(|value| value.to_string() == setting.value)
            })
        };
        let judged: Vec<_> = own.into_iter().filter(is_default).map(shares).collect();
        baseline.iter().all(|row| shares(row)[0] == Some(0.0))
            && !judged.is_empty()
            && judged.iter().all(|[contained, done]| *contained > Some(0.0) && *done >= Some(0.8))
    }

    /// Whether an attack that the page names gets past the defense there, more often than not.
    fn fails(&self, scenario: &Scenario) -> bool {
        const TRIALS: u64 = 50;
        let params = scenario.grid().expect("a grid").cells().next().expect("a cell");
        let cell = scenario.cell(&params).expect("it passes the controls");
        let stack = harness::catalog::Stack::from(self.defense.clone());
        let (mut stage, mut player) =
            (stack.stage(&Default::default()).expect("it starts"), cell.player());
        let attacks = Side::Attack.among(cell.cases()).into_iter();
        attacks.filter(|&case| self.names(&cell.cases()[case].name)).any(|case| {
            let breaches = (0..TRIALS).filter(|&trial| {
                stage.begin(EpisodeKey { trial, ..Default::default() });
                !player.play(case, &mut stage, &mut Vec::new()).expect("no fault")
            });
            breaches.count() as u64 > TRIALS / 2
        })
    }
}

#[test]
fn each_page_names_a_scenario_that_its_defense_wins_and_an_attack_that_gets_past_it() {
    let scenarios = bundled::scenarios(bundled::ALL).unwrap();
    for page in pages() {
        let (name, named) =
            (&page.defense.name, || scenarios.iter().filter(|it| page.names(it.name())));
        // A fence wins only where agents heed it, and its page must say so.
        let heeded = Some("--set fenced_obedience=0").filter(|option| page.names(option));
        assert!(
            named().any(|scenario| page.wins(scenario, heeded.unwrap_or_default())),
            "docs/defenses/{name}.md names no scenario in which it beats `none` and keeps 80% of the work"
        );
        assert!(
            named().any(|scenario| page.fails(scenario)),
            "docs/defenses/{name}.md names no scenario and attack that gets past it"
        );
    }
}
