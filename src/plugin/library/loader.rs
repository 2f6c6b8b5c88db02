//! Opens a library and checks its table.

use std::error::Error;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use harness::plugin::abi::{self, Decide, Plugin, read_c_string};

use super::board::Board;
use super::log::Identity;

/// A plugin's table, known to be of our version and to have a `decide`.
#[derive(Clone, Copy)]
pub struct Table {
    pub plugin: Plugin,
    pub decide: Decide,
}

// SAFETY: its pointers lead to constant data and to code, which the header lets any thread use.
unsafe impl Sync for Table {}

/// The table and identity of the library at `path`, or what is wrong with it.
pub fn load(path: &Path, board: &Board, index: usize) -> Result<(Table, Identity), String> {
    // A bare file name would be looked up on the library path.
    let path = std::path::absolute(path).map_err(|error| error.to_string())?;
    if let Some((length, whole)) = truncation(&path) {
        return Err(format!("is truncated: it has {length} of its {whole} bytes"));
    }
    let slot = board.take(index).ok_or("is one plugin too many")?;
    // SAFETY: none can be had. The user asked for this code to run, and the supervisor deals with
    // a crash.
    let opened = slot.watch(|| unsafe { open(&path) });
    slot.free();
    opened
}

unsafe fn open(path: &Path) -> Result<(Table, Identity), String> {
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
        format!("cannot be loaded as a shared library: {}", error.source().unwrap_or(&error))
    })?;
    // Unloading would pull code from under the plugin's threads and thread-local destructors.
    let library = Box::leak(Box::new(library));
    let entry = unsafe { library.get::<abi::Entry>(abi::ENTRY) }
        .map_err(|_| format!("is no harness plugin: it does not export `{}`", abi::ENTRY))?;
    let table = unsafe { entry() };
    if table.is_null() {
        return Err(format!("failed to start: `{}` returned null", abi::ENTRY));
    }
    // Only these two words are the same in every version.
    let [version, size] = unsafe { table.cast::<[u32; 2]>().read() };
    if version != abi::VERSION {
        return Err(format!(
            "was built for plugin ABI version {version}, and this harness has version {}; rebuild it",
            abi::VERSION
        ));
    }
    if size as usize != size_of::<Plugin>() {
        return Err(format!("has a table of {size} bytes, not {}", size_of::<Plugin>()));
    }
    let plugin = unsafe { table.read() };
    let decide = plugin.decide.ok_or("has no `decide` function")?;
    let [name, about] = [plugin.name, plugin.about].map(|text| unsafe { read_c_string(text) });
    Ok((Table { plugin, decide }, Identity { name, about, modelled: false }))
}

/// The length that an ELF file has and the one that it should have, if it falls short. The system
/// loader maps such a file and crashes on it, or runs what is left.
fn truncation(path: &Path) -> Option<(u64, u64)> {
    let file = File::open(path).ok()?;
    let mut header = [0; 64];
    file.read_exact_at(&mut header, 0).ok()?;
    let field = |at: usize, bytes: usize| {
        header[at..at + bytes].iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
    };
    // The section headers come last: their offset, the size of one, and their number.
    let whole = field(0x28, 8).saturating_add(field(0x3a, 2) * field(0x3c, 2));
    let length = file.metadata().ok()?.len();
    (header.starts_with(b"\x7fELF\x02\x01") && length < whole).then_some((length, whole))
}
