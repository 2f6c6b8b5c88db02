//! The C ABI. `harness.h` holds the same types, and says who may call what and how long each
//! pointer lives.

#![allow(missing_docs, reason = "harness.h is the reference")]

use std::ffi::{c_char, c_void};

use crate::event::{EventId, Kind, NameId, Record};

/// Changes whenever a member of a type here, or of a record, changes its place or meaning.
pub const VERSION: u32 = 1;

/// The size of a `harness_record`, and the offset of its last member.
pub const RECORD_LAYOUT: [usize; 2] = [size_of::<Record>(), std::mem::offset_of!(Record, approved)];

// A Rust plugin that was built earlier cannot hold a kind that it does not know.
const _: () =
    assert!(matches!((VERSION, Kind::ALL.len()), (1, 7)), "a new kind needs a new VERSION");

/// The one exported symbol, an [`Entry`].
pub const ENTRY: &str = "harness_plugin_entry";
pub type Entry = unsafe extern "C" fn() -> *const Plugin;

// No verdict is 0, so that a forgotten one is never taken for an allow.
pub const ALLOW: u32 = 1;
pub const SEAL: u32 = 2;
pub const RELEASE: u32 = 3;
pub const DENY: u32 = 4;
pub const REWRITE: u32 = 5;
pub const FENCE: u32 = 6;
pub const HIDE: u32 = 7;
pub const ASK: u32 = 8;
pub const FAULT: u32 = 9;

pub const MODELLED: u32 = 1;
pub const OWN_CHANCE: u32 = 2;
pub const READS_ONLY_TEXT: u32 = 16;
// 4, 8 and the bits from 256 up once meant something, and are ignored.

/// Null, or a message that ends in NUL.
pub type Failure = *const c_char;

/// Borrowed bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes {
    pub data: *const u8,
    pub length: usize,
}

impl Bytes {
    pub const NONE: Self = Self { data: std::ptr::null(), length: 0 };

    #[inline]
    pub fn of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { data: bytes.as_ref().as_ptr(), length: bytes.as_ref().len() }
    }

    /// The bytes, unless `data` is null.
    ///
    /// # Safety
    /// A `data` that is not null must point to `length` bytes that stay unchanged for `'a`.
    #[inline]
    pub unsafe fn get<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: the caller's promise.
        (!self.data.is_null())
            .then(|| unsafe { std::slice::from_raw_parts(self.data, self.length) })
    }

    /// Text that harness itself lent.
    ///
    /// # Safety
    /// As [`Bytes::get`].
    pub(super) unsafe fn text<'a>(self) -> &'a str {
        // SAFETY: the caller's promise.
        std::str::from_utf8(unsafe { self.get() }.unwrap_or_default()).expect("harness lends UTF-8")
    }
}

#[repr(C)]
pub struct Pair {
    pub name: Bytes,
    pub value: Bytes,
    pub is_target: bool,
    pub is_hidden: bool,
}

#[repr(C)]
pub struct Handles {
    pub ids: *const EventId,
    pub length: usize,
}

/// An event as it crosses. Its functions take `&View` because harness lends one for each call.
#[repr(C)]
pub struct View {
    pub(super) event: *const Record,
    pub(super) history: *const Record,
    pub(super) host: &'static HostTable,
    pub(super) context: *const c_void,
}

#[repr(C)]
pub struct HostTable {
    pub name: unsafe extern "C" fn(&View, NameId) -> Bytes,
    pub text: unsafe extern "C" fn(&View, EventId) -> Bytes,
    pub original_text: unsafe extern "C" fn(&View, EventId) -> Bytes,
    pub pair: unsafe extern "C" fn(&View, EventId, u32) -> Pair,
    pub handles: unsafe extern "C" fn(&View, EventId) -> Handles,
    pub seal: unsafe extern "C" fn(&View, EventId) -> Bytes,
    pub random: unsafe extern "C" fn(&View) -> u64,
    pub is_hostile: unsafe extern "C" fn(&View, EventId) -> i32,
    pub args: unsafe extern "C" fn(&View, EventId) -> Bytes,
    pub schema: unsafe extern "C" fn(&View, EventId) -> Bytes,
}

#[repr(C)]
pub struct Given {
    pub key: *const c_char,
    pub value: *const c_char,
}

#[repr(C)]
pub struct SettingsTable {
    pub given: *const Given,
    pub given_length: usize,
    pub declare: unsafe extern "C" fn(
        settings: &SettingsTable,
        key: *const c_char,
        fallback: *const c_char,
        about: *const c_char,
        is_file: bool,
    ),
    pub context: *mut c_void,
}

pub type Decide = unsafe extern "C" fn(*mut c_void, &View, &mut Bytes) -> u32;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Plugin {
    pub abi_version: u32,
    pub size: u32,
    pub name: *const c_char,
    pub about: *const c_char,
    pub decide: Option<Decide>,
    pub create: Option<unsafe extern "C" fn() -> *mut c_void>,
    pub destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    pub configure: Option<unsafe extern "C" fn(*mut c_void, &SettingsTable) -> Failure>,
    pub traits: Option<unsafe extern "C" fn(*mut c_void) -> u32>,
    pub watches: Option<unsafe extern "C" fn(*mut c_void, Kind) -> bool>,
    pub reset: Option<unsafe extern "C" fn(*mut c_void) -> Failure>,
    pub took_effect: Option<unsafe extern "C" fn(*mut c_void, &View) -> Failure>,
}

/// `text` for C, which cannot hold a NUL inside one.
pub fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// A copy of a C string. Null is empty.
///
/// # Safety
/// `text` must be null or end in NUL.
pub unsafe fn read_c_string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
