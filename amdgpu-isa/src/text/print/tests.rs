//! The printer's shortcuts must never change the text.

use super::{Display, Printer, Writer};
use crate::{
    instruction::{Instruction, SECOND_HALF},
    operand::{Operand, Register, Value},
    target::Target,
    tests::samples::{instructions, targets},
};

/// With no ready-made piece, and no guess at the shape.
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

/// Gives whether the target has a shape to print it in.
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
            // An illegal instruction is printed too: one with another's operand, or a register at the edge of its file.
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
