//! Editing what the library's own assembler and code-object writer made.

use amdgpu_isa::code_object::{self, Kernel};
use amdgpu_isa::operand::{int, s, s_range};
use amdgpu_isa::ops::*;
use amdgpu_isa::{Assembler, Instruction, Opcode, Target, sequence};
use amdgpu_isa_files::CodeObject;
use amdgpu_isa_files::edit::Program;

/// These words decode as instructions on most generations.
const TABLE: [u32; 4] = [1000, 2000, 3000, 4000];
const ADDED: [Instruction; 4] = [s_sleep(int(1)); 4];

/// Builds a kernel with far branches in both directions, a far call, a table amid its code and a table after it.
/// `added` is emitted before each `s_trap`, which marks a place to edit.
fn kernel(target: Target, added: &[Instruction]) -> Vec<u8> {
    let mut asm = Assembler::new(target);
    asm.allow_far_branches(s_range(20, 21)).unwrap();
    let [again, far, subroutine, amid, after] = ["again", "far", "f", "amid", "after"].map(|name| asm.label(name));
    let mark = |asm: &mut Assembler| added.iter().chain(&[s_trap(int(2))]).for_each(|&it| asm.emit(it).unwrap());
    asm.bind(again).unwrap();
    for (table, first) in [(amid, 8), (after, 10)] {
        asm.emit_address(s_range(first, first + 1), table).unwrap();
        asm.emit(s_load_b32(s(first + 4), s_range(first, first + 1), int(4))).unwrap();
    }
    asm.call(s_range(16, 17), subroutine).unwrap();
    asm.branch(s_cbranch_scc1, far).unwrap();
    mark(&mut asm);
    asm.emit(s_endpgm()).unwrap();
    asm.bind(amid).unwrap();
    asm.data(&TABLE.repeat(8200));
    asm.bind(far).unwrap();
    mark(&mut asm);
    asm.branch(s_branch, again).unwrap();
    asm.bind(subroutine).unwrap();
    asm.emit(s_setpc_b64(s_range(16, 17))).unwrap();
    asm.bind(after).unwrap();
    asm.data(&TABLE);
    asm.mend(&sequence::Options::new()).unwrap();

    let mut object = code_object::CodeObject::new(target);
    object.add(&Kernel::builder(target, "k").build().unwrap(), &asm.finish().unwrap()).unwrap();
    object.to_bytes()
}

/// The kernel's instructions, and the data among them.
fn contents(bytes: &[u8]) -> (Vec<Instruction>, Vec<Vec<u8>>) {
    let object = CodeObject::parse(bytes).unwrap();
    let section = object.sections().unwrap().remove(0);
    let data = section.parts.iter().flat_map(|part| &part.spans).filter(|span| span.is_data);
    let data = data.map(|span| section.bytes[span.range.clone()].to_vec()).collect();
    let instructions = Program::new(&object).unwrap().function_mut("k").unwrap().instructions();
    (instructions.into_iter().map(|it| it.1).collect(), data)
}

#[test]
fn far_branches_and_constants_follow_an_edit() {
    for target in [Target::GFX803, Target::GFX942, Target::GFX1010, Target::GFX1200, Target::GFX1250] {
        let original = kernel(target, &[]);
        let tables = [8200, 1].map(|count| TABLE.map(u32::to_le_bytes).concat().repeat(count));
        assert!(contents(&original).1 == tables, "{target}");

        let mut program = Program::new(&CodeObject::parse(&original).unwrap()).unwrap();
        let function = program.function_mut("k").unwrap();
        for (address, _) in function.instructions().into_iter().filter(|it| it.1.opcode() == Opcode::STrap) {
            function.insert_before(address, ADDED).unwrap();
        }
        let (edited, expected) = (contents(&program.to_bytes().unwrap()), contents(&kernel(target, &ADDED)));
        assert_eq!(edited.0, expected.0, "{target}");
        assert!(edited.1 == expected.1, "{target}");
    }
}
