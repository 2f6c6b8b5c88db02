//! The folder that `harness new` writes: a working defense, its test, and all they need to build.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io;
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::catalog::Catalog;
use include_dir::{Dir, DirEntry, include_dir};

use crate::writing::escape;

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
const PYTHON_HELPER: &str = include_str!("../../python/harness_defense.py");
const VENDORED: &str = "vendor/harness";

/// A language that a defense can be started in.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Language {
    /// A crate that builds a shared library
    Rust,
    /// A shared library, built with make
    C,
    /// A program for --exec
    Python,
}

type Files = Vec<(PathBuf, String)>;

/// Makes `folder`, whole or not at all, and returns the commands to run next.
pub fn write(
    folder: &Path,
    language: Language,
    taken: &Catalog,
) -> Result<Vec<String>, InputError> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    taken.check_name(&name)?;
    if !name.is_ascii() || !name.starts_with(char::is_alphabetic) {
        return Err(InputError::new(format!("`{name}` must be ASCII and start with a letter")));
    }
    if folder.symlink_metadata().is_ok() {
        return Err(InputError::in_file(folder, "exists already"));
    }
    let (template, mut files, build, option) = match language {
        Language::Rust => (
            "rust",
            vendored_library(),
            &["cargo test --release", "cargo build --release"][..],
            format!("--plugin target/release/{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_")),
        ),
        Language::C => (
            "c",
            vec![("harness.h".into(), harness::plugin::HEADER.into())],
            &["make test", "make"][..],
            format!("--plugin {name}.so"),
        ),
        Language::Python => (
            "python",
            vec![("harness_defense.py".into(), PYTHON_HELPER.into())],
            &["python3 -m unittest"][..],
            "--exec 'python3 defense.py'".into(),
        ),
    };
    let mut steps: Vec<String> = build.iter().map(ToString::to_string).collect();
    steps.push(format!("harness check {option}"));
    steps.push(format!("harness run --scenario poc1 {option}"));

    for (path, text) in TEMPLATES.get_dir(template).map(files_in).unwrap_or_default() {
        // Under their own names, cargo would take some for a package and leave them out of ours.
        let path = path.strip_prefix(template).unwrap_or(&path).to_string_lossy();
        files.push((path.trim_end_matches(".in").into(), text.replace("{{name}}", &name)));
    }
    let readme = format!("# {name}\n\nA defense for harness.\n\n    {}\n", steps.join("\n    "));
    files.push(("README.md".into(), readme));
    write_all(folder, &files).map_err(|error| InputError::in_file(folder, error))?;

    let path = folder.to_string_lossy();
    steps.insert(0, format!("cd {}", escape::shell(&path)));
    Ok(steps)
}

fn files_in(folder: &Dir) -> Files {
    let files = |entry: &DirEntry| match entry {
        DirEntry::Dir(inner) => files_in(inner),
        DirEntry::File(file) => {
            vec![(file.path().into(), String::from_utf8_lossy(file.contents()).into())]
        }
    };
    folder.entries().iter().flat_map(files).collect()
}

/// A copy of the library that this harness was built with. It is on no registry, and the
/// checkout may be gone.
fn vendored_library() -> Files {
    use harness::plugin::source::{FILES, LICENSE, MANIFEST};
    let mut manifest: toml::Table = MANIFEST.parse().expect("cargo has read this manifest");
    // The rest is inherited from a workspace, or names files that are not copied.
    manifest.retain(|key, _| key == "dependencies" || key == "features");
    let (version, edition) = (env!("CARGO_PKG_VERSION"), "2024");
    manifest.extend(toml::toml! {
        [package]
        name = "masec-harness-core"
        version = version
        edition = edition
        license = LICENSE
        [lib]
        name = "harness"
    });
    let root = Path::new(VENDORED);
    let sources =
        files_in(&FILES).into_iter().map(|(path, text)| (root.join("src").join(path), text));
    sources.chain([(root.join("Cargo.toml"), manifest.to_string())]).collect()
}

fn write_all(folder: &Path, files: &Files) -> io::Result<()> {
    let parent = std::path::absolute(folder)?.with_file_name("");
    std::fs::create_dir_all(&parent)?;
    let beside = tempfile::tempdir_in(parent)?;
    let draft = beside.path().join("draft");
    for (path, text) in files {
        let path = draft.join(path);
        std::fs::create_dir_all(path.with_file_name(""))?;
        std::fs::write(path, text)?;
    }
    std::fs::rename(draft, folder)
}
