//! Defenses in shared libraries, for `--plugin`.
//!
//! Build a crate with `crate-type = ["cdylib"]` and call [`export_plugin!`](crate::export_plugin)
//! once. Other languages use the C header, [`HEADER`].

#![allow(unsafe_code, reason = "this is the plugin boundary")]

pub mod abi;
#[doc(hidden)]
pub mod guest;
mod view;

/// The text of `harness.h`, which describes [`abi`] to a C compiler.
pub const HEADER: &str = include_str!("harness.h");

/// This crate's own source, so that `harness new` can write a plugin that builds anywhere.
#[cfg(feature = "source")]
#[doc(hidden)]
pub mod source {
    pub static FILES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");
    pub const MANIFEST: &str = include_str!("../../Cargo.toml");
    pub const LICENSE: &str = env!("CARGO_PKG_LICENSE");
}

/// Exports a [`Defense`](crate::Defense) from a `cdylib`. Takes a function that makes one.
///
/// ```
/// #![forbid(unsafe_code)]
/// use harness::{Defense, Event, Verdict};
///
/// #[derive(Default)]
/// struct NoSinks;
///
/// impl Defense for NoSinks {
///     fn decide(&mut self, event: &Event) -> Verdict {
///         if event.is_sink() { Verdict::deny("no sinks") } else { Verdict::Allow }
///     }
/// }
///
/// harness::export_plugin!(NoSinks::default);
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! export_plugin {
    ($make:expr) => {
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn harness_plugin_entry() -> *const $crate::plugin::abi::Plugin {
                extern "C" fn create() -> *mut ::std::ffi::c_void {
                    $crate::plugin::guest::create($make)
                }
                $crate::plugin::guest::table($make, create)
            }
        };
    };
}
