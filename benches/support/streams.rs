//! Streams: files of raw instructions in program order, named `TARGET.bin` or `TARGET.bin.xz`.

use std::{fs, io, path::Path};

use amdgpu_isa::{Instruction, Target};

/// The targets that speed is measured on.
pub const MEASURED_TARGETS: [&str; 4] = ["gfx900", "gfx1030", "gfx1100", "gfx1200"];

pub struct Stream {
    pub name: String,
    pub target: Target,
    pub bytes: Vec<u8>,
}

impl Stream {
    pub fn read(folder: &Path, name: &str) -> io::Result<Self> {
        let plain = folder.join(format!("{name}.bin"));
        let packed = plain.with_added_extension("xz");
        let bytes = match (plain.exists(), packed.exists()) {
            (true, _) => fs::read(&plain).map_err(|error| invalid(&plain, error))?,
            (_, true) => decompress(&packed).map_err(|error| invalid(&packed, error))?,
            _ => return Err(invalid(folder, format!("holds no {name}.bin or {name}.bin.xz"))),
        };
        if bytes.is_empty() {
            return Err(invalid(folder, format!("the {name} stream is empty")));
        }
        let target = name.parse().map_err(|error| invalid(folder, error))?;
        Ok(Self { name: name.to_owned(), target, bytes })
    }

    /// Decodes the stream. Fails unless every instruction decodes and encodes, so that no benchmark skips work.
    pub fn instructions(&self) -> io::Result<Vec<Instruction>> {
        let mut instructions = Vec::new();
        let mut offset = 0;
        while offset < self.bytes.len() {
            let failed = |why: String| io::Error::other(format!("{} at {offset:#x}: {why}", self.name));
            let (instruction, size) =
                self.target.decode(&self.bytes[offset..]).map_err(|error| failed(error.to_string()))?;
            self.target.encode(&instruction).map_err(|error| failed(error.to_string()))?;
            instructions.push(instruction);
            offset += size;
        }
        Ok(instructions)
    }
}

fn decompress(path: &Path) -> Result<Vec<u8>, lzma_rs::error::Error> {
    let mut bytes = Vec::new();
    lzma_rs::xz_decompress(&mut fs::read(path)?.as_slice(), &mut bytes)?;
    Ok(bytes)
}

fn invalid(path: &Path, why: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {why}", path.display()))
}
