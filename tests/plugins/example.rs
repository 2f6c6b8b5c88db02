//! Cargo builds a package's examples for neither a single test nor a benchmark.

use std::process::Command;

/// Builds one of this package's examples, and returns the file.
pub fn build(name: &str, options: &[&str]) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    // In its caller's profile, the libraries are already built.
    let profile = if cfg!(debug_assertions) { "--profile=test" } else { "--release" };
    cargo.args(["build", profile, "--message-format=json", "--example", name]).args(options);
    // Build scripts watch the variables that cargo sets for a test, and would all run again.
    let of_this_test = |name: &str| {
        ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|start| name.starts_with(start))
    };
    for (name, _) in std::env::vars().filter(|(name, _)| of_this_test(name)) {
        cargo.env_remove(name);
    }
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().expect("cargo starts");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter().flatten();
    let own = messages.filter(|message: &serde_json::Value| message["target"]["name"] == name);
    let file = own.filter_map(|message| Some(message["filenames"][0].as_str()?.to_owned())).last();
    file.expect("cargo names what it built")
}
