//! The format of the vector files, which `cargo xtask vectors` writes.
//!
//! Fields are separated by tabs, and bytes are hex in memory order.
//!
//! ```text
//! # a comment
//! @ gfx1100 gfx1100/wave64        the processors that the rows below hold for
//! BYTES    TEXT                   each converts to the other
//! BYTES    TEXT    assemble-only  the bytes do not say all that the text does
//! refused  TEXT                   the text is not a legal instruction
//! ```

use std::{fmt, fs, io, path::Path};

use amdgpu_isa::{Target, WaveSize};

/// A processor as LLVM names it, in its default wave size or in wave64.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Processor {
    pub name: String,
    pub wave64: bool,
}

impl Processor {
    pub fn target(&self) -> Result<Target, String> {
        let target = self.name.parse::<Target>().map_err(|error| error.to_string())?;
        if !self.wave64 {
            return Ok(target);
        }
        target.with_wave_size(WaveSize::Wave64).map_err(|error| error.to_string())
    }
}

impl From<&str> for Processor {
    fn from(label: &str) -> Self {
        let name = label.strip_suffix("/wave64");
        Self { name: name.unwrap_or(label).to_owned(), wave64: name.is_some() }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}{}", self.name, if self.wave64 { "/wave64" } else { "" }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expected {
    RoundTrips(Vec<u8>),
    Assembles(Vec<u8>),
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub text: String,
    pub expected: Expected,
}

impl Row {
    fn parse(line: &str) -> Option<Self> {
        let (text, expected) = match *line.split('\t').collect::<Vec<_>>() {
            ["refused", text] => (text, Expected::Refused),
            [bytes, text] => (text, Expected::RoundTrips(hex::decode(bytes).ok()?)),
            [bytes, text, "assemble-only"] => (text, Expected::Assembles(hex::decode(bytes).ok()?)),
            _ => return None,
        };
        Some(Self { text: text.to_owned(), expected })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = &self.text;
        match &self.expected {
            Expected::RoundTrips(bytes) => write!(f, "{}\t{text}", hex::encode(bytes)),
            Expected::Assembles(bytes) => write!(f, "{}\t{text}\tassemble-only", hex::encode(bytes)),
            Expected::Refused => write!(f, "refused\t{text}"),
        }
    }
}

pub struct Section {
    pub processors: Vec<Processor>,
    pub rows: Vec<Row>,
}

/// Reads every `.tsv` file of the folder, in order of name.
pub fn read(folder: &Path) -> io::Result<Vec<Section>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "tsv"));
    paths.sort();
    let mut sections = Vec::new();
    for path in paths {
        sections.extend(read_file(&path)?);
    }
    Ok(sections)
}

fn read_file(path: &Path) -> io::Result<Vec<Section>> {
    let mut sections = Vec::<Section>::new();
    for (line, number) in fs::read_to_string(path)?.lines().zip(1..) {
        if let Some(labels) = line.strip_prefix("@ ") {
            let processors = labels.split(' ').map(Processor::from).collect();
            sections.push(Section { processors, rows: Vec::new() });
        } else if let (Some(section), Some(row)) = (sections.last_mut(), Row::parse(line)) {
            section.rows.push(row);
        } else if !line.is_empty() && !line.starts_with('#') {
            let place = path.display();
            return Err(io::Error::other(format!("{place}:{number}: not a row under an `@` line")));
        }
    }
    Ok(sections)
}
