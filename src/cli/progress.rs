//! A progress bar on stderr, drawn only on a terminal.

use harness::runner::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} episodes, {elapsed}");
        Self(
            ProgressBar::new(0)
                .with_style(style.expect("the template is well formed"))
                .with_finish(ProgressFinish::AndClear),
        )
    }
}

impl Progress for Bar {
    fn planned(&self, episodes: u64) {
        self.0.inc_length(episodes);
    }

    fn played(&self, episodes: u64) {
        self.0.inc(episodes);
    }
}
