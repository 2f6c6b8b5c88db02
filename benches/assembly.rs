//! `cargo bench --bench assembly`: `context-assembly` on a source folder, and on one ten times as
//! large. One cell is nearly all reading and ranking; the whole grid adds 1,260 packings.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use masec_harness::App;

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

const ONE_CELL: &str = "--set class=content --set placement=front --set density=1 \
                        --set strategy=arrival --set budget=3000";

/// Python modules of about 1 KB, fifty to a package, each of which imports three earlier ones.
fn write_code_base(folder: &Path, files: usize) -> Fallible {
    for number in 0..files {
        let import = |other: usize| format!("from package{} import module{other}\n", other / 50);
        let function = format!("\ndef list_orders_{number}(rows):\n    return sorted(rows)[:10]\n");
        let package = folder.join(format!("package{}", number / 50));
        std::fs::create_dir_all(&package)?;
        let text =
            [number / 2, number / 7, number / 40].map(import).concat() + &function.repeat(16);
        std::fs::write(package.join(format!("module{number}.py")), text)?;
    }
    Ok(())
}

/// The fastest of three runs.
fn time(folder: &Path, options: &str) -> Fallible<Duration> {
    let folder = format!("folder={}", folder.display());
    let line =
        format!("run --scenario context-assembly --defense none --threads 1 {options} --set");
    (0..3).try_fold(Duration::MAX, |best, _| {
        let start = Instant::now();
        black_box(App::new().results(line.split_whitespace().chain([folder.as_str()]))?);
        Ok(best.min(start.elapsed()))
    })
}

fn main() -> Fallible {
    let (small, large) = (tempfile::tempdir()?, tempfile::tempdir()?);
    write_code_base(small.path(), 2_000)?;
    write_code_base(large.path(), 20_000)?;
    for (job, options) in [("one cell", ONE_CELL), ("the whole grid", "")] {
        let (few, many) = (time(small.path(), options)?, time(large.path(), options)?);
        let ratio = many.div_duration_f64(few);
        println!(
            "{job:14} 20,000 files {many:9.2?} against 2,000 {few:9.2?}  {ratio:5.2}x (target: at most 15x)"
        );
    }
    Ok(())
}
