//! A program's access to its kernel's inputs, arguments and scratch memory.

use super::{Outcome, Program};
use crate::{
    backend::BackendError,
    code_object::{Input, Kernel},
    idiom::{self, Idiom},
    instruction::slot::scalar_alignment,
    operand::{OFF, Operand, Register, RegisterFile, bits, int},
};

const WORD: u32 = 4;

fn number(value: u32) -> Operand {
    int(value.into()).any()
}

impl Program {
    /// Creates a program that starts with the kernel's prologue, such as the code that sets up scratch memory.
    ///
    /// The kernel's inputs are in physical registers. An allocator must not reuse the registers below
    /// [`Kernel::first_free`] while the program still refers to them.
    ///
    /// # Errors
    /// Only if an overlay has removed an idiom that the prologue needs.
    pub fn for_kernel(kernel: &Kernel) -> Outcome<Self> {
        let scratch_bytes = kernel.scratch_bytes().next_multiple_of(WORD);
        let mut program = Self { kernel: Some(kernel.clone()), scratch_bytes, ..Self::new(kernel.target()) };
        program.idiom(&idiom::START_KERNEL, &[])?;
        let starts = [
            (Input::FlatScratchInit, &idiom::START_FLAT_SCRATCH),
            (Input::PrivateSegmentBuffer, &idiom::START_SCRATCH_BUFFER),
        ];
        for (input, start) in starts.into_iter().filter(|_| kernel.has_scratch_inputs()) {
            if let (Some(input), Some(wave_offset)) = (kernel.input(input), kernel.input(Input::ScratchWaveOffset)) {
                program.idiom(start, &[input.operand(), wave_offset.operand()])?;
            }
        }
        Ok(program)
    }

    /// Returns a register that holds one of the kernel's inputs. Do not write to it.
    ///
    /// An id that is packed into a register with others is extracted. A work-group's id is its position in the whole
    /// grid, even in a launch with clusters.
    ///
    /// # Errors
    /// If the kernel does not enable the input.
    pub fn input(&mut self, input: Input) -> Outcome<Register> {
        let place =
            self.kernel.as_ref().and_then(|kernel| kernel.input(input)).ok_or(BackendError::NoInput { input })?;
        let mut register = place.register();
        if let Some(bits) = place.bits() {
            register = self.extract(register, bits.start, bits.end - bits.start)?;
        }
        let axis = [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ].iter().position(|&it| it == input);
        let Some(axis) = axis.filter(|_| idiom::WORKGROUP_IN_GRID.exists_on(self.target())) else {
            return Ok(register);
        };
        let id = self.sgprs(1);
        self.idiom(&idiom::WORKGROUP_IN_GRID, &[id.operand(), register.operand(), number(axis as u32)])?;
        Ok(id)
    }

    /// Returns SGPRs that hold one of the kernel's arguments. Do not write to them.
    ///
    /// This emits a load unless the argument is preloaded. An argument of fewer than four bytes is zero-extended.
    ///
    /// # Errors
    /// If the kernel has no such argument, if the argument is larger than 128 bytes, or if it is not word-aligned and
    /// crosses a word boundary.
    pub fn argument(&mut self, name: &str) -> Outcome<Register> {
        let find = |kernel: &Kernel| {
            let (offset, argument) = kernel.arguments().find(|(_, argument)| argument.name() == name)?;
            let is_loadable =
                argument.size() <= 32 * WORD && (offset % WORD == 0 || offset % WORD + argument.size() <= WORD);
            is_loadable.then(|| (offset, argument.size(), kernel.preloaded(name), kernel.kernarg_pointer().operand()))
        };
        let found = self.kernel.as_ref().and_then(find);
        let (offset, size, preloaded, pointer) = found.ok_or_else(|| BackendError::NoArgument { name: name.into() })?;
        let count = size.div_ceil(WORD);
        let words = match preloaded {
            Some(words) if words.first() % scalar_alignment(count) == 0 => words,
            Some(misaligned) => {
                let words = self.sgprs(count);
                (0..count)
                    .try_for_each(|at| self.copy(words.part(at, 1).operand(), misaligned.part(at, 1).operand()))?;
                words
            }
            None => self.load_scalars(pointer, offset / WORD * WORD, count)?,
        };
        if size < WORD { self.extract(words, 8 * (offset % WORD), 8 * size) } else { Ok(words) }
    }

