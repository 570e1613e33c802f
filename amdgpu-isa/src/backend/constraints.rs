//! What a register allocator must know of an instruction.

use alloc::vec::Vec;
use core::ops::Range;

use super::{BackendError, VirtualInstruction, trial::Trial};
use crate::{
    encode::general,
    facts::{FlagSet, Location, RegisterSet},
    instruction::{Parts, slot::scalar_alignment},
    isa::{Alignment, Feature, Shape},
    legality::Widths,
    operand::{NamedRegister, Register, RegisterFile, Value},
    target::Target,
};

/// What an instruction reads and writes, and where its registers may be. [`Target::constraints`] makes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraints {
    registers: Vec<Constraint>,
    reads: RegisterSet,
    writes: RegisterSet,
    flags: FlagSet,
}

/// Where one register or tuple of an instruction may be.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    index: usize,
    register: Register,
    is_read: bool,
    is_written: bool,
    alignment: u32,
    range: Range<u32>,
    fixed: Option<NamedRegister>,
    is_early_clobber: bool,
    may_equal: Option<Register>,
}

impl Target {
    /// What an allocator must respect. Any assignment that does is legal.
    ///
    /// ```
    /// use amdgpu_isa::{Target, operand::{Register, RegisterFile}, ops::v_mfma_f32_32x32x8_f16, select};
    ///
    /// let vgprs = |id, count| Register::new_virtual(RegisterFile::Vgpr, id, count);
    /// let (d, a, b, c) = (vgprs(0, 16), vgprs(1, 2), vgprs(2, 2), vgprs(3, 16));
    /// let mfma = select!(v_mfma_f32_32x32x8_f16(d.operand(), a.operand(), b.operand(), c.operand()));
    ///
    /// let constraints = Target::GFX942.constraints(&mfma)?;
    /// let result = &constraints.registers()[0];
    /// assert_eq!((result.alignment(), result.range()), (2, 0..241));
    /// assert!(result.is_early_clobber() && result.may_equal() == Some(c));
    /// assert!(constraints.reads().overlaps(a.into()) && !constraints.reads().overlaps(d.into()));
    /// # Ok::<(), amdgpu_isa::backend::BackendError>(())
    /// ```
    ///
    /// # Errors
    /// If no assignment makes it legal, in which case [`legalize`](Self::legalize) may help. An error about a
    /// register's width says what it must be.
    pub fn constraints(&self, instruction: &VirtualInstruction) -> Result<Constraints, BackendError> {
        let trial = Trial::new(*self, instruction)?;
        // A pair has only physical registers, which its reads and writes show.
        let named = instruction.registers().filter(|_| !instruction.is_pair());
        let registers: Vec<_> = named.map(|(index, it)| Constraint::new(&trial, instruction, index, it)).collect();
        let original = |set: RegisterSet, is_member: fn(&Constraint) -> bool| {
            let mut mapped = RegisterSet::EMPTY;
            mapped.uncertainty = set.uncertainty;
            set.iter().for_each(|location| mapped.add(trial.original(location)));
            let fixed = registers.iter().filter(|it| it.fixed.is_some() && is_member(it));
            fixed.for_each(|it| mapped.add(it.register.into()));
            mapped
        };
        let reads = original(trial.facts.reads(), Constraint::is_read);
        let writes = original(trial.facts.writes(), Constraint::is_written);
        Ok(Constraints { registers, reads, writes, flags: trial.facts.flags() })
    }
}

impl Constraints {
    /// One for each numbered register or tuple that it names, virtual or not, in the order of the operands.
    pub fn registers(&self) -> &[Constraint] {
        &self.registers
    }

    /// All that it reads, with implicit registers such as `exec`. See [`Facts::reads`](crate::facts::Facts::reads).
    pub const fn reads(&self) -> RegisterSet {
        self.reads
    }

    /// All that it writes, with implicit registers such as `scc`.
    pub const fn writes(&self) -> RegisterSet {
        self.writes
    }

