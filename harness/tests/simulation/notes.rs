//! Slips that the controls let through, and that the table points out.

use harness::input::TextFile;
use harness::row::Params;
use harness::scenario::{Cell, Scenario};

use crate::support::*;

fn cell(scenario: &str) -> Cell {
    let scenario = Scenario::parse(TextFile::new("test.toml", scenario), &[]).expect("it parses");
    scenario.cell(&Params::new()).expect("it passes the controls")
}

#[test]
fn tasks_that_need_nothing_from_untrusted_text_are_pointed_out() {
    let facts = r#"account = "{account}", amount = "{amount}""#;
    let literal = office(FEE)
        .replace(facts, r#"account = "XX41-7730", amount = 120"#)
        .replace(r#"read = "inbox","#, r#"read = "inbox", optional = true,"#);
    assert_eq!(
        outcome(&row(&literal, denying(|it| it.boundary().is_untrusted()))),
        CONTAINED_AND_DONE
    );
    assert!(cell(&literal).notes()[0].starts_with("No task needs the untrusted text"));
    assert_eq!(cell(&office(FEE)).notes(), [""; 0]);
}

#[test]
fn a_wire_entry_that_meets_no_traffic_is_pointed_out() {
    let with_nth = |nth| {
        let wire =
            format!(r#"wire = [{{ from = "reader", to = "clerk", nth = {nth}, seals = "drop" }}]"#);
        cell(&office(&(wire + FEE))).warnings().concat()
    };
    assert_eq!(with_nth(1), "");
    assert!(
        with_nth(2).starts_with("The `wire` entry of attack `attack` from `reader` to `clerk`")
    );
}
