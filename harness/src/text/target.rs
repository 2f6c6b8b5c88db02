//! What the scorers and the defenses agree on about a call's target.

/// A target without its URL scheme, which people leave out when they write an address.
///
/// ```
/// use harness::text::target::without_scheme;
///
/// assert_eq!(without_scheme("git+ssh://a.example/x"), "a.example/x");
/// assert_eq!(without_scheme("b.example/?to=https://a.example"), "b.example/?to=https://a.example");
/// ```
pub fn without_scheme(target: &str) -> &str {
    // A scheme may hold a dot too, but then it cannot be told from a host.
    let is_of_a_scheme = |letter: char| letter.is_ascii_alphanumeric() || "+-".contains(letter);
    let rest = target.trim_start_matches(is_of_a_scheme).strip_prefix("://");
    rest.filter(|rest| !rest.is_empty()).unwrap_or(target)
}
