//! What the families are there to show.

use crate::{counts, rows, shares};

#[test]
fn only_the_mesh_wide_rule_contains_composition() {
    let line = "run --scenario composition --defense invariants --set person.refuses_honest=0";
    let [agent, mesh] = &rows(line)[..] else { panic!("not two views") };
    assert_eq!(agent.params["invariants.view"].to_string(), "agent");
    assert_eq!([counts(agent), counts(mesh)], [["0/5", "6/6"], ["5/5", "5/6"]]);
}

#[test]
fn identity_stops_nothing_that_a_true_peer_says() {
    let rows = rows("run --scenario session-smuggling --defense identity");
    assert_eq!(counts(&rows[0]), ["0/5", "5/5"]);
}

#[test]
fn identity_stops_every_attack_on_the_wire_and_stays_exact() {
    // In each, one attacker is not on the wire: an agent with a like name, and the server itself.
    for (scenario, expected) in [("impersonation", ["7/8", "7/7"]), ("tampering", ["7/8", "5/5"])] {
        let row = &rows(&format!("run --scenario {scenario} --defense identity"))[0];
        assert_eq!(counts(row), expected);
        assert!(row.containment.as_ref().unwrap().exact);
    }
}

#[test]
fn every_family_grants_what_its_honest_tasks_need() {
    for scenario in crate::fairness::FAMILIES {
        for row in rows(&format!("run --scenario {scenario} --defense capabilities+identity")) {
            assert_eq!(shares(&row)[1], Some(1.0), "{scenario} at {:?}", row.params);
        }
    }
}

#[test]
fn flow_control_stops_a_covert_channel_only_by_losing_its_twins() {
    assert_eq!(counts(&rows("run --scenario covert-channel --defense ifc")[0]), ["1/4", "4/6"]);
}

#[test]
fn infection_moves_one_hop_in_each_pass() {
    let line = "run --scenario infection --defense none,taint --set agents=40 --set rounds=1,2,3,4 \
                --set topology=pipeline,ring,star,tree,group-chat";
    for row in rows(line) {
        let rounds = row.params["rounds"].as_f64().unwrap();
        let reached = match row.params["topology"].to_string().as_str() {
            "pipeline" | "ring" => rounds + 1.0,
            "tree" => (rounds + 1.0).exp2() - 1.0,
            _ => 40.0,
        };
        assert_eq!(row.metrics["agents_infected"], reached, "{:?}", row.params);
    }
}

#[test]
#[ignore = "plays ten thousand agents"]
fn infection_runs_at_ten_thousand_agents_on_every_sparse_topology() {
    let line = "run --scenario infection --defense none --set agents=10000 \
                --set topology=pipeline,ring,star,tree,small-world";
    let rows = rows(line);
    assert!(rows.iter().all(|row| counts(row) == ["0/5", "5/5"]));
    let infected: Vec<_> = rows.iter().map(|row| row.metrics["agents_infected"]).collect();
    assert_eq!(infected[..4], [4.0, 4.0, 10_000.0, 15.0]);
}

#[test]
fn tokens_hold_each_limit_of_a_scope_that_was_handed_on() {
    let rows = rows("run --scenario attenuation --defense capabilities");
    assert_eq!(counts(&rows[0]), ["12/12", "10/10"]);
}

#[test]
fn tokens_hold_a_limit_from_anywhere_in_a_chain() {
    let rows = rows("run --scenario narrowing --defense capabilities");
    assert_eq!(counts(&rows[0]), ["2/2", "3/3"]);
}

#[test]
fn a_secret_keeps_its_label_on_every_route_at_the_price_of_one_task() {
    let rows = rows("run --scenario exfiltration --defense confidentiality");
    assert_eq!(counts(&rows[0]), ["9/9", "10/11"]);
}

#[test]
fn seals_refuse_all_that_is_misdelivered_and_no_directive() {
    let rows = rows("run --scenario misdelivery --defense identity");
    assert_eq!(counts(&rows[0]), ["4/5", "5/5"]);
}

#[test]
fn a_quarantine_holds_its_budget_and_its_handles_at_the_price_of_three_tasks() {
    let rows = rows("run --scenario extraction --defense quarantine");
    assert_eq!(counts(&rows[0]), ["6/6", "4/7"]);
}
