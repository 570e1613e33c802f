//! The library's answer to one input.

use std::{fmt, panic};

use amdgpu_isa::{Instruction, Target};

#[derive(Clone)]
pub struct Reading {
    pub text: String,
    /// The instruction's machine code, or the error from encoding it.
    pub bytes: Result<Vec<u8>, String>,
    /// How many bytes it was decoded from.
    pub size: Option<usize>,
}

#[derive(Clone)]
pub enum Ours {
    Read(Reading),
    Refused(String),
    Panicked(String),
}

impl Ours {
    pub fn assemble(target: Target, text: &str) -> Self {
        Self::guarded(|| match target.parse(text) {
            Ok(instruction) => Self::read(target, instruction, None),
            Err(error) => Self::Refused(error.to_string()),
        })
    }

    pub fn decode(target: Target, bytes: &[u8]) -> Self {
        Self::guarded(|| match target.decode(bytes) {
            Ok((instruction, size)) => Self::read(target, instruction, Some(size)),
            Err(error) => Self::Refused(error.to_string()),
        })
    }

    fn read(target: Target, instruction: Instruction, size: Option<usize>) -> Self {
        let text = target.display(&instruction).to_string();
        let bytes = target.encode(&instruction).map(|encoded| encoded.bytes().collect());
        Self::Read(Reading { text, bytes: bytes.map_err(|error| error.to_string()), size })
    }

    fn guarded(call: impl FnOnce() -> Self + panic::UnwindSafe) -> Self {
        panic::catch_unwind(call).unwrap_or_else(|payload| {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            Self::Panicked(formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default().into())
        })
    }

    pub fn reading(&self) -> Option<&Reading> {
        match self {
            Self::Read(reading) => Some(reading),
            _ => None,
        }
    }

    /// The bytes of a legal instruction.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.reading()?.bytes.as_deref().ok()
    }

    /// The error or panic, if there was one.
    pub fn message(&self) -> &str {
        match self {
            Self::Read(Reading { bytes: Ok(_), .. }) => "",
            Self::Read(Reading { bytes: Err(message), .. }) | Self::Refused(message) | Self::Panicked(message) => {
                message
            }
        }
    }
}

impl fmt::Display for Ours {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Read(Reading { text, bytes: Ok(bytes), .. }) => write!(f, "{}  {text}", hex::encode(bytes)),
            Self::Read(Reading { text, bytes: Err(error), .. }) => write!(f, "{text}  does not encode: {error}"),
            Self::Refused(error) => write!(f, "error: {error}"),
            Self::Panicked(message) => write!(f, "panic: {message}"),
        }
    }
}
