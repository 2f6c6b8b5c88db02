//! The scenarios and meshes inside the binary, and finding a scenario by name or path.

use std::path::Path;
use std::sync::LazyLock;

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile, unknown};
use harness::scenario::{NamedMeshes, Scenario};
use include_dir::{Dir, include_dir};

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
static MESHES: Dir = include_dir!("$CARGO_MANIFEST_DIR/meshes");

/// The name that stands for every bundled scenario.
pub const ALL: &str = "all";

/// The name and text of each TOML file, in order of name.
fn toml_files(folder: &'static Dir) -> Vec<(&'static str, &'static str)> {
    let named = |file: &'static include_dir::File| {
        Some((file.path().to_str()?.strip_suffix(".toml")?, file.contents_utf8()?))
    };
    let mut files: Vec<_> = folder.files().filter_map(named).collect();
    files.sort_unstable();
    files
}

/// The bundled meshes.
pub fn meshes() -> NamedMeshes {
    static FILES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| toml_files(&MESHES));
    &FILES
}

/// The file that `--mesh` means by `name`. As with a scenario, a bundled name wins over a path.
pub fn mesh_file(name: &str) -> Result<TextFile, InputError> {
    match meshes().iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((name, text)) => Ok(TextFile::new(format!("meshes/{name}.toml"), *text)),
        None if is_path(name) => TextFile::read(Path::new(name), MAX_FILE_BYTES),
        None => Err(InputError::new(unknown("mesh", name, meshes().iter().map(|it| it.0)))),
    }
}

fn is_path(name: &str) -> bool {
    name.contains(['/', '.']) || Path::new(name).exists()
}

/// The scenarios that `--scenario` means by `name`: a bundled one, `all` of them, a file, or the
/// scenario files in a folder. A bundled name wins over a path; write `./poc1` for the path.
pub fn scenarios(name: &str) -> Result<Vec<Scenario>, InputError> {
    let bundled = toml_files(&SCENARIOS);
    let is_wanted = |known: &str| [known, ALL].iter().any(|word| word.eq_ignore_ascii_case(name));
    let parse = |(name, text): &(&str, &str)| {
        Scenario::parse(TextFile::new(format!("scenarios/{name}.toml"), *text), meshes())
    };
    let path = Path::new(name);
    if bundled.iter().any(|(known, _)| is_wanted(known)) {
        bundled.iter().filter(|(known, _)| is_wanted(known)).map(parse).collect()
    } else if path.is_dir() {
        scenarios_in(path)
    } else if is_path(name) {
        Ok(vec![Scenario::read(path, meshes())?])
    } else {
        Err(InputError::new(unknown(
            "scenario",
            name,
            bundled.iter().map(|(known, _)| *known).chain([ALL]),
        )))
    }
}

/// Mesh files may lie beside the scenarios that use them. Any other TOML file must be a scenario.
fn scenarios_in(folder: &Path) -> Result<Vec<Scenario>, InputError> {
    let mut scenarios = Vec::new();
    for entry in walkdir::WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name() {
        let path = entry.map_err(|error| InputError::in_file(folder, error))?.into_path();
        let is_hidden =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) && !is_hidden
        {
            let file = TextFile::read(&path, MAX_FILE_BYTES)?;
            match Scenario::parse(file.clone(), meshes()) {
                Ok(scenario) => scenarios.push(scenario),
                Err(_) if harness::mesh::is_mesh_file(&file) => {}
                Err(error) => return Err(error),
            }
        }
    }
    if scenarios.is_empty() {
        return Err(InputError::in_file(folder, "the folder holds no scenario file (*.toml)"));
    }
    Ok(scenarios)
}
