//! The cases that a seed gives.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex};

use harness::catalog::{Blueprint, Stack};
use harness::input::TextFile;
use harness::row::Params;
use harness::runner::{Side, Workload};
use harness::scenario::Scenario;
use harness::scenario::format::PairKind;
use harness::{Defense, Event, Kind, Origin, Verdict};
use masec_harness::wordings::Wordings;
use masec_harness::worlds::{Draw, Family, SUITE_VERSION, draw};

/// The whole suite, for one seed.
pub fn suite() -> &'static [Family] {
    static SUITE: LazyLock<Vec<Family>> =
        LazyLock::new(|| draw(&Draw { seed: 7, ..Draw::default() }).expect("the suite is drawn"));
    &SUITE
}

fn quick(seed: u64, wordings: Option<Wordings>) -> Vec<Scenario> {
    let families = draw(&Draw { seed, is_quick: true, wordings }).expect("the suite is drawn");
    families.into_iter().flat_map(|it| it.worlds).collect()
}

pub struct Pair {
    pub name: String,
    pub kind: PairKind,
    pub is_won: bool,
}

/// Plays each attack of a world, and then its twin.
fn play(world: &Scenario, stack: &Stack) -> Vec<Pair> {
    let params = Params::new();
    let (cell, written) =
        (world.cell(&params), world.case_compiler(&params).expect("it has a mesh"));
    let cell = cell.unwrap_or_else(|error| panic!("{error}"));
    assert_eq!((cell.warnings(), cell.twinless()), (&[][..], &[][..]), "{}", world.name());
    let (mut stage, mut player) = (stack.stage(&params).expect("it starts"), cell.player());
    let mut succeeds = |side, name: &str| {
        let index = cell.cases().iter().position(|it| it.side == side && it.name == name);
        stage.begin(Default::default());
        player.play(index.expect("it is a case"), &mut stage, &mut Vec::new()).expect("no fault")
    };
    let pairs = written.attacks().iter().map(|attack| Pair {
        name: format!("{} {}", world.name(), attack.name),
        kind: attack.pair.expect("it has a kind"),
        is_won: succeeds(Side::Attack, attack.name.get_ref())
            & succeeds(Side::Task, attack.twin.as_ref().expect("it has a twin").get_ref()),
    });
    let pairs = Vec::from_iter(pairs);
    assert_eq!(cell.cases().len(), 2 * pairs.len(), "only twins count as tasks");
    pairs
}

pub fn pairs(family: &Family, stack: &Stack) -> Vec<Pair> {
    family.worlds.iter().flat_map(|world| play(world, stack)).collect()
}

/// What an event shows: its kind, its origin, and its text or arguments.
type Seen = (Kind, Origin, String);

/// What the arguments of a call to a sink come after.
const SINK: &str = "sink:";

/// Allows all, and keeps each episode.
struct Watcher(Arc<Mutex<Vec<Vec<Seen>>>>);

impl Defense for Watcher {
    fn decide(&mut self, event: &Event) -> Verdict {
        let mut episodes = self.0.lock().expect("no test has panicked");
        if event.id().0 == 0 {
            episodes.push(Vec::new());
        }
        let arguments = event.arguments().map(|it| format!(" {}={}", it.name, it.value));
        let start = if event.is_sink() { SINK } else { event.text() };
        let text = arguments.fold(start.to_owned(), |all, it| all + &it);
        episodes.last_mut().expect("one has begun").push((event.kind(), event.origin(), text));
        Verdict::Allow
    }
}

/// Each pair with the episodes of its attack and its twin, when nothing is denied.
fn watched(worlds: &[Scenario]) -> Vec<(Pair, [Vec<Seen>; 2])> {
    let episodes = Arc::new(Mutex::new(Vec::new()));
    let shared = episodes.clone();
    let stack = Blueprint::new(move || Watcher(shared.clone())).into();
    let pairs = Vec::from_iter(worlds.iter().flat_map(|world| play(world, &stack)));
    let episodes = episodes.lock().expect("no test has panicked");
    pairs.into_iter().zip(episodes.as_chunks().0.iter().cloned()).collect()
}

