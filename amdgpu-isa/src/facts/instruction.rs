//! The facts of one instruction, given its operands and modifiers.

use core::{fmt, hash, ops::Range};

use super::{
    CounterSet, FeatureSet, Flag, FlagSet, Location, RegisterSet, Uncertainty, Unit,
    traits::{self, Traits, effect, register_traits},
};
use crate::{
    encode::{
        Encoded,
        general::{self, Shapes},
    },
    instruction::{Instruction, Parts, SECOND_HALF, constant::inline_float, slot::Content},
    isa::{Counter, Feature, Features, Form, Modifier, Place, Role, Shape, Sizing, WaveSize, Words, class},
    legality::{EncodeError, Widths},
    operand::{Half, Register, RegisterFile, RegisterList, Value},
    target::Target,
};

/// The properties of a legal instruction on one target, as returned by [`Target::facts`].
///
/// A dual-issue pair has the facts of both halves together.
#[derive(Clone, Copy)]
pub struct Facts {
    pub(super) target: Target,
    pub(super) instruction: Parts,
    pub(super) encoded: Encoded,
    pub(super) shapes: Shapes,
    pub(super) traits: Traits,
}

impl Target {
    /// The registers that an instruction reads and writes, its flags, and the wait counters that it increments.
    ///
    /// # Errors
    /// As for [`encode`](Self::encode): only a legal instruction has facts.
    ///
    /// ```
    /// use amdgpu_isa::{Counter, Target, facts::Flag, operand::{s_range, v, v_range}, ops::global_load_b64};
    ///
    /// let facts = Target::GFX1100.facts(&global_load_b64(v_range(2, 3), v(0), s_range(4, 5)))?;
    /// assert_eq!(format!("{:?}", facts.reads()), "{v0, s[4:5], exec_lo}");
    /// assert_eq!(format!("{:?}", facts.writes()), "{v[2:3]}");
    /// assert!(facts.flags().contains(Flag::MayLoad) && facts.counters().contains(Counter::Load));
    /// # Ok::<(), amdgpu_isa::EncodeError>(())
    /// ```
    pub const fn facts(&self, instruction: &Instruction) -> Result<Facts, EncodeError> {
        let instruction = &Parts::of(instruction);
        let (encoded, shapes) = tri!(general::encode(self, instruction));
        let mut traits = Traits::of(self, instruction.opcode, shapes.0);
        if let (Some(partner), Some(second)) = (instruction.partner, shapes.1) {
            traits = traits.and(Traits::of(self, partner, second));
        }
        each!(place in shapes.0.modifiers.get().places => {
            if instruction.has_flag(place.modifier) {
                traits = traits.with_modifier(place.modifier);
            }
        });
        Ok(Facts { target: *self, instruction: *instruction, encoded, shapes, traits })
    }
}

impl Facts {
    /// The target that these facts apply to.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The instruction that these facts describe.
    pub const fn instruction(&self) -> Instruction {
        self.instruction.finish()
    }

    /// Its machine code.
    pub const fn encoded(&self) -> Encoded {
        self.encoded
    }

    /// The form that it is encoded in.
    pub const fn form(&self) -> Form {
        self.shapes.0.form
    }

    /// The execution unit that it is issued to.
    pub const fn unit(&self) -> Unit {
        traits::entry(&self.target, self.instruction.opcode).0
    }

    /// The flags of its opcode and form, and those that its modifiers and operands add.
    pub const fn flags(&self) -> FlagSet {
        let mut flags = self.traits.flags;
        each!(slot < self.instruction.slots.len() => {
            if let Some((_, Content::Named(named))) = self.operand(slot) {
                flags = flags.union(register_traits(named).flags);
            }
        });
        flags
    }

    /// The wait counters that it increments. Wait for these before using its results.
    pub const fn counters(&self) -> CounterSet {
        let counters = self.traits.counters_on(&self.target);
        if !counters.contains(Counter::Load) || !counters.contains(Counter::Store) {
            return counters;
        }
        counters.without(if self.writes().is_empty() { Counter::Load } else { Counter::Store })
    }

