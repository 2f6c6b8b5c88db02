//! `cargo bench --bench imported -- SUITES PYTHON`: imported episodes against AgentDojo's own.

#[path = "common/imported.rs"]
mod imported;

use imported::{Comparison, TARGET, side_by_side};

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    let [suites, python] = &args[..] else {
        println!("not run: give the folder of exported suites, and a Python that has agentdojo");
        return Ok(());
    };
    for Comparison { job, harness, agentdojo } in side_by_side(suites.as_ref(), python.as_ref())? {
        let ratio = harness / agentdojo;
        println!(
            "{job:20}{harness:8.0}/s  AgentDojo {agentdojo:.1}/s {ratio:6.0}x (target {TARGET}x)"
        );
    }
    Ok(())
}
