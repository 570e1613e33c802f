//! The printer's fast paths must never change the text.

use super::{Display, Printer, Writer};
use crate::{
    instruction::{Instruction, SECOND_HALF},
    operand::{Operand, Register, Value},
    target::Target,
    tests::samples::{instructions, targets},
};

/// Prints with the general path alone: no precomputed text, and a full search for the shape.
fn generally(display: &Display) -> Option<String> {
    let (Display { target, instruction, .. }, (first, second), mut text) = (display, display.shapes()?, String::new());
    let mut printer = Printer { target, instruction, label: None, out: Writer::new(&mut text) };
    for (base, half) in [(0, Some((instruction.opcode, first))), (SECOND_HALF, instruction.partner.zip(second))] {
        if let Some((opcode, shape)) = half {
            printer.out.text(if base == 0 { "" } else { " :: " });
            printer.mnemonic(opcode, shape);
            printer.operands(shape, base, 0);
            printer.modifiers(shape, true);
        }
    }
    printer.out.finish().unwrap();
    Some(text)
}

/// Compares the two printers, and returns whether the target has a shape in which to print the instruction.
fn check(target: Target, instruction: &Instruction) -> bool {
    let display = target.display(instruction);
    generally(&display).inspect(|text| assert_eq!(display.to_string(), *text, "{target:?} {instruction:?}")).is_some()
}

#[test]
fn the_shortcuts_agree_with_the_general_printer() {
    for target in targets() {
        let (mut printed, mut lent) = (0, Operand::new(Value::Off));
        for (count, instruction) in instructions(target).enumerate() {
            printed += usize::from(check(target, &instruction));
            // Check illegal instructions too: use the previous instruction's operand, or a register
            // near the end of its register file.
            let index = count % instruction.operand_count().max(1);
            let Some(own) = instruction.operand(index) else { continue };
            check(target, &instruction.with_operand(index, lent).in_any_form());
            if let Some(old) = own.register() {
                let moved = Register::new(old.file(), [99, 105, 127, 240, 253, 255][count % 6], old.count());
                check(
                    target,
                    &instruction.with_operand(index, Operand::new(Value::Register(moved.with_half(old.half())))),
                );
            }
            lent = own;
        }
        assert!(printed > 1000, "{target:?}: only {printed}");
    }
}