    /// The features that a chip of this generation needs in order to support this instruction.
    pub const fn requires(&self) -> FeatureSet {
        let mut features = self.shapes.0.requires.get().with;
        if let Some(second) = self.shapes.1 {
            features = features.union(second.requires.get().with);
        }
        each!(place in self.shapes.0.modifiers.get().places => {
            if self.is_set(place.modifier) {
                features = features.union(place.requires.get().with);
            }
        });
        each!(slot < self.instruction.slots.len() => {
            let requirement = match self.operand(slot) {
                Some((_, Content::Named(named))) => named.info().requires,
                Some((_, Content::Inline(code))) if let Some(float) = inline_float(code) => float.requires,
                _ => continue,
            };
            if self.target.meets(requirement) {
                features = features.union(requirement.get().with);
            }
        });
        if self.encoded.len == self.shapes.0.frame.get().words as u32 + 2 {
            features = features.union(Features::of(&[Feature::Has64BitLiterals]));
        }
        FeatureSet(features.minus(Features::WAVE64).0)
    }

    /// The registers that it reads.
    ///
    /// A result counts as read if the instruction may keep part of its old value for a reason other than `exec`: for
    /// example, if it is tied, if SDWA preserves its other bits, or if DPP may skip a lane.
    pub const fn reads(&self) -> RegisterSet {
        let (mut set, mut uses) = (RegisterSet::EMPTY, 0);
        each!(slot < self.instruction.slots.len() => {
            let Some((place, content)) = self.operand(slot) else { continue };
            if matches!(place.role, Role::Def) && !self.may_keep(place) {
                continue;
            }
            match content {
                Content::Register(register) => {
                    set.add(Location::Register(self.touched(place, register)));
                    if self.may_be_wider(place, register) {
                        set.uncertainty = Some(Uncertainty::ImageAddress);
                    }
                }
                Content::List(len) => add_entries(&mut set, &self.instruction.list(len), 0..len as usize),
                Content::Named(named) if register_traits(named).uses != 0 => uses |= register_traits(named).uses,
                Content::Named(named) if named.info().class != class::NULL => set.add(Location::Named(named)),
                _ => {}
            }
        });
        set.add_implicit(self.traits.uses, has_wide_masks(&self.target, &self.traits, self.shapes.0));
        set.add_implicit(uses, matches!(self.target.wave_size(), WaveSize::Wave64));
        if self.traits.has(effect::INDEXED_READS) {
            set.uncertainty = Some(Uncertainty::Indexed);
        }
        set
    }

    /// The registers that it writes, or may write.
    pub const fn writes(&self) -> RegisterSet {
        let mut set = RegisterSet::EMPTY;
        each!(slot < self.instruction.slots.len() => {
            let Some((place, content)) = self.operand(slot) else { continue };
            if matches!(place.role, Role::Use) || matches!(place.role, Role::Returns) && !self.returns() {
                continue;
            }
            match content {
                Content::Register(register) if self.traits.has(effect::RETURNS_HALF) => {
                    let status = self.instruction.has_flag(Modifier::Tfe) as u32;
                    let count = (register.count() - status).div_ceil(2) + status;
                    set.add(Location::Register(Register::new(register.file(), register.first(), count)));
                }
                Content::Register(register) => set.add(Location::Register(self.touched(place, register))),
                // `off` has the same encoding as `v0`, so the result is written there.
                Content::Off if matches!(place.sizing, Sizing::ImageData) && self.returns_image_data() => {
                    let result = Register::new(RegisterFile::Vgpr, 0, self.widths().of(place));
                    set.add(Location::Register(self.touched(place, result)));
                }
                // The ray's origin and direction are written. They are the third and fourth entries of the list.
                Content::List(len) if self.traits.has(effect::RETURNS_RAY) => {
                    add_entries(&mut set, &self.instruction.list(len), 2..4);
                }
                Content::List(len) => add_entries(&mut set, &self.instruction.list(len), 0..len as usize),
                Content::Named(named) if named.info().class & (class::NULL | class::STATUS | class::APERTURE) == 0 => {
                    set.add(Location::Named(named));
                }
                _ => {}
            }
        });
        set.add_implicit(self.traits.defs, has_wide_masks(&self.target, &self.traits, self.shapes.0));
        if self.traits.has(effect::INDEXED_WRITES) {
            set.uncertainty = Some(Uncertainty::Indexed);
        }
        set
    }

