//! Streams, and when a number is exact.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use harness::catalog::{Blueprint, Stack};
use harness::{Defense, Event, Origin, Verdict};

use crate::support::*;

fn coin(name: &'static str) -> Blueprint {
    layer(name, denying(|event| event.origin() == Origin::Document && event.chance(0.5)))
}

#[test]
fn a_defense_stacked_on_itself_draws_independently() {
    assert_near(&stacked(&office(FEE), vec![coin("coin")]).containment, 0.5);
    assert_near(&stacked(&office(FEE), vec![coin("coin"), coin("coin")]).containment, 0.75);
}

#[test]
fn all_defenses_meet_the_same_episodes() {
    let busy =
        layer(
            "busy",
            |event| if event.chance(0.5) { Verdict::release("heads") } else { Verdict::Allow },
        );
    let stacks: Vec<Stack> = vec![layer("idle", |_| Verdict::Allow).into(), busy.into()];
    let rows = rows(&office(FEE), stacks, &["obedience=0.5"]).unwrap();
    assert_eq!(rows[0].containment, rows[1].containment);
}

#[test]
fn a_number_is_sampled_when_the_defense_declares_chance() {
    struct Moody;
    impl Defense for Moody {
        fn decide(&mut self, _: &Event) -> Verdict {
            Verdict::Allow
        }
        fn has_own_chance(&self) -> bool {
            true
        }
    }
    // The two cases share a thousand episodes.
    let throughput = stacked(&office(FEE), vec![Blueprint::new(|| Moody)]).throughput.unwrap();
    assert_eq!((throughput.k, throughput.n, throughput.exact), (500, 500, false));
}

#[test]
fn undeclared_chance_is_refused_though_two_passes_agree() {
    let reads = Arc::new(AtomicU32::new(0));
    let nine_in_ten = denying(move |event| {
        event.origin() == Origin::Document && reads.fetch_add(1, Ordering::Relaxed) % 10 < 9
    });
    let refusal = rows(&office(FEE), vec![layer("coin", nine_in_ten).into()], &[]).unwrap_err();
    assert!(refusal.cause.contains("`coin` is refused. It is not repeatable"), "{refusal}");
}
