//! The facts of an opcode in one form, whatever its operands.

use core::{fmt, hash};

use super::{
    CounterSet, FeatureSet, Flag, FlagSet, ImmediateRange, OperandFacts, RegisterSet, Role, Unit, ValueType,
    instruction::has_wide_masks,
    traits::{self, Traits},
};
use crate::{
    isa::{Classes, Feature, Features, Form, Modifier, Opcode, OperandName, Place, Shape, Sizing, class, rule},
    legality::{OperandClasses, register::usable_classes},
    target::Target,
};

/// The properties of an opcode in one form on one target, as returned by [`Target::form_facts`].
///
/// Modifiers and operands can add to these facts: `lds` makes a load read `m0`. [`Target::facts`] counts those too.
#[derive(Clone, Copy)]
pub struct FormFacts {
    target: Target,
    opcode: Opcode,
    /// The form's first and simplest shape. Its other shapes differ only in their addressing mode.
    shape: &'static Shape,
}

impl Target {
    /// The properties of an opcode in one form, or `None` if the target does not have it in that form.
    ///
    /// ```
    /// use amdgpu_isa::{Feature, Form, Opcode, Target, facts::{Flag, FormFacts, Role}};
    ///
    /// const FMAC: FormFacts = Target::GFX1030.form_facts(Opcode::VFmacF32, Form::Dpp16).unwrap();
    /// const _: () = assert!(FMAC.size() == 8 && FMAC.flags().contains(Flag::Convergent));
    /// assert!(FMAC.requires().contains(Feature::HasDPP));
    /// assert_eq!(FMAC.operand(0).unwrap().role(), Role::Tied);
    /// ```
    pub const fn form_facts(self, opcode: Opcode, form: Form) -> Option<FormFacts> {
        each!(shape in self.shapes(opcode) => {
            if shape.form as u8 == form as u8 && self.meets(shape.requires) {
                return Some(FormFacts { target: self, opcode, shape });
            }
        });
        None
    }

    /// Whether the target has the opcode in that form.
    pub const fn supports_form(self, opcode: Opcode, form: Form) -> bool {
        self.form_facts(opcode, form).is_some()
    }
}

impl FormFacts {
    /// The target.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The opcode.
    pub const fn opcode(&self) -> Opcode {
        self.opcode
    }

    /// The form.
    pub const fn form(&self) -> Form {
        self.shape.form
    }

    /// Its minimum size in bytes. A literal source or an address list makes an instruction longer. A mandatory
    /// constant, such as that of `v_fmaak_f32`, is included.
    pub const fn size(&self) -> usize {
        let mut words = self.shape.frame.get().words as usize;
        each!(place in self.shape.places() => {
            if place.get().accepts == class::LITERAL {
                words += place.get().number.bits().div_ceil(32) as usize;
            }
        });
        4 * words
    }

    /// The execution unit that it is issued to.
    pub const fn unit(&self) -> Unit {
        traits::entry(&self.target, self.opcode).0
    }

    /// Its flags.
    pub const fn flags(&self) -> FlagSet {
        self.traits().flags
    }

    /// The wait counters that it increments. An atomic lists both `Load` and `Store`: it increments `Load` if it
    /// returns a value, and otherwise `Store`.
    pub const fn counters(&self) -> CounterSet {
        self.traits().counters_on(&self.target)
    }

    /// The features that a chip of this generation needs in order to support this form of the opcode.
    pub const fn requires(&self) -> FeatureSet {
        FeatureSet(self.shape.requires.get().with.minus(Features::WAVE64).0)
    }

    /// The registers that it reads implicitly. The `vcc` of a 32-bit form counts as an operand, and is not listed here.
    pub const fn implicit_uses(&self) -> RegisterSet {
        self.implicit(self.traits().uses)
    }

    /// The registers that it writes implicitly.
    pub const fn implicit_defs(&self) -> RegisterSet {
        self.implicit(self.traits().defs)
    }

    /// The opcode that takes the first two sources in the other order, which may be this one.
    /// None unless it is [`Flag::Commutable`].
    pub const fn commuted_opcode(&self) -> Option<Opcode> {
        if self.flags().contains(Flag::Commutable) {
            Some(traits::reversed(self.opcode, self.target.generation()))
        } else {
            None
        }
    }