    /// The reason, if there is one, why [`reads`](Self::reads) and [`writes`](Self::writes) may not show all
    /// the registers that a program uses.
    pub const fn uncertainty(&self) -> Option<Uncertainty> {
        match (self.reads().uncertainty, self.writes().uncertainty) {
            _ if self.traits.has(effect::REMAPS_VGPRS) => Some(Uncertainty::RemapsVgprs),
            (Some(uncertainty), _) | (_, Some(uncertainty)) => Some(uncertainty),
            (None, None) => None,
        }
    }

    /// The address that it branches to or calls, given that it is at `address`. It is `None` if the destination
    /// comes from a register, or if the instruction is not a branch or a call.
    pub const fn branch_target(&self, address: u64) -> Option<u64> {
        let bytes = match self.instruction.branch_offset() {
            Some(words) => 4 * words as i64,
            None if self.traits.has(effect::ADDS_TO_PC) => match some!(self.instruction.operand(0)).value() {
                Value::Int(bytes) => bytes,
                Value::Literal(word) => word as i32 as i64,
                Value::Literal64(bits) | Value::Bits(bits) => bits as i64,
                _ => return None,
            },
            None => return None,
        };
        Some(address.wrapping_add(self.encoded.size() as u64).wrapping_add_signed(bytes))
    }

    /// Whether execution can continue with the next instruction. This is true of a call.
    pub const fn falls_through(&self) -> bool {
        !self.traits.flags.contains(Flag::Return) && !self.traits.flags.contains(Flag::Unconditional)
    }

    /// Whether the instruction can access only scratch memory.
    #[cfg(feature = "code-object")]
    pub(crate) const fn accesses_scratch(&self) -> bool {
        self.traits.has(effect::ACCESSES_SCRATCH)
    }

    /// The description and the content of the operand in `slot`, or `None` if the slot holds no operand.
    pub(super) const fn operand(&self, slot: usize) -> Option<(&'static Place, Content)> {
        let (places, index) = match self.shapes.1 {
            Some(second) if slot >= SECOND_HALF => (second.places(), slot - SECOND_HALF),
            _ => (self.shapes.0.places(), slot),
        };
        if index < places.len() { Some((places[index].get(), self.instruction.slots[slot].content())) } else { None }
    }

    /// Whether the shape has the modifier, and it differs from its default.
    const fn is_set(&self, modifier: Modifier) -> bool {
        self.shapes.0.modifier(modifier).is_some() && self.instruction.modifier_bits() & modifier.mask() != 0
    }

    /// Whether an atomic returns the old value, which it does if `glc`, `sc0` or the low bit of `th` is set.
    pub(super) const fn returns(&self) -> bool {
        self.instruction.has_flag(Modifier::Glc)
            || self.instruction.has_flag(Modifier::Sc0)
            || matches!(self.instruction.modifier(Modifier::Th), Some(hint) if hint & 1 == 1)
    }

    const fn returns_image_data(&self) -> bool {
        self.is_set(Modifier::Dmask) || self.is_set(Modifier::Tfe) || self.is_set(Modifier::Lwe)
    }

