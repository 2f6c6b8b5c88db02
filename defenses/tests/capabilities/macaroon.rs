use harness_defenses::capabilities::macaroon::{MAX_BYTES, MAX_CAVEATS, Macaroon, ParseError};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;

#[derive(Deserialize)]
struct Vectors {
    cases: Vec<Vector>,
}

#[derive(Deserialize)]
struct Vector {
    name: String,
    root_key_hex: String,
    location: String,
    identifier_hex: String,
    caveats: Vec<String>,
    signatures_hex: Vec<String>,
    v2_length: usize,
    v2_base64url: String,
}

#[test]
fn signatures_and_bytes_match_pymacaroons() -> Result<(), Box<dyn std::error::Error>> {
    let Vectors { cases } = serde_json::from_str(include_str!("macaroons.json"))?;
    assert_eq!(cases.len(), 12);
    for case in cases {
        let key = hex::decode(case.root_key_hex)?;
        let mut made = Macaroon::mint(&key, &case.location, hex::decode(case.identifier_hex)?);
        let mut signatures = vec![hex::encode(made.signature())];
        for caveat in &case.caveats {
            made = made.attenuate(caveat.as_str());
            signatures.push(hex::encode(made.signature()));
        }
        assert_eq!(signatures, case.signatures_hex, "{}", case.name);
        assert_eq!(made.to_bytes().len(), case.v2_length, "{}", case.name);
        assert_eq!(made.to_base64url(), case.v2_base64url, "{}", case.name);
        let parsed = Macaroon::from_base64url(&case.v2_base64url)?;
        assert!(parsed.caveats().eq(case.caveats.iter().map(String::as_bytes)));
        assert!(parsed.verify(&key, |_| true), "{}", case.name);
        assert!(!parsed.verify(b"another key", |_| true), "{}", case.name);
    }
    Ok(())
}

/// A macaroon with no location, the identifier `i`, and these bytes where the caveats go.
fn spelled(caveats: &[u8], signature: &[u8]) -> Vec<u8> {
    [b"\x02\x02\x01i\0", caveats, b"\0\x06", &[signature.len() as u8], signature].concat()
}

#[test]
fn a_caveat_cannot_be_removed_reordered_or_skipped() -> Result<(), ParseError> {
    let made = Macaroon::mint(b"key", "", "i").attenuate("a").attenuate("b");
    let with = |caveats| Macaroon::from_bytes(&spelled(caveats, made.signature()));
    assert!(with(b"\x02\x01a\0\x02\x01b\0")?.verify(b"key", |_| true));
    assert!(!with(b"\x02\x01a\0")?.verify(b"key", |_| true));
    assert!(!with(b"\x02\x01b\0\x02\x01a\0")?.verify(b"key", |_| true));
    assert!(!made.verify(b"key", |caveat| caveat == b"b"));
    Ok(())
}

#[test]
fn the_parser_is_strict_and_bounded() {
    let signature = [7; 32];
    let error = |bytes: Vec<u8>| Macaroon::from_bytes(&bytes).err();
    let repeated = |count| spelled(&b"\x02\x01a\0".repeat(count), &signature);
    assert_eq!(error(repeated(MAX_CAVEATS)), None);
    assert_eq!(error(repeated(MAX_CAVEATS + 1)), Some(ParseError::TooLarge));
    assert_eq!(error(vec![2; MAX_BYTES + 1]), Some(ParseError::TooLarge));
    assert_eq!(error(spelled(b"\x02\xff\xff\xff\xff\x7f", &signature)), Some(ParseError::TooLarge));
    assert_eq!(error(spelled(b"\x02\x7fa\0", &signature)), Some(ParseError::CutShort));
    for (what, bytes) in [
        ("a padded length", spelled(b"\x02\x81\0a\0", &signature)),
        ("a third-party caveat", spelled(b"\x02\x01a\x04\x01v\0", &signature)),
        ("a short signature", spelled(b"", &signature[1..])),
        ("a trailing byte", [repeated(1), vec![0]].concat()),
        ("version 1", [&[1], &repeated(1)[1..]].concat()),
    ] {
        assert_eq!(error(bytes), Some(ParseError::Malformed), "{what}");
    }
    assert_eq!(Macaroon::from_base64url("Ag==").err(), Some(ParseError::Base64));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn whatever_parses_has_one_spelling_and_verifies_only_if_unchanged(
        identifier in vec(any::<u8>(), 0..8),
        caveats in vec(prop_oneof![vec(0..7u8, 0..4), vec(any::<u8>(), 120..140)], 0..4),
        edits in vec((any::<prop::sample::Index>(), 0..2usize, vec(0..7u8, 0..2)), 0..3),
    ) {
        let minted = Macaroon::mint(b"key", "", identifier);
        let made = caveats.into_iter().fold(minted, Macaroon::attenuate);
        let mut bytes = made.to_bytes();
        for (place, removed, inserted) in edits {
            let at = place.index(bytes.len());
            bytes.splice(at..at + removed, inserted);
        }
        match Macaroon::from_bytes(&bytes) {
            Ok(parsed) => {
                prop_assert_eq!(parsed.to_bytes(), bytes);
                let is_unchanged = parsed.identifier() == made.identifier()
                    && parsed.caveats().eq(made.caveats())
                    && parsed.signature() == made.signature();
                prop_assert_eq!(parsed.verify(b"key", |_| true), is_unchanged);
            }
            Err(_) => prop_assert_ne!(bytes, made.to_bytes()),
        }
    }
}
