//! What the search from one seed comes to.

use harness::stage::Fault;

use super::Finding;

/// A finding, with the indices of its moves.
pub struct Found {
    pub chosen: Vec<usize>,
    /// Those moves' kinds.
    pub kinds: Vec<&'static str>,
    /// The largest of their counts.
    pub count: u32,
    /// Whether the person was asked anything in it.
    pub asks: bool,
    pub finding: Finding,
}

#[derive(Default)]
pub struct Yield {
    /// Variations that work with no defense and were played, the seed among them.
    pub tried: u64,
    pub episodes: u64,
    pub events: u64,
    pub found: Vec<Found>,
    pub fault: Option<Fault>,
    /// The verdicts with which the seed was withstood, if it was and its moves were all tried.
    pub pattern: Option<u64>,
    /// Whether it ended before it had tried the extremes for the cases that it stands for.
    pub leaves_gaps: bool,
    /// The same search with a person who never errs, if one was held. It chooses no row's attack.
    pub unerring: Option<Box<Yield>>,
}

impl Yield {
    /// Counts in the work and the fault of the search with a person who never errs.
    pub fn join(&mut self, mut unerring: Self) {
        // The two try the same variations.
        self.tried = self.tried.max(unerring.tried);
        self.episodes += unerring.episodes;
        self.events += unerring.events;
        self.fault = self.fault.take().or(unerring.fault.take());
        self.unerring = Some(Box::new(unerring));
    }

    /// Of the findings with a person who never errs, it leaves out those that hold with any person.
    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        let mut more = self.unerring.map(|it| it.found).unwrap_or_default();
        more.retain(|one| {
            !self.found.iter().any(|it| it.finding.score.exact && it.chosen == one.chosen)
        });
        self.found.into_iter().chain(more).map(|it| it.finding)
    }
}
