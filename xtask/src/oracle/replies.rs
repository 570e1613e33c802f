//! Parses the oracle's output. `xtask/oracle/commands.h` documents the formats.

use std::{collections::BTreeMap, fmt, str::FromStr};

use anyhow::{Context, Error, Result, bail};

/// An instruction that LLVM assembled or decoded.
#[derive(Clone, Debug, PartialEq)]
pub struct Accepted {
    pub bytes: Vec<u8>,
    /// The instruction as LLVM prints it.
    pub text: String,
    /// LLVM's opcode name, without an image instruction's register counts.
    pub form: String,
    /// LLVM's warning, or an empty string.
    pub warning: String,
}

impl Accepted {
    fn new(bytes: &str, text: &str, form: &str, warning: &str) -> Result<Self> {
        let (text, form, warning) = (text.into(), form.into(), warning.into());
        Ok(Self { bytes: hex::decode(bytes)?, text, form, warning })
    }

    pub fn is_image(&self) -> bool {
        self.form.starts_with("IMAGE_")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Accepted(Accepted),
    Refused(String),
    Crashed,
}

impl Answer {
    pub fn accepted(&self) -> Option<&Accepted> {
        match self {
            Self::Accepted(accepted) => Some(accepted),
            _ => None,
        }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        Some(&self.accepted()?.bytes)
    }

    /// LLVM's error or warning, if it gave one.
    pub fn message(&self) -> &str {
        match self {
            Self::Accepted(accepted) => &accepted.warning,
            Self::Refused(message) => message,
            Self::Crashed => "",
        }
    }
}

impl FromStr for Answer {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        Ok(match *line.split('\t').collect::<Vec<_>>() {
            ["ok", bytes, text, form, warning] => Self::Accepted(Accepted::new(bytes, text, form, warning)?),
            ["refused", ref message @ ..] => Self::Refused(message.join(" ")),
            ["crash"] => Self::Crashed,
            _ => bail!("the oracle answered {line:?}"),
        })
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Accepted(Accepted { bytes, text, form, warning }) => {
                write!(f, "{}  {text}  ({form})", hex::encode(bytes))?;
                if warning.is_empty() { Ok(()) } else { write!(f, "  warning: {warning}") }
            }
            Self::Refused(message) => write!(f, "error: {message}"),
            Self::Crashed => f.write_str("crashes"),
        }
    }
}

#[derive(Default)]
pub struct Sweep {
    /// Instructions that round-trip in LLVM, keyed by form.
    pub examples: BTreeMap<String, Vec<Accepted>>,
    /// Text that LLVM prints but does not assemble, keyed by the error message.
    pub refusals: BTreeMap<String, Vec<String>>,
}

impl FromStr for Sweep {
    type Err = Error;

    fn from_str(lines: &str) -> Result<Self> {
        let mut sweep = Self::default();
        for line in lines.lines() {
            match *line.split('\t').collect::<Vec<_>>() {
                ["ok", bytes, text, form] => {
                    let example = Accepted::new(bytes, text, form, "")?;
                    sweep.examples.entry(form.into()).or_default().push(example);
                }
                ["refused", text, message] => sweep.refusals.entry(message.into()).or_default().push(text.into()),
                _ => bail!("the oracle's sweep holds {line:?}"),
            }
        }
        Ok(sweep)
    }
}

/// Nanoseconds of CPU time for one instruction.
pub struct Timings {
    pub instructions: usize,
    pub encode: f64,
    pub decode: f64,
    pub print: f64,
}

impl FromStr for Timings {
    type Err = Error;

    fn from_str(lines: &str) -> Result<Self> {
        let fields: BTreeMap<&str, &str> = lines.lines().filter_map(|line| line.split_once('\t')).collect();
        let field = |name| fields.get(name).with_context(|| format!("the oracle did not report {name}"));
        Ok(Self {
            instructions: field("instructions")?.parse()?,
            encode: field("encode")?.parse()?,
            decode: field("decode")?.parse()?,
            print: field("print")?.parse()?,
        })
    }
}
