//! Listings with names and comments. `.ci/checks/kernels` has llvm-mc and our assembler read some back.

use amdgpu_isa::{
    Assembler, Target,
    operand::{int, s, s_range, v},
    ops::*,
    sequence::Options,
};

#[test]
fn names_comments_and_alignment_survive_mending() {
    let mut asm = Assembler::new(Target::GFX900);
    let [again, table] = ["again", "table"].map(|name| asm.label(name));
    asm.emit_address(s_range(0, 1), table).unwrap();
    asm.bind(again).unwrap();
    asm.emit(s_load_b32(s(2), s_range(0, 1), int(0))).unwrap();
    asm.comment("use it");
    asm.emit(v_mov_b32(v(0), s(2))).unwrap();
    asm.branch(s_branch, again).unwrap();
    asm.align(64).unwrap();
    asm.bind(table).unwrap();
    asm.data(&[7]);
    asm.mend(&Options::new()).unwrap();
    let expected = "\ts_getpc_b64 s[0:1]\n.Lpc:\n\ts_add_u32 s0, s0, .Ltable-.Lpc\n\ts_addc_u32 s1, s1, 0\n.Lagain:\n\
                    \ts_load_dword s2, s[0:1], 0x0\n\t; use it\n\ts_waitcnt lgkmcnt(0)\n\tv_mov_b32_e32 v0, s2\n\
                    \ts_branch .Lagain\n\t.p2align 6\n.Ltable:\n\t.long 0x00000007\n";
    assert_eq!(asm.finish().unwrap().listing().to_string(), expected);
}

#[test]
fn any_name_and_any_comment_stay_text() {
    let mut asm = Assembler::new(Target::GFX900);
    for name in ["a b", "a:b", "a_b.2", "", "4", "x\ns_endpgm"] {
        let label = asm.label(name);
        asm.bind(label).unwrap();
    }
    asm.comment("one\r\ns_endpgm\rs_trap 2\x1b[2J");
    asm.emit(s_branch(int(0))).unwrap();
    let expected = ".La_b:\n.La_b.2:\n.La_b_2:\n.L:\n.L4.2:\n.Lx_s_endpgm:\n\t; one\n\t; s_endpgm s_trap 2 [2J\n\ts_branch .L4\n.L4:\n";
    assert_eq!(asm.finish().unwrap().listing().to_string(), expected);
}

#[test]
fn notes_play_no_part_in_comparing_code() {
    let code = |comment| {
        let mut asm = Assembler::new(Target::GFX900);
        asm.comment(comment);
        asm.emit(s_endpgm()).unwrap();
        asm.finish().unwrap()
    };
    assert_eq!(code("one"), code("another"));
    assert_eq!(code("one").to_string(), "\ts_endpgm\n");
}

#[test]
fn a_number_stands_where_llvm_would_refuse_labels_or_move_one() {
    let mut asm = Assembler::new(Target::GFX1010);
    let [start, end] = ["start", "end"].map(|name| asm.label(name));
    asm.bind(start).unwrap();
    asm.emit_with_distance(|size| s_setreg_imm32_b32(int(0xf801), size), start, end).unwrap();
    asm.emit_with_distance(|size| v_pk_add_u16(v(0), size, v(1)), start, end).unwrap();
    asm.emit_with_distance(|size| v_cndmask_b32(v(0), size, v(1), s(0)), start, end).unwrap();
    asm.emit(s_branch(int(63))).unwrap();
    asm.data(&[0; 64]);
    asm.bind(end).unwrap();
    let listing = asm.finish().unwrap().listing().to_string();
    let expected = ".Lstart:\n\ts_setreg_imm32_b32 hwreg(HW_REG_MODE), 0x124\n\tv_pk_add_u16 v0, 0x124, v1\n\
                    \tv_cndmask_b32_e64 v0, 0x124, v1, s0\n\ts_branch 63\n";
    assert!(listing.starts_with(expected), "{listing}");
}