    /// How many scalar values it may read over the constant bus, or `None` if that limit does not apply to it.
    pub const fn constant_bus_limit(&self) -> Option<u32> {
        match (self.shape.has(rule::CONSTANT_BUS), self.shape.has(rule::ONE_SCALAR)) {
            (false, _) => None,
            (true, true) => Some(1),
            (true, false) => Some(self.target.constant_bus_limit()),
        }
    }

    /// How many operands it takes.
    pub const fn operand_count(&self) -> usize {
        self.shape.places().len()
    }

    /// An operand, counting from 0 in the order of the builder's arguments.
    pub const fn operand(&self, index: usize) -> Option<OperandFacts> {
        if index >= self.operand_count() {
            return None;
        }
        let place = self.shape.places()[index].get();
        let mut operand = OperandFacts {
            name: place.name,
            role: Role::of(place.role),
            value_type: ValueType::of(place.number),
            dwords: None,
            accepts: OperandClasses(0),
            range: None,
        };
        let mut varies = false;
        each!(shape in self.target.shapes(self.opcode) => {
            if !self.includes(shape) {
                continue;
            }
            let place = shape.places()[index].get();
            operand.accepts.0 |= self.accepted(shape, place);
            if place.accepts(class::IMMEDIATE) {
                operand.range = Some(ImmediateRange::of_place(place));
            }
            if place.accepts(!(class::IMMEDIATE | class::OFF | class::LITERAL)) {
                let dwords = self.width(place);
                varies |= dwords.is_none() || matches!((operand.dwords, dwords), (Some(a), Some(b)) if a != b);
                operand.dwords = dwords;
            }
        });
        Some(OperandFacts { dwords: if varies { None } else { operand.dwords }, ..operand })
    }

    /// Its operands.
    pub fn operands(&self) -> impl Iterator<Item = OperandFacts> + Clone + use<> {
        let facts = *self;
        (0..).map_while(move |index| facts.operand(index))
    }

    /// The values that a modifier may have, or `None` if this form does not take the modifier.
    pub const fn modifier_range(&self, modifier: Modifier) -> Option<ImmediateRange> {
        each!(shape in self.target.shapes(self.opcode) => {
            if self.includes(shape)
                && let Some(place) = shape.modifier(modifier)
                && self.target.meets(place.requires)
                && !(matches!(place.pin, Some(false)) && place.length == 1)
            {
                return Some(ImmediateRange::of_modifier(place));
            }
        });
        None
    }

    const fn includes(&self, shape: &Shape) -> bool {
        shape.form as u8 == self.shape.form as u8 && self.target.meets(shape.requires)
    }

    /// The operand classes that `place` accepts, minus those that its width or a rule forbids on this target.
    const fn accepted(&self, shape: &Shape, place: &Place) -> Classes {
        let is_vector_only = match place.name {
            OperandName::Src1 => shape.has(rule::DPP) && !self.target.has(Feature::HasDPPSrc1SGPR),
            OperandName::Src2 => {
                shape.has(rule::ACCUMULATOR_CONSTANT) && self.target.has(Feature::HasMFMAInlineLiteralBug)
            }
            _ => false,
        };
        let dwords = if let Some(dwords) = self.width(place) { dwords } else { place.dwords };
        let usable = usable_classes(&self.target, place, dwords as u32);
        if is_vector_only { usable & (class::VGPR | class::AGPR) } else { usable }
    }

    const fn width(&self, place: &Place) -> Option<u8> {
        match place.sizing {
            Sizing::Where(requirement, dwords) if self.target.meets(requirement) => Some(dwords),
            Sizing::Fixed | Sizing::Where(..) => Some(place.dwords),
            _ => None,
        }
    }

    const fn traits(&self) -> Traits {
        Traits::of(&self.target, self.opcode, self.shape)
    }

    const fn implicit(&self, registers: u8) -> RegisterSet {
        let mut set = RegisterSet::EMPTY;
        set.add_implicit(registers, has_wide_masks(&self.target, &self.traits(), self.shape));
        set
    }
}

impl PartialEq for FormFacts {
    fn eq(&self, other: &Self) -> bool {
        (self.target, self.opcode, self.form()) == (other.target, other.opcode, other.form())
    }
}

impl Eq for FormFacts {}

impl hash::Hash for FormFacts {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        (self.target, self.opcode, self.form()).hash(state);
    }
}

impl fmt::Debug for FormFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FormFacts")
            .field("opcode", &self.opcode)
            .field("form", &self.form())
            .field("target", &self.target)
            .field("flags", &self.flags())
            .finish_non_exhaustive()
    }
}
