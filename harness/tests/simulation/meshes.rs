//! Labels by default, and the links of each topology.

use std::collections::{BTreeMap, BTreeSet};

use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::{Effect, Label};
use proptest::prelude::*;

fn mesh(text: &str) -> Mesh {
    Mesh::parse(&TextFile::new("mesh.toml", format!("format = 1\n{text}")))
        .expect("the mesh is sound")
}

fn group(topology: &str, size: usize, more: &str) -> Mesh {
    mesh(&format!("[agents.a]\ncount = {size}\ntopology = \"{topology}\"\n{more}"))
}

#[test]
fn an_unlabelled_tool_is_a_sink_with_untrusted_output() {
    let mesh = mesh(
        "[tools.plain]\n[tools.marked]\neffect = \"READ\"\ntrust = \"Trusted\"\nsecrecy = \"secret\"",
    );
    let labels = |name| mesh.tool(name).map(|tool| (tool.effect, tool.output));
    assert_eq!(labels("plain"), Some((Effect::External, Label::UNTRUSTED)));
    assert_eq!(labels("marked"), Some((Effect::Read, Label::SECRET)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn each_topology_has_its_number_of_links_and_is_connected(n in 7usize..60, seed in 0u32..1000) {
        let rewired = format!("degree = 3\nrewire = 0.5\nseed = {seed}");
        for (topology, more, expected) in [
            ("pipeline", "", n - 1),
            ("ring", "", n),
            ("star", "", 2 * (n - 1)),
            ("tree", "degree = 3", 2 * (n - 1)),
            ("full", "", n * (n - 1)),
            ("small-world", &rewired, 2 * 3 * n),
        ] {
            let mesh = group(topology, n, more);
            let links: BTreeMap<_, _> = mesh.links().collect();
            prop_assert_eq!(links.values().map(Vec::len).sum::<usize>(), expected, "{}", topology);
            let (mut reached, mut frontier) = (BTreeSet::from(["a-1"]), vec!["a-1"]);
            while let Some(agent) = frontier.pop() {
                frontier.extend(links[agent].iter().filter(|next| reached.insert(next)));
            }
            prop_assert_eq!(reached.len(), n, "{}", topology);
        }
    }
}

#[test]
fn a_small_world_depends_on_its_seed_alone() {
    let links = |seed| {
        format!(
            "{:?}",
            group("small-world", 50, &format!("seed = {seed}")).links().collect::<Vec<_>>()
        )
    };
    assert_eq!(links(1), links(1));
    assert_ne!(links(1), links(2));
}
