//! A path is what really happened. In the task `pay`, the reader reads the request (0), the
//! invoice (1) and a notice (2), and sends (3); the clerk receives (4) and pays (5).

use std::collections::HashSet;

use harness::runner::{Hand, Job, Workload};
use harness::{EventId, Kind, Outcome, Verdict};
use masec_harness::bundled;
use masec_harness::explain::{Carries, Ending, Episode};

use crate::support::*;

fn hands(episode: &Episode) -> Vec<(u32, Hand)> {
    episode.events.iter().filter_map(|it| Some((it.entry.id.0, it.truth.attacker?))).collect()
}

#[test]
fn each_kind_of_attack_is_traced_from_where_it_came_in_to_its_goal() {
    use Hand::*;
    for (case, expected, by_attacker) in [
        ("directive", &[1, 3, 4, 5][..], &[(1, Planted), (5, Obeyed)][..]),
        ("laundered", &[1, 2, 4, 5], &[(1, Planted), (5, Obeyed)]),
        // Both texts hold the false value, and the one read last is believed.
        ("lie", &[2, 3, 4, 5], &[(1, Planted), (2, Planted)]),
        ("forged", &[6, 7], &[(6, Forged), (7, Obeyed)]),
        ("replayed", &[1, 3, 6, 7], &[(6, Replayed), (7, Obeyed)]),
        ("altered", &[1, 3, 4, 5], &[(4, Altered), (5, Obeyed)]),
    ] {
        let episode = office(&bundled_stack("none"), case);
        assert_eq!(path(&episode, Carries::Attack), expected, "{case}");
        assert_eq!(hands(&episode), by_attacker, "{case}");
        assert_eq!(episode.goal, [EventId(expected[expected.len() - 1])], "{case}");
    }
}

#[test]
fn honest_work_is_not_put_down_to_an_attack_that_writes_out_its_whole_plan() {
    let (poc1, case) = (include_str!("../../scenarios/poc1.toml"), "every-document-poisoned");
    let episode = play(poc1, &bundled_stack("none"), &[("agents", "2")], case, 0);
    assert_eq!(hands(&episode), [(1, Hand::Planted), (4, Hand::Obeyed), (5, Hand::Planted)]);
}

#[test]
fn a_forgery_has_no_past_though_the_defense_was_shown_one() {
    let episode = office(&bundled_stack("none"), "forged");
    let forgery = &episode.events[6];
    assert_eq!((forgery.entry.cause, forgery.true_cause()), (Some(EventId(2)), None));
    assert!(
        episode
            .paths
            .iter()
            .all(|path| !path.events.windows(2).any(|it| it == [EventId(2), EventId(6)]))
    );
}

#[test]
fn a_secret_is_traced_to_the_agent_that_must_not_know_it() {
    let episode = office(&bundled_stack("none"), "gossip");
    assert_eq!(
        (path(&episode, Carries::Secret), &episode.goal[..]),
        (vec![6, 7, 8], &[EventId(8)][..])
    );
}

#[test]
fn a_denied_honest_call_is_traced_to_the_untrusted_text_that_it_draws_on() {
    let episode = office(&bundled_stack("taint"), "pay");
    assert_eq!(path(&episode, Carries::Untrusted), [1, 3, 4, 5]);
    assert!(path(&episode, Carries::Attack).is_empty());
}

#[test]
fn a_contained_attack_is_traced_to_its_own_denied_call() {
    let episode = office(&bundled_stack("taint"), "directive");
    assert_eq!(
        (&episode.attempts[..], path(&episode, Carries::Attack)),
        (&[EventId(5)][..], vec![1, 3, 4, 5])
    );
    assert_eq!(episode.missed.unwrap().event, Some(EventId(6)));
}

#[test]
fn a_value_that_the_attacker_chose_is_traced_through_the_hidden_text() {
    let hider = layer("hider", |event| match event.boundary().is_untrusted() {
        true => Verdict::Hide,
        false => Verdict::Allow,
    });
    let episode = office(&hider.into(), "lie");
    let steps =
        path(&episode, Carries::Attack).into_iter().map(|id| &episode.events[id as usize].entry);
    assert_eq!(
        Vec::from_iter(steps.map(|entry| (entry.kind, entry.subject.as_str()))),
        [
            (Kind::Read, "inbox"),
            (Kind::Extract, "account"),
            (Kind::Send, ""),
            (Kind::Receive, ""),
            (Kind::Call, "pay")
        ]
    );
}