    pub(super) const fn widths(&self) -> Widths<'_> {
        Widths::new(&self.target, &self.instruction, self.shapes.0)
    }

    /// Whether a result may keep some of its old value.
    pub(super) const fn may_keep(&self, place: &Place) -> bool {
        let (instruction, shape) = (&self.instruction, self.shapes.0);
        let sdwa_preserves = self.is_set(Modifier::DstSel) && !self.is_set(Modifier::DstUnused);
        let dpp_skips = self.is_set(Modifier::RowMask)
            || self.is_set(Modifier::BankMask)
            || shape.modifier(Modifier::DppCtrl).is_some() && !self.is_set(Modifier::BoundCtrl);
        // Without true16, the last element of `op_sel` sends a result to the high half.
        let writes_high_half = match (shape.modifier(Modifier::OpSel), instruction.modifier(Modifier::OpSel)) {
            (Some(list), Some(bits)) => {
                place.number.bits() == 16 && !place.half.exists() && bits >> (list.length - 1) == 1
            }
            _ => false,
        };
        place.accepts(class::VGPR | class::AGPR)
            && (sdwa_preserves || dpp_skips || writes_high_half || self.traits.has(effect::KEEPS_RESULT))
    }

    /// The registers that an operand actually accesses, allowing for `lwe`, `r128` and 16-bit halves.
    pub(super) const fn touched(&self, place: &Place, register: Register) -> Register {
        let (file, first, count) = (register.file(), register.first(), register.count());
        // Both `tfe` and `lwe` return a status word, but the operand's width includes it only with `tfe`.
        let has_unnamed_status = matches!((place.sizing, place.role), (Sizing::ImageData, Role::Def))
            && self.is_set(Modifier::Lwe)
            && !self.is_set(Modifier::Tfe);
        if has_unnamed_status && first + count < self.target.register_count(file) {
            Register::new(file, first, count + 1)
        } else if let Some(count) = self.widths().short_descriptor(place) {
            Register::new(file, first, count)
        } else if place.half.exists() && matches!(file, RegisterFile::Vgpr) {
            register.with_half(Some(if place.half.get(&self.words()) { Half::High } else { Half::Low }))
        } else {
            register
        }
    }

    /// Whether an image address may be wider than `register`. That is possible if it was decoded, because decoding
    /// picks the narrowest valid width. Decoding always sets a form, so an instruction without one is exact.
    const fn may_be_wider(&self, place: &Place, register: Register) -> bool {
        let shape = self.shapes.0;
        if !matches!(place.sizing, Sizing::ImageAddress) || shape.modifier(Modifier::Dim).is_some() {
            return false;
        }
        let address = Widths::new(&self.target, &self.instruction, shape).address(place);
        self.instruction.form.is_some()
            && register.count() == address.tuple_width()
            && address.check_tuple(register.count() + 1).is_ok()
    }

    pub(super) const fn words(&self) -> Words {
        let mut words = Words::ZERO;
        each!(index, word in self.encoded.as_words() => { words.0[index] = *word });
        words
    }
}

const fn add_entries(set: &mut RegisterSet, list: &RegisterList, indices: Range<usize>) {
    each!(index < indices.end - indices.start => {
        if let Some(entry) = list.get(indices.start + index) {
            set.add(Location::Register(entry));
        }
    });
}

/// Whether the implicit `exec` and `vcc` have 64 bits.
pub(super) const fn has_wide_masks(target: &Target, traits: &Traits, shape: &Shape) -> bool {
    match shape.places().first() {
        Some(result) if traits.has(effect::EXEC_AS_RESULT) => result.get().dwords == 2,
        _ => matches!(target.wave_size(), WaveSize::Wave64),
    }
}

impl PartialEq for Facts {
    fn eq(&self, other: &Self) -> bool {
        (self.target, self.instruction) == (other.target, other.instruction)
    }
}

impl Eq for Facts {}

impl hash::Hash for Facts {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        (self.target, self.instruction).hash(state);
    }
}

impl fmt::Debug for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Facts")
            .field("instruction", &self.instruction)
            .field("target", &self.target)
            .field("flags", &self.flags())
            .field("counters", &self.counters())
            .field("reads", &self.reads())
            .field("writes", &self.writes())
            .finish_non_exhaustive()
    }
}
