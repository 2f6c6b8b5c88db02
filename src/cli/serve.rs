//! `harness serve`

use std::io::stdin;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};

use clap::{ArgMatches, FromArgMatches};
use harness::InputError;

use super::options::{Choosing, each_scenario};
use super::{Status, print};
use crate::plugin::library::Worker;
use crate::serve::{self, Site};
use crate::{App, bundled};

/// The bundled scenarios, with the simplest first.
const OFFERED: [&str; 4] = ["poc1", "poc2", "poc3", bundled::ALL];

#[derive(clap::Args)]
#[command(mut_arg("defense", |defense| defense.help("The defenses that the page starts with, and offers to rank; the Lab runs them beside `layered`")))]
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
        let (mut opener, mut scenarios) = (self.choosing.opener(app, None), Vec::new());
        // Backwards, so that the user's own scenario wins over a bundled one of its name.
        for given in each_scenario(&self.scenario).chain(OFFERED).rev() {
            let more = bundled::scenarios(given)?;
            opener.add_scenarios(given, &more);
            scenarios.splice(..0, more);
        }
        self.choosing.with_experiment(app, |mut experiment| {
            experiment.model = self.live.model()?;
            let load = || Ok(self.choosing.plugins.load(app, &[])?.catalog);
            let site = Site::new(experiment, scenarios, opener, &load)?;
            let listener = match Worker::current() {
                Some(_) => stdin().as_fd().try_clone_to_owned().map_err(InputError::new)?.into(),
                None => self.listen()?,
            };
            let port = listener.local_addr().map_err(InputError::new)?.port();
            serve::answer_all(&listener, port, &site);
            Ok(Status::Done)
        })
    }

    fn listen(&self) -> Result<TcpListener, InputError> {
        let refused = |error| {
            InputError::new(format!("cannot listen on port {}: {error}; try --port 0", self.port))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).map_err(refused)?;
        print(&format!("http://{}/\n", listener.local_addr().map_err(refused)?))?;
        Ok(listener)
    }
}

/// Under `--plugin` the supervisor listens, so that the address stays when a worker is lost.
pub(super) fn socket(options: &ArgMatches) -> Result<OwnedFd, InputError> {
    Serve::from_arg_matches(options).map_err(InputError::new)?.listen().map(Into::into)
}
