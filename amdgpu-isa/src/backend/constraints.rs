//! The constraints that an instruction puts on register allocation.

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

/// The registers that an instruction reads and writes, and the constraints on allocating them. Returned by
/// [`Target::constraints`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraints {
    registers: Vec<Constraint>,
    reads: RegisterSet,
    writes: RegisterSet,
    flags: FlagSet,
}

/// The allocation constraints on one register or tuple of an instruction.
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
    /// Returns an instruction's register allocation constraints. Any assignment that satisfies them is legal.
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
    /// If no assignment makes the instruction legal, in which case [`legalize`](Self::legalize) may help. An error
    /// about a register's width states the required width.
    pub fn constraints(&self, instruction: &VirtualInstruction) -> Result<Constraints, BackendError> {
        let trial = Trial::new(*self, instruction)?;
        // A dual-issue pair has only physical registers, so its read and write sets are all that an allocator needs.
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
    /// A constraint for each numbered register or tuple in the instruction, virtual or physical, in operand order.
    pub fn registers(&self) -> &[Constraint] {
        &self.registers
    }

    /// Every register that the instruction reads, including implicit ones such as `exec`. See
    /// [`Facts::reads`](crate::facts::Facts::reads).
    pub const fn reads(&self) -> RegisterSet {
        self.reads
    }

    /// Every register that the instruction writes, including implicit ones such as `scc`.
    pub const fn writes(&self) -> RegisterSet {
        self.writes
    }

    /// The instruction's flags.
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
            // The field's top bit selects a 16-bit half, so the field can name only half of the registers.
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

    /// The index of the register's operand. All entries of an address list have the same index.
    pub const fn index(&self) -> usize {
        self.index
    }

    /// The register or tuple, with its file and width. It includes the `lwe` status word, which the operand omits.
    pub const fn register(&self) -> Register {
        self.register
    }

    /// Whether the instruction needs the register's previous value. This is also true of a result that is tied, or that
    /// may keep part of its old value.
    pub const fn is_read(&self) -> bool {
        self.is_read
    }

    /// Whether the instruction writes it.
    pub const fn is_written(&self) -> bool {
        self.is_written
    }

    /// The number of the first register must be a multiple of this. If this is part of a virtual tuple, the whole tuple
    /// must have the same alignment.
    pub const fn alignment(&self) -> u32 {
        self.alignment
    }

    /// The range that the number of the first register must be in.
    pub fn range(&self) -> Range<u32> {
        self.range.clone()
    }

    /// The named register, such as `vcc`, that this one must be assigned to. It is set if the only form that can encode
    /// the instruction uses that register implicitly.
    pub const fn fixed(&self) -> Option<NamedRegister> {
        self.fixed
    }

    /// Whether this is a result that is written before all sources have been read, and so must not overlap any source.
    pub const fn is_early_clobber(&self) -> bool {
        self.is_early_clobber
    }

    /// The one source that an early-clobber result may coincide with exactly: a matrix instruction's accumulator.
    pub const fn may_equal(&self) -> Option<Register> {
        self.may_equal
    }
}