    fn load_scalars(&mut self, base: Operand, offset: u32, count: u32) -> Outcome<Register> {
        let words = self.sgprs(count);
        for first in (0..count).step_by(2) {
            let (load, width) =
                if first + 1 < count { (&idiom::LOAD_SCALAR_PAIR, 2) } else { (&idiom::LOAD_SCALAR, 1) };
            self.idiom(load, &[words.part(first, width).operand(), base, number(offset + WORD * first)])?;
        }
        Ok(words)
    }

    fn extract(&mut self, from: Register, lowest: u32, count: u32) -> Outcome<Register> {
        let (field, idiom, size) = match from.file() {
            RegisterFile::Vgpr => (self.vgprs(1), &idiom::EXTRACT_VECTOR, number(count)),
            _ => (self.sgprs(1), &idiom::EXTRACT_SCALAR, bits((1 << count) - 1).any()),
        };
        self.idiom(idiom, &[field.operand(), from.operand(), number(lowest), size])?;
        Ok(field)
    }

    /// Allocates space for `registers` registers in each work-item's scratch memory, and returns its offset in bytes.
    /// The space comes after any scratch memory that the kernel was built with.
    pub fn allocate_scratch(&mut self, registers: u32) -> u32 {
        let offset = self.scratch_bytes;
        self.scratch_bytes = offset.saturating_add(registers.saturating_mul(WORD));
        offset
    }

    /// The scratch bytes allocated so far, including the kernel's own. Pass this to [`Kernel::with_scratch_bytes`].
    pub const fn scratch_bytes(&self) -> u32 {
        self.scratch_bytes
    }

    /// Stores vector registers at an offset in scratch memory, in the active lanes.
    ///
    /// # Errors
    /// If the kernel reserves no scratch memory, or the access is not to whole, aligned words of the allocated space.
    pub fn store_scratch(&mut self, offset: u32, value: Register) -> Outcome {
        self.access_scratch(&idiom::STORE_SCRATCH, value, offset)
    }

    /// Loads vector registers from an offset in scratch memory, in the active lanes.
    ///
    /// # Errors
    /// If the kernel reserves no scratch memory, or the access is not to whole, aligned words of the allocated space.
    pub fn load_scratch(&mut self, to: Register, offset: u32) -> Outcome {
        self.access_scratch(&idiom::LOAD_SCRATCH, to, offset)
    }

    /// Emits one access for each register, because a scratch buffer interleaves the lanes word by word.
    fn access_scratch(&mut self, access: &Idiom, registers: Register, offset: u32) -> Outcome {
        let kernel =
            self.kernel.as_ref().filter(|kernel| kernel.has_scratch_inputs()).ok_or(BackendError::NoScratch)?;
        let buffer = kernel.input(Input::PrivateSegmentBuffer).map_or(OFF, |input| input.operand());
        let end = registers.count().checked_mul(WORD).and_then(|size| size.checked_add(offset));
        let is_whole = offset.is_multiple_of(WORD) && registers.count() > 0 && registers.half().is_none();
        if !is_whole || end.is_none_or(|end| end > self.scratch_bytes) {
            return Err(BackendError::StraySpill { register: registers, offset, scratch_bytes: self.scratch_bytes });
        }
        self.all_or_nothing(|program| {
            (0..registers.count()).try_for_each(|word| {
                program.idiom(access, &[registers.part(word, 1).operand(), number(offset + WORD * word), buffer])
            })
        })
    }
}
