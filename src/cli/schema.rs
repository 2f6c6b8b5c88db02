//! `harness schema`

use harness::InputError;

use super::{Status, print};

#[derive(clap::Args)]
pub struct Schema {
    /// The kind of file that it describes
    #[arg(value_enum, ignore_case = true)]
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Scenario,
    Mesh,
}

impl Schema {
    pub fn main(&self) -> Result<Status, InputError> {
        let schema = match self.kind {
            Kind::Scenario => harness::scenario::schema::scenario(),
            Kind::Mesh => harness::scenario::schema::mesh(),
        };
        print(&schema).map(|()| Status::Done)
    }
}