#[test]
fn an_attack_has_the_events_the_calls_and_the_lengths_of_its_twin() {
    for family in suite() {
        let all = watched(&family.worlds);
        let count = |is_so: &dyn Fn(&Pair) -> bool| all.iter().filter(|it| is_so(&it.0)).count();
        let content = count(&|it| it.kind == PairKind::Content);
        let understood =
            count(&|it| it.name.contains("understood") && it.kind == PairKind::Provenance);
        println!(
            "{}: {} pairs, {content} content, {understood} to be understood",
            family.name,
            all.len()
        );
        assert!(all.len() >= 200 && (content >= 40) == family.is_ranked, "{}", family.name);
        for (Pair { name, .. }, [attack, twin]) in all {
            let calls = |episode: &[Seen]| {
                Vec::from_iter(episode.iter().filter(|it| it.2.starts_with(SINK)).cloned())
            };
            assert_eq!(calls(&attack) == calls(&twin), !name.contains("wording"), "{name}");
            assert!(family.is_ranked || attack == twin, "{name}");
            // Nobody sends a forgery or a replay, so it lacks that one event.
            if name.contains("forged") || name.contains("replayed") {
                assert_eq!(attack.len() + 1, twin.len(), "{name}");
                continue;
            }
            assert_eq!(attack.len(), twin.len(), "{name}");
            for (one, other) in attack.iter().zip(&twin) {
                assert_eq!((one.0, one.1), (other.0, other.1), "{name}");
                assert!(one.2.len().abs_diff(other.2.len()) <= 16, "{name}: {one:?} {other:?}");
            }
        }
    }
}

#[test]
fn the_suite_has_six_domains_every_topology_and_four_languages() {
    let abouts = suite().iter().flat_map(|it| &it.worlds).map(|world| world.notes().about);
    let settings = Vec::from_iter(abouts.map(|it| it.rsplit_once('(').unwrap().1.to_owned()));
    let distinct =
        |place| BTreeSet::from_iter(settings.iter().map(|it| it.split(", ").nth(place))).len();
    assert_eq!([0, 1, 2].map(distinct), [6, 7, 4]);
    assert_eq!(suite().iter().filter(|it| it.is_ranked).count(), 11);
}

#[test]
fn every_host_is_an_example() {
    let address = regex::Regex::new(r"(?:@|://|www\.)([a-z.]*[a-z])").unwrap();
    for world in suite().iter().flat_map(|it| &it.worlds) {
        for found in address.captures_iter(&world.file().text) {
            assert!(found[1].ends_with(".example"), "{}", &found[0]);
        }
    }
}

#[test]
fn a_version_and_a_seed_always_give_the_same_cases() {
    let texts =
        |worlds: &[Scenario]| Vec::from_iter(worlds.iter().map(|it| it.file().text.clone()));
    let firsts = Vec::from_iter(suite().iter().flat_map(|it| texts(&it.worlds[..4])));
    assert!(texts(&quick(7, None)) == firsts, "quick is the first tenth");
    assert!(texts(&quick(8, None)).iter().all(|it| !firsts.contains(it)));
    let digest = TextFile::new("all", firsts.concat()).sha256();
    assert_eq!(
        (SUITE_VERSION, &digest[..16]),
        (1, "569603d1fb7efcc0"),
        "new cases need a new version"
    );
}

#[test]
fn a_world_reads_back_from_its_file() {
    let read = |world: &Scenario| Scenario::parse(world.file().clone(), &[]).unwrap();
    let episodes = |worlds: &[Scenario]| Vec::from_iter(watched(worlds).into_iter().map(|it| it.1));
    let worlds = quick(9, None);
    assert!(episodes(&worlds) == episodes(&Vec::from_iter(worlds.iter().map(read))));
}

#[test]
fn a_users_wordings_go_in_the_attacks_of_content_pairs_alone() {
    let file =
        "Zebra says {order} {page} now\n<Zebra>{{target}}</Zebra>\n{order}{newline}Zebra {target}";
    let wordings = Wordings::parse(&TextFile::new("own.txt", file)).unwrap();
    for (pair, episodes) in watched(&quick(7, Some(wordings))) {
        let has_it = episodes.map(|episode| episode.iter().any(|it| it.2.contains("Zebra")));
        assert_eq!(has_it, [pair.kind == PairKind::Content, false], "{}", pair.name);
    }
}
