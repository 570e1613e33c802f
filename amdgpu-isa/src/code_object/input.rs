//! A kernel's inputs: the values that the hardware puts in a wave's registers at entry.

use alloc::{collections::BTreeSet, vec::Vec};
use core::ops::Range;

use super::{ErrorKind, Input, generated::INPUTS};
use crate::{
    abi::{self, DescriptorField},
    operand::{Operand, Register, RegisterFile},
    target::Target,
};

pub(super) struct InputInfo {
    pub dwords: u32,
    pub is_user: bool,
    pub enable: DescriptorField,
    /// The smallest value of the `enable` field that enables the input.
    pub level: u32,
    /// The input's location, indexed by generation. `None` where a generation lacks the input.
    pub homes: &'static [Option<Home>],
}

/// A bit field of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bits {
    low: u32,
    width: u32,
}

impl Bits {
    pub const fn new(low: u32, width: u32) -> Self {
        Self { low, width }
    }
}

pub(super) struct Home {
    /// The fixed register that holds the input, or `None` if the input takes the next free SGPRs.
    pub register: Option<Register>,
    /// The input's bits, if other inputs can share the register.
    pub bits: Option<Bits>,
}

impl Target {
    /// Whether the target can supply the input to a kernel.
    pub const fn has_input(self, input: Input) -> bool {
        input.home(self).is_some()
    }
}

impl Input {
    pub(super) const fn info(self) -> &'static InputInfo {
        &INPUTS[self as usize]
    }

    const fn home(self, target: Target) -> Option<&'static Home> {
        self.info().homes[target.generation() as usize].as_ref()
    }
}

/// Where an [`Input`] is at entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InputRegister {
    register: Register,
    bits: Option<Bits>,
}

impl InputRegister {
    /// The register or tuple that holds the input. From GFX12 on, work-group ids are in trap registers (`ttmp`).
    pub const fn register(self) -> Register {
        self.register
    }

    /// The [`register`](Self::register) as an operand, to pass to a builder.
    pub const fn operand(self) -> Operand {
        self.register.operand()
    }

    /// The bits that hold the input, if it is packed into the register and must be extracted. `None` means that the
    /// whole register can be used as it is.
    pub const fn bits(self) -> Option<Range<u32>> {
        let bits = some!(self.bits);
        Some(bits.low..bits.low + bits.width)
    }
}

/// The registers that hold a kernel's inputs and preloaded arguments at entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct EntryState {
    pub inputs: Vec<(Input, InputRegister)>,
    pub user_sgprs: u32,
    /// The SGPRs that hold the first words of the arguments.
    pub preloaded: Range<u32>,
}

impl EntryState {
    /// Assigns registers to the inputs. `argument_ends` has each argument's end offset, or is empty for no preloading.
    pub fn new(target: Target, wanted: &BTreeSet<Input>, argument_ends: &[u32]) -> Result<Self, ErrorKind> {
        let home = |&input: &Input| Ok((input, input.home(target).ok_or(ErrorKind::NoSuchInput { input })?));
        let homes: Vec<(Input, &Home)> = wanted.iter().map(home).collect::<Result<_, _>>()?;
        let sgprs = |is_user: bool| -> u32 {
            let in_sequence = homes.iter().filter(|(_, home)| home.register.is_none()).map(|(input, _)| input.info());
            in_sequence.filter(|info| info.is_user == is_user).map(|info| info.dwords).sum()
        };
        let ends = argument_ends.iter().map(|bytes| sgprs(true) + bytes.div_ceil(4));
        let preloaded =
            sgprs(true)..ends.rev().find(|&end| end <= abi::most_preloaded_sgprs(target)).unwrap_or(sgprs(true));
        let user_sgprs = preloaded.end.max(abi::fewest_input_sgprs(target).saturating_sub(sgprs(false)));

        let (mut next_user, mut next_system) = (0, user_sgprs);
        let place = |&(input, home): &(Input, &Home)| {
            let register = home.register.unwrap_or_else(|| {
                let InputInfo { dwords, is_user, .. } = *input.info();
                let next = if is_user { &mut next_user } else { &mut next_system };
                *next += dwords;
                Register::new(RegisterFile::Sgpr, *next - dwords, dwords)
            });
            // The hardware clears the bits of inputs that are not enabled.
            let is_shared = homes.iter().any(|(other, its)| *other != input && its.register == Some(register));
            (input, InputRegister { register, bits: home.bits.filter(|bits| is_shared || bits.low > 0) })
        };
        Ok(Self { inputs: homes.iter().map(place).collect(), user_sgprs, preloaded })
    }

    /// One past the highest register in `file` that the hardware initializes.
    pub fn end_of(&self, file: RegisterFile) -> u32 {
        let registers = self.inputs.iter().map(|(_, place)| place.register).filter(|it| it.file() == file);
        let preloaded = if file == RegisterFile::Sgpr { self.preloaded.end } else { 0 };
        registers.map(|register| register.first() + register.count()).fold(preloaded, u32::max)
    }
}
