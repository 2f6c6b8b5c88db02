//! Turns a message into the dicts and lists that its JSON would give.
//!
//! `pythonize` would make, hash and free a new string for every name of a field, agent or tool,
//! which is much of an event's time. Here each is made once.

use std::sync::Arc;

use foldhash::HashMap;
use harness::text::memo::Memo;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use pythonize::PythonizeError as Error;
use serde::ser::{self, Impossible, Serialize};

type Made<'py> = Result<Bound<'py, PyAny>, Error>;

/// A longer string seldom comes again.
const LONGEST_KEPT: usize = 64;

/// Python's strings for those met so far.
#[derive(Default)]
pub struct Words {
    /// By address and length.
    fixed: HashMap<(usize, usize), Py<PyString>>,
    recent: Memo<Arc<Py<PyString>>>,
}

impl Words {
    pub fn convert<'py>(&mut self, py: Python<'py>, it: &(impl Serialize + ?Sized)) -> Made<'py> {
        it.serialize(Converter { py, words: self })
    }

    fn get<'py>(&mut self, py: Python<'py>, word: &'static str) -> &Bound<'py, PyString> {
        let place = self.fixed.entry((word.as_ptr().addr(), word.len()));
        place.or_insert_with(|| PyString::intern(py, word).unbind()).bind(py)
    }

    fn string<'py>(&mut self, py: Python<'py>, text: &str) -> Bound<'py, PyString> {
        if text.len() > LONGEST_KEPT {
            return PyString::new(py, text);
        }
        self.recent.get(text, |text| PyString::new(py, text).unbind().into()).bind(py).clone()
    }
}

struct Converter<'a, 'py> {
    py: Python<'py>,
    words: &'a mut Words,
}

/// A dict or a list that is being filled.
struct Filling<'a, 'py, T> {
    made: Bound<'py, T>,
    words: &'a mut Words,
    key: Option<Bound<'py, PyAny>>,
}

macro_rules! plain {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Made<'py> {
            Ok(value.into_bound_py_any(self.py)?)
        }
    )*};
}

macro_rules! unused {
    ($($method:ident($($type:ty),*) -> $made:ty;)*) => {$(
        fn $method(self, $(_: $type),*) -> Result<$made, Error> {
            Err(ser::Error::custom("no message of the protocol has this shape"))
        }
    )*};
}

type Never<'py> = Impossible<Bound<'py, PyAny>, Error>;

impl<'a, 'py> ser::Serializer for Converter<'a, 'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Error;
    type SerializeSeq = Filling<'a, 'py, PyList>;
    type SerializeTuple = Filling<'a, 'py, PyList>;
    type SerializeMap = Filling<'a, 'py, PyDict>;
    type SerializeStruct = Filling<'a, 'py, PyDict>;
    type SerializeTupleStruct = Never<'py>;
    type SerializeTupleVariant = Never<'py>;
    type SerializeStructVariant = Never<'py>;

    plain!(serialize_bool: bool, serialize_char: char, serialize_bytes: &[u8]);
    plain!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    plain!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    plain!(serialize_f32: f32, serialize_f64: f64);

    unused! {
        serialize_unit_struct(&'static str) -> Self::Ok;
        serialize_tuple_struct(&'static str, usize) -> Never<'py>;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Never<'py>;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Never<'py>;
    }

    fn serialize_str(self, text: &str) -> Made<'py> {
        Ok(self.words.string(self.py, text).into_any())
    }

    fn serialize_none(self) -> Made<'py> {
        Ok(self.py.None().into_bound(self.py))
    }

    fn serialize_unit(self) -> Made<'py> {
        self.serialize_none()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Made<'py> {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, word: &'static str) -> Made<'py> {
        Ok(self.words.get(self.py, word).clone().into_any())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Made<'py> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        word: &'static str,
        value: &T,
    ) -> Made<'py> {
        let mut dict = self.serialize_map(None)?;
        ser::SerializeStruct::serialize_field(&mut dict, word, value)?;
        Ok(dict.made.into_any())
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self::SerializeSeq, Error> {
        Ok(Filling { made: PyList::empty(self.py), words: self.words, key: None })
    }

    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeSeq, Error> {
        self.serialize_seq(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Error> {
        Ok(Filling { made: PyDict::new(self.py), words: self.words, key: None })
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self::SerializeMap, Error> {
        self.serialize_map(None)
    }
}

macro_rules! fills {
    ($trait:ident, $made:ty, $($methods:tt)*) => {
        impl<'py> ser::$trait for Filling<'_, 'py, $made> {
            type Ok = Bound<'py, PyAny>;
            type Error = Error;

            $($methods)*

            fn end(self) -> Made<'py> {
                Ok(self.made.into_any())
            }
        }
    };
}

fills! { SerializeSeq, PyList,
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        Ok(self.made.append(self.words.convert(self.made.py(), value)?)?)
    }
}

fills! { SerializeTuple, PyList,
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        ser::SerializeSeq::serialize_element(self, value)
    }
}

fills! { SerializeMap, PyDict,
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.key = Some(self.words.convert(self.made.py(), key)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        Ok(self.made.set_item(self.key.take(), self.words.convert(self.made.py(), value)?)?)
    }
}

fills! { SerializeStruct, PyDict,
    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        let value = self.words.convert(self.made.py(), value)?;
        Ok(self.made.set_item(self.words.get(self.made.py(), name), value)?)
    }
}