    /// Its flags.
    pub const fn flags(&self) -> FlagSet {
        self.flags
    }

    pub(super) const fn writing_scc(mut self) -> Self {
        self.writes.add(Location::Scc);
        self
    }
}

impl Constraint {
    fn new(trial: &Trial, instruction: &VirtualInstruction, index: usize, register: Register) -> Self {
        let (facts, place) = (&trial.facts, trial.facts.place(index));
        let (target, parts) = (facts.target(), Parts::of(&facts.instruction()));
        let is_entry = matches!(instruction.operand(index).map(|it| it.value()), Some(Value::List(_)));
        let count = if is_entry { register.count() } else { facts.extent(index, register) };
        let is_written = facts.is_written(index)
            || is_entry && facts.writes().iter().any(|it| trial.original(it) == Location::Register(register));

        let is_vector = matches!(register.file(), RegisterFile::Vgpr | RegisterFile::Agpr);
        let needs_even = match place.alignment {
            Alignment::Tuples => count > 1,
            Alignment::Even => true,
            Alignment::Unaligned => false,
        };
        let alignment = match is_vector {
            true => 1 + u32::from(needs_even && target.has(Feature::NeedsAlignedVGPRs)),
            false => scalar_alignment(count),
        };

        let takes_it = |shape: &&'static Shape| {
            let is_candidate = !shape.is_dual() && parts.form.is_none_or(|form| form == shape.form);
            is_candidate && general::encode_in(&target, &parts, (shape, None)).is_ok()
        };
        let end_in = |shape: &'static Shape| {
            let place = shape.places()[index].get();
            // The field's top bit picks a half.
            let is_halved = is_vector && place.half.exists() && place.half_is_in_field();
            let encoded = if is_vector { count } else { count.max(Widths::new(&target, &parts, shape).of(place)) };
            (target.register_count(register.file()) / (1 + u32::from(is_halved)) + 1).saturating_sub(encoded)
        };
        let end = target.shapes(instruction.opcode()).iter().filter(takes_it).map(end_in).max().unwrap_or(0);

        let is_early_clobber = index == 0 && facts.is_early_clobber();
        let accumulator = facts.accumulator().and_then(|index| instruction.operand(index)?.register());
        Self {
            index,
            register: if count > register.count() {
                Register::new(register.file(), register.first(), count)
            } else {
                register
            },
            is_read: facts.is_read(index),
            is_written,
            alignment,
            range: 0..end,
            fixed: trial.fixed.iter().find(|it| it.0 == index).map(|it| it.1),
            is_early_clobber,
            may_equal: accumulator.filter(|it| is_early_clobber && it.count() == count),
        }
    }

    /// The index of its operand. The entries of an address list share one.
    pub const fn index(&self) -> usize {
        self.index
    }

    /// The register or tuple, which gives the file and the width. It includes a status word that the text leaves out.
    pub const fn register(&self) -> Register {
        self.register
    }

    /// Whether its value matters before the instruction. A result that is also read is tied, or may be kept in part.
    pub const fn is_read(&self) -> bool {
        self.is_read
    }

    /// Whether the instruction writes it.
    pub const fn is_written(&self) -> bool {
        self.is_written
    }

    /// What the number of its first register must be a multiple of. So must that of the whole virtual register.
    pub const fn alignment(&self) -> u32 {
        self.alignment
    }

    /// The numbers that its first register may have.
    pub fn range(&self) -> Range<u32> {
        self.range.clone()
    }

    /// The named register that it must be in, where the only form that takes the instruction implies one.
    pub const fn fixed(&self) -> Option<NamedRegister> {
        self.fixed
    }

    /// Whether it is a result that is written before every source is read, and so must overlap none of them.
    pub const fn is_early_clobber(&self) -> bool {
        self.is_early_clobber
    }

    /// The one source that such a result may share all of its registers with: a matrix instruction's accumulator.
    pub const fn may_equal(&self) -> Option<Register> {
        self.may_equal
    }
}
