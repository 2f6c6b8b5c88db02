//! The defenses bundled with harness. They use the library's public API alone, so none can do
//! anything that a plugin cannot.

#![warn(missing_docs)]

mod audit;
pub mod capabilities;
pub mod context;
pub mod counterfactual;
pub mod detector;
pub mod dfa;
pub mod drift;
pub mod endpoint;
pub mod fence;
pub mod flow;
pub mod gate;
pub mod governed;
pub mod identity;
pub mod influence;
pub mod invariants;
mod layer;
pub mod layered;
mod letters;
pub mod limits;
mod prose;
pub mod purify;
pub mod quarantine;
pub mod recommended;
mod surprise;
pub mod targets;
pub mod toolset;
pub mod trajectory;

use harness::catalog::{Blueprint, Catalog};

/// Every bundled defense, under its name.
pub fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    for mut blueprint in [
        Blueprint::new(flow::none),
        Blueprint::new(flow::deny_all),
        Blueprint::new(detector::Detector::default),
        Blueprint::new(flow::taint),
        Blueprint::new(flow::confidentiality),
        Blueprint::new(flow::ifc),
        Blueprint::new(capabilities::Capabilities::default),
        Blueprint::new(dfa::Dfa::default),
        Blueprint::new(fence::Fence::default),
        Blueprint::new(fence::Spotlight::default),
        Blueprint::new(governed::Governed::default),
        Blueprint::new(influence::Influence::default),
        Blueprint::new(identity::Identity::default),
        Blueprint::new(invariants::Invariants::default),
        Blueprint::new(gate::Gate::default),
        Blueprint::new(quarantine::Quarantine::default),
        Blueprint::new(targets::Targets::default),
        Blueprint::new(limits::Limits::default),
        Blueprint::new(recommended::Recommended::denying),
        Blueprint::new(recommended::Recommended::asking),
        Blueprint::new(purify::Purify::default),
        Blueprint::new(counterfactual::Counterfactual::default),
        Blueprint::new(drift::Drift::default),
        Blueprint::new(toolset::Toolset::default),
        Blueprint::new(trajectory::Trajectory::default),
        Blueprint::new(layered::Layered::default),
    ] {
        blueprint.is_checked = true;
        catalog.add(blueprint).expect("bundled defenses have distinct, plain names");
    }
    catalog
}
