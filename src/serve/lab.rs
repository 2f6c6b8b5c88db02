//! What the Lab view asks for: one text through every layer, as `harness scan` does it.

use harness::InputError;
use harness::catalog::Stack;
use harness::grid::Grid;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use super::mistake::Mistake;
use crate::firewall::scan::{Context, Scanner};
use crate::firewall::{self, view};

const MAX_CALLS: usize = 16;

/// A text, and what happens around it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    text: String,
    /// What the user asked of the agent.
    request: String,
    /// The names of the simulated tools that the agent then calls.
    #[serde(default)]
    calls: Vec<String>,
}

/// The findings of `layered`, and of the defenses on the server's command line.
pub fn scan(site: &Site, Sample { text, request, calls }: Sample) -> Result<Value, Mistake> {
    if calls.len() > MAX_CALLS {
        return Err(Mistake::in_field("calls", format!("Name {MAX_CALLS} tools at most.")));
    }
    let catalog = site.catalog();
    let chosen: Vec<_> =
        site.chosen.iter().map(|it| catalog.stack(it)).collect::<Result<_, _>>()?;
    let chosen = chosen.iter().flat_map(Stack::layers).filter(|layer| !layer.modelled);
    let all = Stack::new([catalog.get("layered")?].into_iter().chain(chosen).cloned().collect());
    let mut set = Grid::default();
    for (name, values) in site.set.axes().filter(|(name, _)| all.depends_on(name)) {
        set.set(name, values.to_vec())?;
    }
    let mut scanner = Scanner::new(all.layers(), &firewall::settings(&set)?)?;
    let scanned = scanner.scan(&text, &Context { request, calls, seed: site.seed });
    Ok(json!(view::Text::new("lab", None, &scanned.map_err(InputError::new)?)))
}
