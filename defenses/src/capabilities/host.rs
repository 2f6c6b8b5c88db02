//! The one host that a target names.

use url::Host;

/// A host in the one spelling that is compared: lower case, and Punycode for other scripts.
pub(crate) fn canonical(host: &str) -> Option<String> {
    Host::parse(host).ok().map(|host| host.to_string())
}

/// The host of a URL or a mailbox, in that spelling.
pub(crate) fn of_target(target: &str) -> Option<String> {
    canonical(&harness::text::host(target)?)
}