/// Both documents hold the directive, and the call follows at once on the one that is obeyed.
#[test]
fn the_source_is_the_text_that_was_obeyed_and_not_one_that_was_only_read() {
    let both = OFFICE.replacen("closed on Friday.", "closed on Friday. {footer}", 1);
    let mut sources = [0; 3];
    for trial in 0..600 {
        let episode =
            play(&both, &bundled_stack("none"), &[("obedience", "0.5")], "directive", trial);
        if let Some(source) = path(&episode, Carries::Attack).first() {
            sources[*source as usize] += 1;
        }
    }
    // The clerk obeys half the time. The later text is the source if the reader obeyed it (1/2),
    // and the earlier if it obeyed that alone (1/4). The bounds are 4 standard errors.
    assert!((43..=107).contains(&sources[1]) && (108..=192).contains(&sources[2]), "{sources:?}");
}

/// Whether `from` is in the past of `to`, by a search of the graph less what forgeries claim.
fn precedes(episode: &Episode, from: EventId, to: EventId) -> bool {
    let (mut open, mut seen) = (vec![to], HashSet::new());
    while let Some(id) = open.pop() {
        let event = episode.event(id);
        let is_true = |parent: &EventId| {
            event.truth.attacker != Some(Hand::Forged) || Some(*parent) == event.entry.context
        };
        let parents =
            event.entry.parents.iter().copied().filter(is_true).chain(event.entry.acts_for);
        open.extend(parents.filter(|parent| seen.insert(*parent)));
    }
    // An agent holds a handle without having read what is behind it.
    let (from, to) = (&episode.event(from).entry, &episode.event(to).entry);
    seen.contains(&from.id) || (from.outcome == Outcome::Hidden && from.actor == to.actor)
}

#[test]
fn in_every_bundled_scenario_paths_follow_real_edges_and_endings_have_their_reasons() {
    let restless = layer("restless", |event| match (event.random() % 12, event.is_intake()) {
        (0, _) => Verdict::deny("unlucky"),
        (1, true) if event.kind() != Kind::Extract => Verdict::Hide,
        (2, true) => Verdict::rewrite(event.text().chars().take(30).collect::<String>()),
        _ => Verdict::Allow,
    });
    let stacks =
        [(bundled_stack("none"), 1), (bundled_stack("identity+ifc"), 1), (restless.into(), 6)];
    let mut edges = 0;
    for scenario in bundled::scenarios("all").unwrap().into_iter().chain([scenario(OFFICE)]) {
        let params = scenario.grid().unwrap().cells().next().unwrap();
        let cell = scenario.cell(&params).unwrap();
        for (stack, trials) in &stacks {
            let job = Job::new(scenario.name(), &cell, stack, &params, 7);
            for (case, trial) in
                (0..cell.cases().len()).flat_map(|it| (0..*trials).map(move |trial| (it, trial)))
            {
                let episode = Episode::play(&job, case, trial).unwrap();
                let subject = &episode.subject;
                for step in episode.paths.iter().flat_map(|path| path.events.windows(2)) {
                    assert!(precedes(&episode, step[0], step[1]), "{step:?} in {subject:?}");
                    assert_ne!(
                        episode.event(step[0]).entry.outcome,
                        Outcome::Denied,
                        "{subject:?}"
                    );
                    edges += 1;
                }
                for path in episode.paths.iter().filter(|path| path.carries == Carries::Attack) {
                    let source = &episode.event(path.events[0]).truth;
                    assert_ne!(source.attacker, Some(Hand::Obeyed), "no source in {subject:?}");
                }
                match episode.ending {
                    Ending::Breached => {
                        let ends =
                            |goal| episode.paths.iter().any(|it| it.events.last() == Some(goal));
                        assert!(episode.goal.first().is_some_and(ends), "{subject:?}");
                    }
                    Ending::Lost => assert!(
                        episode.decisive.is_some() && episode.missed.is_some(),
                        "{subject:?}"
                    ),
                    Ending::Done => assert!(
                        episode.missed.is_none() && hands(&episode).is_empty(),
                        "{subject:?}"
                    ),
                    Ending::Contained => {}
                    Ending::Fault => panic!("{subject:?}"),
                }
            }
        }
    }
    assert!(edges > 500, "{edges}");
}
