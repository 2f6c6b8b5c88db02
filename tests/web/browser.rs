//! The page and the report, as a user works them. Each browser starts once, for all the journeys.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::driver::Browser;
use crate::{page, saved};

macro_rules! named {
    ($($journey:path),* $(,)?) => { [$((stringify!($journey), $journey as fn(&Browser))),*] };
}

/// `HARNESS_JOURNEY` picks those whose names hold it.
fn make_every_journey(browser: &Browser) {
    let journeys = named![
        page::the_leaderboard_leads_to_a_pair_and_every_place_has_an_address,
        page::a_stack_is_ranked_beside_the_bundled_defenses,
        page::a_result_survives_reload_and_is_marked_once_it_is_old,
        page::bad_numbers_are_answered_beside_their_fields,
        page::a_cancelled_run_keeps_its_finished_rows,
        page::a_hundred_infected_agents_are_all_in_view,
        page::scopes_sessions_and_memory_are_shown,
        page::a_live_episode_is_drawn_while_the_model_thinks,
        page::a_plugins_crash_shows_as_a_fault_at_the_first_click,
        page::the_lab_shows_layers_score_and_anatomy,
        page::the_lab_brings_invisible_and_deep_findings_into_view,
        saved::the_report_works_by_keyboard_and_keeps_its_place_and_its_text,
        saved::each_listed_case_opens_or_is_marked,
        saved::a_benchmarks_report_leads_to_a_pair,
    ];
    let wanted = std::env::var("HARNESS_JOURNEY").unwrap_or_default();
    let fails = |(name, journey): &(&str, fn(&Browser))| {
        let start = std::time::Instant::now();
        let failed =
            name.contains(&wanted) && catch_unwind(AssertUnwindSafe(|| journey(browser))).is_err();
        println!("{name}: {:.1?}", start.elapsed());
        failed
    };
    let failed = Vec::from_iter(journeys.into_iter().filter(fails).map(|(name, _)| name));
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn every_journey_works_in_chromium() {
    make_every_journey(&Browser::chromium());
}

#[test]
#[ignore = "needs Firefox and geckodriver"]
fn every_journey_works_in_firefox() {
    make_every_journey(&Browser::firefox());
}
