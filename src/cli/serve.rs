//! `harness serve`

use std::net::{Ipv4Addr, TcpListener};

use harness::InputError;

use super::options::Choosing;
use super::{Status, print};
use crate::plugin::library::Worker;
use crate::serve::{self, Bench};
use crate::{App, bundled};

/// The bundled scenarios, with the simplest first.
const OFFERED: [&str; 4] = ["poc1", "poc2", "poc3", bundled::ALL];

#[derive(clap::Args)]
#[command(mut_arg("plugin", |plugin| plugin.hide(true)))]
#[command(mut_arg("defense", |defense| defense.help("The defenses that the page starts with; the Lab runs them beside `layered`")))]
pub struct Serve {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = 7878, value_name = "N")]
    port: u16,
    /// Offer a scenario file, or a folder of them, beside the bundled ones; may be repeated
    #[arg(long, short, value_name = "NAME|FILE|DIR")]
    scenario: Vec<String>,
    #[command(flatten)]
    choosing: Choosing,
    #[command(flatten)]
    live: super::live::Live,
}

impl Serve {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        if Worker::current().is_some() {
            return Err(InputError::new(
                "serve takes no --plugin, since a library's crash would end the server; \
                 `harness run --plugin FILE.so --out DIR` writes a report with its episodes",
            ));
        }
        let (mut opener, mut scenarios) = (self.choosing.opener(app, None), Vec::new());
        // Backwards, so that the user's own scenario wins over a bundled one of its name.
        for given in self.scenario.iter().map(String::as_str).chain(OFFERED).rev() {
            let more = bundled::scenarios(given)?;
            opener.add_scenarios(given, &more);
            scenarios.splice(..0, more);
        }
        self.choosing.with_experiment(app, |mut experiment| {
            experiment.model = self.live.model()?;
            let bench = Bench::new(experiment, scenarios, opener)?;
            let refused = |error| {
                InputError::new(format!(
                    "cannot listen on port {}: {error}; try --port 0",
                    self.port
                ))
            };
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).map_err(refused)?;
            let address = listener.local_addr().map_err(refused)?;
            print(&format!("http://{address}/\n"))?;
            serve::answer_all(&listener, address.port(), &bench);
            Ok(Status::Done)
        })
    }
}
