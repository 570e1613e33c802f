//! Values that may be written in more than one way. Serde's `untagged` would lose their spans.

use std::{fmt, marker::PhantomData};

use serde_core::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Unexpected, Visitor, value::SeqAccessDeserializer},
};
use toml::Spanned;

use super::{Constant, Span, Word, Words};

/// A plain value, or the keys and values of a table.
pub enum Value<K, V> {
    Plain(Written),
    Table(Vec<(K, V)>),
}

pub enum Written {
    Flag(bool),
    Number(i64),
    Text(String),
    List(Vec<Word>),
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for Value<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor(PhantomData))
    }
}

struct ValueVisitor<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for ValueVisitor<K, V> {
    type Value = Value<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a whole number of at most 32 bits, a string or a list")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Value::Plain(Written::Flag(flag)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Value::Plain(Written::Number(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Value::Plain(Written::Text(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Ok(Value::Plain(Written::List(Vec::deserialize(SeqAccessDeserializer::new(items))?)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Self::Value, A::Error> {
        let mut pairs = Vec::new();
        while let Some(pair) = table.next_entry()? {
            pairs.push(pair);
        }
        Ok(Value::Table(pairs))
    }
}

impl Written {
    pub fn unexpected(&self) -> Unexpected<'_> {
        match self {
            Self::Flag(flag) => Unexpected::Bool(*flag),
            Self::Number(number) => Unexpected::Signed(*number),
            Self::Text(text) => Unexpected::Str(text),
            Self::List(_) => Unexpected::Seq,
        }
    }

    pub fn to<T: Plain, E: Error>(&self, span: Span) -> Result<T, E> {
        T::new(self, span).ok_or_else(|| E::invalid_value(self.unexpected(), &T::EXPECTED))
    }
}

/// Deserializes a value that must not be a table.
pub fn written<'de, D: Deserializer<'de>>(deserializer: D, expected: &str) -> Result<(Written, Span), D::Error> {
    let value = Spanned::<Value<Word, serde_core::de::IgnoredAny>>::deserialize(deserializer)?;
    let span = value.span().into();
    match value.into_inner() {
        Value::Plain(written) => Ok((written, span)),
        Value::Table(_) => Err(Error::invalid_type(Unexpected::Map, &expected)),
    }
}

/// A type that can be a value in a table of generations.
pub trait Plain: Sized {
    const EXPECTED: &str;

    fn new(written: &Written, span: Span) -> Option<Self>;
}

macro_rules! plain {
    ($($type:ty, $expected:literal, $span:pat => { $($written:pat => $value:expr,)* })*) => {$(
        impl Plain for $type {
            const EXPECTED: &str = $expected;

            fn new(written: &Written, $span: Span) -> Option<Self> {
                match written {
                    $($written => $value,)*
                    _ => None,
                }
            }
        }
    )*};
}

plain! {
    (), "`true` or `false`", _ => { Written::Flag(true) => Some(()), }
    u8, "u8", _ => { Written::Number(number) => (*number).try_into().ok(), }
    u16, "u16", _ => { Written::Number(number) => (*number).try_into().ok(), }
    u32, "u32", _ => { Written::Number(number) => (*number).try_into().ok(), }
    Word, "a string", span => { Written::Text(text) => Some(Word { text: text.clone(), span }), }
    Words, "a string of words or an array of strings", span => {
        Written::Text(text) => Some(Words(Word { text: text.clone(), span }.words().collect())),
        Written::List(words) => Some(Words(words.clone())),
    }
    Constant, "u32 or a register's name", span => {
        Written::Number(number) => (*number).try_into().ok().map(Self::Number),
        Written::Text(text) => Some(Self::Register(Word { text: text.clone(), span })),
    }
}

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Spanned::<String>::deserialize(deserializer)?;
        Ok(Self { span: text.span().into(), text: text.into_inner() })
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (written, span) = written(deserializer, Self::EXPECTED)?;
        written.to(span)
    }
}

/// Deserializes a key to the matching name in a list of fields. The key `in` matches the field `r#in`.
pub struct KeyAmong(pub &'static [&'static str]);

impl<'de> DeserializeSeed<'de> for KeyAmong {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for KeyAmong {
    type Value = &'static str;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<Self::Value, E> {
        let key_of = |field: &'static str| if let [b'r', b'#', ..] = field.as_bytes() { &field[2..] } else { field };
        self.0.iter().copied().find(|field| key_of(field) == key).ok_or_else(|| {
            let known: Vec<_> = self.0.iter().copied().map(key_of).collect();
            E::custom(format!("unknown field `{key}`, expected `{}`", known.join("`, `")))
        })
    }
}

/// Reads one field's value. As a separate function, this is compiled once per type instead of once per field.
pub fn read_value<'de, A: MapAccess<'de>, T: Deserialize<'de>>(table: &mut A, field: &mut T) -> Result<(), A::Error> {
    *field = table.next_value()?;
    Ok(())
}
