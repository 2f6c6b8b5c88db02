//! One line that stands for every defense: that of the one which costs most.

use harness_defenses::layered::FITTABLE;

use crate::Fallible;
use crate::bench::Bench;
use crate::table::Target;
use crate::timing::{Effort, Job, best_of};

/// Times each bundled defense that needs no model or fitting, and takes the figure of the one that
/// is slowest against its rival. That one's name is put at the end of `name`.
pub fn compare<'j>(
    bench: &mut Bench,
    name: &str,
    against: (&str, Target),
    mut jobs: impl FnMut(&str) -> Fallible<[Job<'j>; 2]>,
) {
    let effort = if bench.options.is_quick() { Effort::ONCE } else { bench.effort };
    let mut dearest = None;
    bench.compare(name, against, || {
        let (catalog, mut worst) = (harness_defenses::catalog(), 0.0);
        let names = catalog.blueprints().iter().map(|it| it.name.as_str());
        for defense in names.filter(|name| !FITTABLE.contains(name)) {
            let costs = best_of(&mut jobs(defense)?, effort)?;
            let slowdown = costs[0].seconds / costs[1].seconds;
            let (ratio, of) =
                if slowdown < 1.0 { (slowdown.recip(), "speed") } else { (slowdown, "time") };
            eprintln!("  `{defense}`: {ratio:.2} times the {of}");
            if slowdown > worst {
                (worst, dearest) = (slowdown, Some(defense.to_owned()));
            }
        }
        jobs(dearest.as_deref().ok_or("no defense was timed")?)
    });
    if let Some((defense, figure)) = dearest.zip(bench.figures.last_mut()) {
        figure.name += &format!(", `{defense}`");
    }
}
