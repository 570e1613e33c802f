//! Opens a code object, edits its functions, and writes it back.

use amdgpu_isa::abi::{DescriptorField, KernelDescriptor};
use amdgpu_isa::operand::{int, s, v};
use amdgpu_isa::ops::{s_mov_b32, s_nop, v_mov_b32};
use amdgpu_isa::{Instruction, Target};
use amdgpu_isa_files::CodeObject;
use amdgpu_isa_files::edit::{Function, Program};

use crate::Result;
use crate::change::Change;
use crate::shift::{self, Shift};

pub fn patch(bytes: &[u8], shifts: &[Shift], changes: &[Change]) -> Result<Vec<u8>> {
    let mut program = Program::new(&CodeObject::parse(bytes)?)?;
    if !shifts.is_empty() {
        program.functions_mut().try_for_each(|function| rename(function, shifts))?;
    }
    for change in changes {
        let address = change.address;
        let has_it = |function: &&mut Function| function.instructions().iter().any(|&(start, _)| start == address);
        // The sections of a relocatable object all start at 0.
        match &mut program.functions_mut().filter(has_it).collect::<Vec<_>>()[..] {
            [function] => change.apply(function)?,
            [] => return Err(format!("no instruction starts at {address:#x}").into()),
            _ => {
                return Err(
                    format!("several sections have an instruction at {address:#x}; link the object first").into()
                );
            }
        }
    }
    Ok(program.to_bytes()?)
}

pub fn check_target(bytes: &[u8], from: Target, to: Target) -> Result<()> {
    let chip = CodeObject::parse(bytes)?.target().ok_or("the code object is for an unknown processor")?.chip();
    if [from.chip(), to.chip()] != [chip; 2] {
        return Err(
            format!("the code object is for {chip} and must stay so, as chips launch kernels differently").into()
        );
    }
    Ok(())
}

fn rename(function: &mut Function, shifts: &[Shift]) -> Result<()> {
    let target = function.target();
    for (address, instruction) in function.instructions() {
        let renamed = target.facts(&instruction).map_err(Into::into).and_then(|facts| shift::rename(&facts, shifts));
        let renamed =
            renamed.map_err(|error| format!("at {address:#x}, `{}`: {error}", target.display(&instruction)))?;
        if renamed != instruction {
            // Keep the old form, and so the old size, unless the new registers need another form.
            let fits = target.encode(&renamed).is_ok();
            function.replace(address, [if fits { renamed } else { renamed.in_any_form() }])?;
        }
    }
    if let Some(descriptor) = function.descriptor() {
        function.prepend(input_copies(&descriptor, shifts)?)?;
    }
    Ok(())
}

/// Returns moves that copy a kernel's inputs to their shifted registers.
/// The hardware always puts the inputs in the lowest registers.
fn input_copies(descriptor: &KernelDescriptor, shifts: &[Shift]) -> Result<Vec<Instruction>> {
    use DescriptorField::*;
    let field = |field| descriptor.get(field).unwrap_or(0);
    let system =
        [EnableWorkgroupIdX, EnableWorkgroupIdY, EnableWorkgroupIdZ, EnableWorkgroupInfo, EnablePrivateSegment];
    let sgprs = field(UserSgprCount) + system.map(field).iter().sum::<u32>();
    let vgprs = field(EnableWorkitemId) + 1;

    // Copy the highest register first, so that each is read before it is overwritten.
    let mut copies = Vec::new();
    let scalar = (0..sgprs).rev().map(|number| s_mov_b32(s(number), s(number)));
    for copy in scalar.chain((0..vgprs).rev().map(|number| v_mov_b32(v(number), v(number)))) {
        let renamed = shift::rename(&descriptor.target().facts(&copy)?, shifts)?;
        let source = copy.operand(1).ok_or("a move has a source")?;
        copies.extend(Some(renamed.with_operand(1, source)).filter(|_| renamed != copy));
    }
    // The kernel's first instructions assume that no write precedes them, so add wait states to avoid hazards.
    if !copies.is_empty() {
        copies.push(s_nop(int(7)));
    }
    Ok(copies)
}
