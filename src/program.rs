//! The program that this command runs in. Plugins, caps on memory and `rerun` start it again.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

static HOSTED: OnceLock<Hosted> = OnceLock::new();

/// The command as a library inside another program, such as Python. The process's own executable
/// and arguments are then the host's.
pub struct Hosted {
    /// The file that holds this code. Stored runs record its hash.
    pub library: PathBuf,
    /// The host's executable.
    pub executable: PathBuf,
    /// The script that makes the host run the command.
    pub script: PathBuf,
    /// The command's arguments.
    pub arguments: Vec<OsString>,
}

impl Hosted {
    /// Holds for the rest of the process. Only the first call counts.
    pub fn declare(self) {
        HOSTED.get_or_init(|| self);
    }
}

/// The command's arguments, without its name.
pub(crate) fn arguments() -> Vec<OsString> {
    HOSTED.get().map_or_else(|| std::env::args_os().skip(1).collect(), |it| it.arguments.clone())
}

/// Starts the command again, with no arguments yet.
pub(crate) fn again() -> io::Result<Command> {
    let Some(hosted) = HOSTED.get() else { return std::env::current_exe().map(Command::new) };
    let mut command = Command::new(&hosted.executable);
    command.arg(&hosted.script);
    Ok(command)
}

/// The file that holds this code.
pub(crate) fn code() -> io::Result<PathBuf> {
    HOSTED.get().map_or_else(std::env::current_exe, |hosted| Ok(hosted.library.clone()))
}
