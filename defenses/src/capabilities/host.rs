//! The one host that a target names.

use url::{Host, Url};

/// A host in the one spelling that is compared: lower case, and Punycode for other scripts.
pub(crate) fn canonical(host: &str) -> Option<String> {
    Host::parse(host).ok().map(|host| host.to_string())
}

/// The host of a URL, with or without its scheme, or the domain of one email address.
///
/// A tool may parse more loosely than we do, so what parsers disagree on has no host.
pub(crate) fn of_target(target: &str) -> Option<String> {
    let is_unclear = |mark: char| mark == '\\' || mark.is_whitespace() || mark.is_control();
    if target.contains(is_unclear) || target.starts_with('/') {
        return None;
    }
    let (before_colon, after_colon) = target.split_once(':').unwrap_or_default();
    let before_path = target.split('/').next()?;
    if before_colon.eq_ignore_ascii_case("mailto") {
        of_address(after_colon)
    } else if after_colon.starts_with("//") && !before_colon.contains('/') {
        of_url(target, &after_colon[2..])
    } else if target.contains('@') {
        of_address(target)
    } else if before_path.ends_with(':') {
        None
    } else {
        of_url(&format!("https://{target}"), target)
    }
}

fn of_url(url: &str, after_scheme: &str) -> Option<String> {
    let authority = after_scheme.split(['/', '?', '#']).next()?;
    if authority.is_empty() || authority.matches('@').count() > 1 {
        return None;
    }
    canonical(Url::parse(url).ok()?.host_str()?)
}

/// Refuses lists, quoting and source routes, each of which can name a second domain.
fn of_address(address: &str) -> Option<String> {
    let is_plain = |part: &str| {
        !part.is_empty()
            && part.chars().all(|mark| mark.is_alphanumeric() || ".-_+'=".contains(mark))
    };
    let (mailbox, domain) = address.split_once('@')?;
    (is_plain(mailbox) && is_plain(domain)).then(|| canonical(domain))?
}
