//! Macaroons with first-party caveats, in the version 2 format of libmacaroons.
//!
//! ```
//! use harness_defenses::capabilities::macaroon::Macaroon;
//!
//! let token = Macaroon::mint(b"root key", "mesh", "token 1").attenuate("tools publish");
//! let arrived = Macaroon::from_bytes(&token.to_bytes())?;
//! assert!(arrived.verify(b"root key", |caveat| caveat == b"tools publish"));
//! assert!(!arrived.verify(b"root key", |_| false));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// The longest macaroon that is parsed, in bytes of its binary form.
pub const MAX_BYTES: usize = 1 << 20;
/// The most caveats that a parsed macaroon may have.
pub const MAX_CAVEATS: usize = 4096;

const KEY_GENERATOR: &[u8] = b"macaroons-key-generator";
const VERSION: u8 = 2;
const END: u8 = 0;
const LOCATION: u8 = 1;
const IDENTIFIER: u8 = 2;
const SIGNATURE: u8 = 6;

/// Why some bytes are not a macaroon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// Past [`MAX_BYTES`] or [`MAX_CAVEATS`].
    #[error("a macaroon has at most {MAX_BYTES} bytes and {MAX_CAVEATS} caveats")]
    TooLarge,
    /// The text is not unpadded base64url.
    #[error("not base64url without padding")]
    Base64,
    /// The bytes stop before the signature is complete.
    #[error("the macaroon is cut short")]
    CutShort,
    /// Another version, a third-party caveat, or anything that the format does not allow.
    #[error("not a version 2 macaroon with first-party caveats")]
    Malformed,
}

/// A bearer token that anyone can narrow and nobody can widen without the root key.
#[derive(Clone)]
pub struct Macaroon {
    location: Option<Vec<u8>>,
    identifier: Vec<u8>,
    caveats: Vec<Vec<u8>>,
    signature: [u8; 32],
}

impl Macaroon {
    /// A macaroon with no caveats. The location is a hint, and is not signed.
    pub fn mint(root_key: &[u8], location: &str, identifier: impl Into<Vec<u8>>) -> Self {
        let identifier = identifier.into();
        let signature = finish(first_link(root_key, &identifier));
        Self { location: Some(location.into()), identifier, caveats: Vec::new(), signature }
    }

    /// Adds a caveat. It takes no key.
    #[must_use]
    pub fn attenuate(mut self, caveat: impl Into<Vec<u8>>) -> Self {
        let caveat = caveat.into();
        self.signature = finish(link(&self.signature, &caveat));
        self.caveats.push(caveat);
        self
    }

    /// Whether it was minted with `root_key` and every caveat `holds`. The signature is compared
    /// in constant time, before any caveat is shown.
    pub fn verify(&self, root_key: &[u8], holds: impl FnMut(&[u8]) -> bool) -> bool {
        let first = first_link(root_key, &self.identifier);
        let last = self.caveats().fold(first, |previous, caveat| link(&finish(previous), caveat));
        last.verify_slice(&self.signature).is_ok() && self.caveats().all(holds)
    }

    /// Where it says that it is good.
    pub fn location(&self) -> Option<&[u8]> {
        self.location.as_deref()
    }

    /// What it was minted with. Attenuation cannot change it.
    pub fn identifier(&self) -> &[u8] {
        &self.identifier
    }

    /// The caveats, oldest first.
    pub fn caveats(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.caveats.iter().map(Vec::as_slice)
    }

    /// The end of the HMAC chain.
    pub fn signature(&self) -> &[u8; 32] {
        &self.signature
    }

    /// The binary form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![VERSION];
        if let Some(location) = &self.location {
            write_field(&mut bytes, LOCATION, location);
        }
        for section in std::iter::once(self.identifier()).chain(self.caveats()) {
            write_field(&mut bytes, IDENTIFIER, section);
            bytes.push(END);
        }
        bytes.push(END);
        write_field(&mut bytes, SIGNATURE, &self.signature);
        bytes
    }

    /// Parses the binary form. Each macaroon has one spelling, and nothing may follow it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ParseError> {
        if bytes.len() > MAX_BYTES {
            return Err(ParseError::TooLarge);
        }
        let mut reader = Reader(bytes);
        reader.expect(VERSION)?;
        let location = reader.is_at(LOCATION).then(|| reader.field(LOCATION)).transpose()?;
        let identifier = reader.section()?;
        let mut caveats = Vec::new();
        while !reader.is_at(END) {
            if caveats.len() == MAX_CAVEATS {
                return Err(ParseError::TooLarge);
            }
            caveats.push(reader.section()?);
        }
        reader.expect(END)?;
        let signature = reader.field(SIGNATURE)?.try_into().map_err(|_| ParseError::Malformed)?;
        if !reader.0.is_empty() {
            return Err(ParseError::Malformed);
        }
        Ok(Self { location: location.map(Vec::from), identifier, caveats, signature })
    }

    /// The binary form in base64url, without padding.
    pub fn to_base64url(&self) -> String {
        URL_SAFE_NO_PAD.encode(self.to_bytes())
    }

    /// Parses what [`Macaroon::to_base64url`] writes.
    pub fn from_base64url(text: &str) -> Result<Self, ParseError> {
        if text.len() > MAX_BYTES.div_ceil(3) * 4 {
            return Err(ParseError::TooLarge);
        }
        Self::from_bytes(&URL_SAFE_NO_PAD.decode(text).map_err(|_| ParseError::Base64)?)
    }
}

fn first_link(root_key: &[u8], identifier: &[u8]) -> Hmac<Sha256> {
    link(&finish(link(KEY_GENERATOR, root_key)), identifier)
}

fn link(key: &[u8], message: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes a key of any length").chain_update(message)
}

fn finish(link: Hmac<Sha256>) -> [u8; 32] {
    link.finalize().into_bytes().into()
}

fn write_field(bytes: &mut Vec<u8>, tag: u8, content: &[u8]) {
    bytes.push(tag);
    let mut length = content.len();
    while length >= 0x80 {
        bytes.push(length as u8 | 0x80);
        length >>= 7;
    }
    bytes.push(length as u8);
    bytes.extend_from_slice(content);
}

/// The bytes that are still to be parsed.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn is_at(&self, byte: u8) -> bool {
        self.0.first() == Some(&byte)
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], ParseError> {
        self.0.split_off(..count).ok_or(ParseError::CutShort)
    }

    fn expect(&mut self, byte: u8) -> Result<(), ParseError> {
        if self.take(1)? == [byte] { Ok(()) } else { Err(ParseError::Malformed) }
    }

    /// LEB128 in its shortest form. Three bytes hold any length up to [`MAX_BYTES`].
    fn length(&mut self) -> Result<usize, ParseError> {
        let mut length = 0;
        for shift in [0, 7, 14] {
            let byte = self.take(1)?[0];
            length |= usize::from(byte & 0x7f) << shift;
            match byte {
                0 if shift > 0 => return Err(ParseError::Malformed),
                ..0x80 => return Ok(length),
                _ => {}
            }
        }
        Err(ParseError::TooLarge)
    }

    fn field(&mut self, tag: u8) -> Result<&'a [u8], ParseError> {
        self.expect(tag)?;
        let length = self.length()?;
        self.take(length)
    }

    fn section(&mut self) -> Result<Vec<u8>, ParseError> {
        let content = self.field(IDENTIFIER)?;
        self.expect(END)?;
        Ok(content.into())
    }
}
