//! Four kernels, each written once for all chips from GFX8 on, with no explicit waits, no-ops or wave size tests.
//!
//! ```text
//! cargo run --example kernels -- gfx1100 out
//! ```
//!
//! This writes a code object and a listing for each kernel. `docs/backend.md` is the guide. None has run on a GPU.

mod kernels;

use std::{env, fs, path::PathBuf, process::ExitCode};

use amdgpu_isa::{Target, code_object::CodeObject};
use kernels::Result;

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let [chip, folder] = &env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: kernels CHIP DIR".into());
    };
    let (target, folder): (Target, _) = (chip.to_string_lossy().parse()?, PathBuf::from(folder));
    let kernels = kernels::all(target)?;
    fs::create_dir_all(&folder).map_err(|error| format!("cannot make {folder:?}: {error}"))?;
    for (kernel, code) in kernels {
        let mut object = CodeObject::new(target);
        let resources = object.add(&kernel, &code)?;
        for (extension, bytes) in [("hsaco", object.to_bytes()), ("s", code.listing().to_string().into_bytes())] {
            let path = folder.join(kernel.name()).with_extension(extension);
            fs::write(&path, bytes).map_err(|error| format!("cannot write {path:?}: {error}"))?;
        }
        let (vgprs, sgprs, waves) = (resources.vgprs(), resources.sgprs(), resources.waves_per_simd());
        println!("{}: {} bytes, {vgprs} VGPRs, {sgprs} SGPRs, {waves} waves for each SIMD", kernel.name(), code.size());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use amdgpu_isa::{Chip, Generation, sequence::Options};

    use super::*;

    #[test]
    fn every_chip_from_gfx8_gets_clean_kernels() {
        let targets = Chip::ALL.iter().map(|&chip| Target::new(chip));
        for target in targets.filter(|it| ![Generation::Gfx6, Generation::Gfx7].contains(&it.generation())) {
            for (kernel, code) in kernels::all(target).unwrap_or_else(|error| panic!("{target}: {error}")) {
                assert_eq!(code.check(&Options::new()), [], "{target}\n{}", code.listing());
                CodeObject::new(target).add(&kernel, &code).unwrap();
            }
        }
    }

    #[test]
    fn only_chips_with_matrix_instructions_get_the_matrix_kernel() {
        for (chip, count) in
            [("gfx803", 3), ("gfx906", 3), ("gfx908", 4), ("gfx1030", 3), ("gfx1100", 4), ("gfx1250", 4)]
        {
            assert_eq!(kernels::all(chip.parse().unwrap()).unwrap().len(), count, "{chip}");
        }
    }
}
