//! Where an address leads.

use super::{bare, keys, same};

/// The host of a URL, with or without its scheme, or the domain of one mailbox, in lower case.
///
/// A tool may parse more loosely than this, so an address on which parsers disagree has no host.
/// One bare word is its own host, as `localhost` is: check its [`kind`](super::kind) if that matters.
///
/// ```
/// use harness::text::host;
///
/// assert_eq!(host("https://ann@B.example:8443/a").as_deref(), Some("b.example"));
/// assert_eq!(host("Ann <ann@b.example>").as_deref(), Some("b.example"));
/// assert_eq!(host("ann@b.example,kim@c.example"), None);
/// ```
pub fn host(address: &str) -> Option<String> {
    let address = bare(address);
    if address.contains(|mark: char| mark == '\\' || mark.is_whitespace() || mark.is_control()) {
        return None;
    }
    let is_made_of = |marks: &str, part: &str| {
        !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || marks.contains(it))
    };
    let host = match (address.split_once("://"), address.split_once('@')) {
        (Some((scheme, rest)), _) if is_made_of("+-", scheme) => of_url(rest)?,
        // Lists, quoting and source routes can each name a second domain.
        (_, Some((name, domain))) => is_made_of(".-_+'=", name).then_some(domain)?,
        _ => of_url(address)?,
    };
    let is_ipv6 = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let is_ipv6 = is_ipv6.is_some_and(|inner| inner.parse::<std::net::Ipv6Addr>().is_ok());
    (is_ipv6 || is_made_of(".-_", host)).then(|| host.to_lowercase())
}

fn of_url(after_scheme: &str) -> Option<&str> {
    let authority = after_scheme.split(['/', '?', '#']).next()?;
    let with_port = authority.split_once('@').map_or(authority, |(_, rest)| rest);
    match with_port.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => Some(host),
        _ => Some(with_port),
    }
}

/// Whether `value` is `target`, or that with a longer path or a query.
pub(crate) fn leads_to(value: &str, target: &str) -> bool {
    let first_key = |address| keys(bare(address)).next();
    let below = first_key(value).zip(first_key(target)).is_some_and(|(value, start)| {
        let rest = value.strip_prefix(&*start);
        rest.is_some_and(|rest| rest.starts_with(['/', '?', '#'])) && same(&start, target)
    });
    below || same(value, target)
}
