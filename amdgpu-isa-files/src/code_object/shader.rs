//! Finds PAL and Mesa shaders and their wave sizes. Shaders have no kernel descriptors.

use amdgpu_isa::facts::{Flag, Unit};
use amdgpu_isa::operand::{NamedRegister, Value};
use amdgpu_isa::{Instruction, Target, WaveSize};
use anyhow::Result;
use rustc_hash::FxHashMap;

use super::elf::Tables;
use super::symbols::{CodeSymbol, Kind};
use super::{Abi, metadata};
use crate::Metadata;

const COMPUTE_DISPATCH_INITIATOR: u64 = 0x2e00;
const SPI_PS_IN_CONTROL: u64 = 0xa1b6;
const VGT_SHADER_STAGES_EN: u64 = 0xa2d5;

/// Each hardware stage, with the register and the bit that enable wave32 for it.
/// On chips that have wave32, `ls` runs as part of `hs`, and `es` as part of `gs`.
const STAGES: [(&str, u64, u32); 7] = [
    ("cs", COMPUTE_DISPATCH_INITIATOR, 15),
    ("ps", SPI_PS_IN_CONTROL, 15),
    ("ls", VGT_SHADER_STAGES_EN, 21),
    ("hs", VGT_SHADER_STAGES_EN, 21),
    ("es", VGT_SHADER_STAGES_EN, 22),
    ("gs", VGT_SHADER_STAGES_EN, 22),
    ("vs", VGT_SHADER_STAGES_EN, 23),
];

/// One shader of a PAL pipeline.
pub struct Stage<'m> {
    pub wave_size: WaveSize,
    pub metadata: Option<&'m Metadata>,
}

/// Marks each symbol that starts a shader as a kernel. `symbols` must be sorted by section and offset.
pub fn mark(tables: &Tables, target: Target, abi: Abi, symbols: &mut [CodeSymbol]) -> Result<()> {
    let shader = |size: Option<WaveSize>| {
        let target = size.and_then(|size| target.with_wave_size(size).ok()).unwrap_or(target);
        Kind::Kernel { target, header_bytes: 0, descriptor: None }
    };
    if abi == Abi::Pal {
        let metadata = metadata(tables)?;
        let stages = pal_stages(tables, metadata.as_ref());
        for symbol in symbols {
            if let Some(stage) = stages.get(symbol.name) {
                symbol.kind = shader(Some(stage.wave_size));
            }
        }
    } else if abi == Abi::Mesa || tables.sections.iter().any(|section| section.name == b".AMDGPU.config") {
        // Iterate backwards, so that the start of the next function is known. A function cannot extend past it.
        let mut next = None;
        for symbol in symbols.iter_mut().rev().filter(|symbol| symbol.is_function()) {
            let section = tables.sections[symbol.section].bytes;
            let end = next.filter(|&(index, _)| index == symbol.section).map_or(section.len(), |(_, start)| start);
            let code = section.get(symbol.offset..end).unwrap_or_default();
            let code = code.get(..symbol.size).filter(|code| !code.is_empty()).unwrap_or(code);
            next = Some((symbol.section, symbol.offset.min(section.len())));
            if matches!(symbol.kind, Kind::Function) && !code.is_empty() && !returns(target, code) {
                symbol.kind = shader(wave_size_in_code(target, code));
            }
        }
    }
    Ok(())
}

/// Returns the shaders that a PAL object may contain, keyed by the symbol name that each would have.
pub fn pal_stages<'m>(tables: &Tables, metadata: Option<&'m Metadata>) -> FxHashMap<Vec<u8>, Stage<'m>> {
    const NT_AMD_PAL_METADATA: u32 = 12;
    let in_registers = |registers: &[(u64, u64)], register, bit: u32| {
        let is_set = registers.iter().any(|&(key, value)| key == register && value >> bit & 1 != 0);
        if is_set { WaveSize::Wave32 } else { WaveSize::Wave64 }
    };
    let usual_name = |stage| format!("_amdgpu_{stage}_main").into_bytes();
    let mut stages = FxHashMap::default();

    // Before PAL used MessagePack, its metadata was a list of (register, value) pairs.
    let notes = tables.notes.iter().filter(|note| note.owner == b"AMD" && note.kind == NT_AMD_PAL_METADATA);
    let pairs = notes.flat_map(|note| note.bytes.as_chunks().0).map(|&pair| u64::from_le_bytes(pair));
    let old_registers: Vec<_> = pairs.map(|pair| (pair & 0xffff_ffff, pair >> 32)).collect();
    for (name, register, bit) in STAGES {
        let wave_size = in_registers(&old_registers, register, bit);
        stages.insert(usual_name(name), Stage { wave_size, metadata: None });
    }

    for pipeline in metadata.map_or(&[][..], |metadata| metadata.list("amdpal.pipelines")) {
        let registers = pipeline.get(".registers").map_or(&[][..], Metadata::entries);
        let registers: Vec<_> = registers.iter().filter_map(|(key, value)| key.as_u64().zip(value.as_u64())).collect();
        for (name, register, bit) in STAGES {
            let stage = pipeline.get(".hardware_stages").and_then(|stages| stages.get(&format!(".{name}")));
            let wave_size = match stage.and_then(|stage| stage.number(".wavefront_size")) {
                Some(32) => WaveSize::Wave32,
                Some(64) => WaveSize::Wave64,
                _ => in_registers(&registers, register, bit),
            };
            let symbol = stage.and_then(|stage| stage.text(".entry_point_symbol").or(stage.text(".entry_point")));
            let symbol = symbol.map_or_else(|| usual_name(name), |symbol| symbol.as_bytes().to_vec());
            stages.insert(symbol, Stage { wave_size, metadata: stage });
        }
    }
    stages
}

/// Whether `code` ends with an indirect jump, as a function does.
/// A shader instead ends the program, or falls through to its next part.
fn returns(target: Target, code: &[u8]) -> bool {
    let last = target.instructions(code).flatten().last().and_then(|(last, _)| target.facts(&last).ok());
    last.is_some_and(|last| last.flags().contains(Flag::Branch) && last.branch_target(0).is_none())
}

/// Infers the wave size from how the code uses `exec`, because Mesa does not record it in the file.
fn wave_size_in_code(target: Target, code: &[u8]) -> Option<WaveSize> {
    // When decoded as wave32, an operand is the whole of `exec` only if the opcode itself is a 64-bit one.
    let target = target.with_wave_size(WaveSize::Wave32).ok()?;
    let mut size = None;
    for (instruction, _) in target.instructions(code).flatten() {
        for operand in instruction.operands() {
            match operand.value() {
                Value::Named(NamedRegister::Exec | NamedRegister::ExecHi) => return Some(WaveSize::Wave64),
                Value::Named(NamedRegister::ExecLo) if is_scalar(target, &instruction) => size = Some(WaveSize::Wave32),
                _ => {}
            }
        }
    }
    size
}

fn is_scalar(target: Target, instruction: &Instruction) -> bool {
    target.facts(instruction).is_ok_and(|facts| facts.unit() == Unit::Scalar)
}
