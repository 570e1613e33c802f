//! The implementation of the generated builders. With a constant opcode it all folds, and links no table.

use super::{Fault, Instruction, NAMED_MODIFIERS, Parts, SECOND_HALF};
use crate::{
    isa::{ModifierSet, Opcode, Parameter},
    operand::Operand,
};

macro_rules! builders {
    ($($name:ident($($index:literal $operand:ident $kind:ident),*);)*) => {$(
        #[inline(always)]
        pub(crate) const fn $name<$($kind),*>(opcode: Opcode, $($operand: Operand<$kind>),*) -> Instruction {
            let parts = Parts::new(opcode)$(.filling($index, &opcode.folding_interface().parameters[$index], $operand.any()))*;
            parts.finish_inline()
        }
    )*};
}

builders! {
    with_0();
    with_1(0 a A);
    with_2(0 a A, 1 b B);
    with_3(0 a A, 1 b B, 2 c C);
    with_4(0 a A, 1 b B, 2 c C, 3 d D);
    with_5(0 a A, 1 b B, 2 c C, 3 d D, 4 e E);
    with_6(0 a A, 1 b B, 2 c C, 3 d D, 4 e E, 5 f F);
}

#[inline(always)]
pub(crate) const fn pair(x: &Instruction, y: &Instruction) -> Instruction {
    let (first, second) = (x.opcode.folding_interface(), y.opcode.folding_interface());
    let pair = join([Parts::of(x), Parts::of(y)], [first.parameters, second.parameters], first.modifiers);
    // Set the opcodes and the form again, because the call to `join` hides their values from the optimizer.
    Parts { opcode: x.opcode, partner: Some(y.opcode), form: None, ..pair }.finish_inline()
}

const fn join(halves: [Parts; 2], parameters: [&[Parameter]; 2], first_modifiers: ModifierSet) -> Parts {
    let [x, y] = &halves;
    let mut pair = Parts { partner: Some(y.opcode), ..Parts::new(x.opcode) };
    each!(index, half in &halves => {
        if half.partner.is_some() || parameters[index].len() > SECOND_HALF {
            return Parts { fault: Fault::NoSuchOperand.stored(), has_flaw: true, ..pair };
        }
    });
    each!(index, half in &halves => {
        each!(slot, parameter in parameters[index] => {
            pair = pair.filling_from(SECOND_HALF * index + slot, parameter, half, slot);
        });
    });
    pair.set_modifier_bits(pair.modifier_bits() | y.modifier_bits() & NAMED_MODIFIERS);
    // Only the second half of a pair can have named modifiers.
    pair.fault = match first_modifiers.modifier_in(x.modifier_bits()) {
        Some(modifier) => Fault::NoSuchModifier(modifier).stored(),
        None if x.fault.is_none() => y.fault,
        None => x.fault,
    };
    Parts { has_flaw: pair.finds_flaw(), ..pair }
}
