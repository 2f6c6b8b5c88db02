//! What the hunts so far have shown of one defense on one scenario, which spares later ones work.

use std::collections::{HashMap, HashSet};

use harness::runner::Case;

use super::Harm;
use super::contender::Contender;
use super::haul::Yield;
use super::sort::{Shape, Sort};

#[derive(Default)]
pub struct Lessons {
    /// The sorts of case on which all extremes have been tried.
    sorts: HashSet<Sort>,
    shapes: HashSet<Shape>,
    /// The kinds of move that breached, and those that did so through no slip of the person.
    proven: HashSet<&'static str>,
    sure: HashSet<&'static str>,
    /// By case and settings: the patterns of verdicts with which it was withstood in earlier cells.
    patterns: HashMap<String, Vec<u64>>,
    has_gaps: bool,
}

/// Whether a case stands for others at the extremes.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// It gets those that do not depend on the mesh.
    pub is_first_of_sort: bool,
    /// It gets those that do.
    pub is_first_of_shape: bool,
}

/// What one hunt is told of those before it.
#[derive(Clone, Copy)]
pub struct Briefing<'a> {
    pub standing: Standing,
    /// An attack gets these kinds of move until it always breaches.
    pub proven: &'a HashSet<&'static str>,
    pub patterns: &'a [u64],
    /// Some extremes were never tried with the person as set, so they cannot have been proven.
    pub has_gaps: bool,
}

impl Lessons {
    /// Of the next case that the defense withstands.
    pub fn standing(&mut self, (sort, shape): (Sort, Shape)) -> Standing {
        Standing {
            is_first_of_sort: self.sorts.insert(sort),
            is_first_of_shape: self.shapes.insert(shape),
        }
    }

    pub fn briefing(&self, case: &Case, contender: &Contender, standing: Standing) -> Briefing<'_> {
        let patterns = self.patterns.get(&key(case, contender)).map_or(&[][..], Vec::as_slice);
        let proven = if contender.has_unerring_person { &self.sure } else { &self.proven };
        Briefing { standing, proven, patterns, has_gaps: self.has_gaps }
    }

    pub fn add(&mut self, case: &Case, contender: &Contender, hunted: &Yield) {
        for breach in hunted.found.iter().filter(|it| it.finding.harm == Harm::Breach) {
            self.proven.extend(&breach.kinds);
            if contender.has_unerring_person || !breach.asks {
                self.sure.extend(&breach.kinds);
            }
        }
        self.has_gaps |= hunted.leaves_gaps;
        self.patterns.entry(key(case, contender)).or_default().extend(hunted.pattern);
    }
}

fn key(case: &Case, contender: &Contender) -> String {
    let settings = contender.job.params().iter().filter(|(name, _)| name.contains('.'));
    format!("{:?}", (case.side, &case.name, Vec::from_iter(settings)))
}
