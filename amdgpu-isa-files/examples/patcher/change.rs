//! An insertion, a replacement or a deletion, as the command line gives it.

use std::{error::Error, str::FromStr};

use amdgpu_isa_files::edit::Function;

use crate::Result;

pub struct Change {
    pub address: u64,
    replaces: bool,
    text: String,
}

impl Change {
    pub fn apply(&self, function: &mut Function) -> Result<()> {
        let lines = self.text.split(';').map(str::trim).filter(|line| !line.is_empty());
        let parse = |line| function.target().parse(line).map_err(|error| format!("`{line}`: {error}").into());
        let instructions = lines.map(parse).collect::<Result<Vec<_>>>()?;
        if self.replaces {
            function.replace(self.address, instructions)?;
        } else {
            function.insert_before(self.address, instructions)?;
        }
        Ok(())
    }
}

impl FromStr for Change {
    type Err = Box<dyn Error>;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (address, rest) = text.split_at(text.find(['+', '='])?);
            let address = u64::from_str_radix(address.strip_prefix("0x")?, 16).ok()?;
            Some(Self { address, replaces: rest.starts_with('='), text: rest[1..].to_owned() })
        };
        parse().ok_or_else(|| format!("{text:?} is not a change, such as '0x1a04+s_nop 0' or 0x1a04=").into())
    }
}
