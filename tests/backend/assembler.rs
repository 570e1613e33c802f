use amdgpu_isa::{AssembleError, Assembler, Code, CodeItem, Opcode, Target, operand::*, ops::*};

fn sample() -> Result<Code, AssembleError> {
    let mut asm = Assembler::new(Target::GFX900);
    let (top, end) = (asm.label("top"), asm.label("end"));
    asm.bind(top)?;
    asm.branch(s_cbranch_scc1, end)?;
    asm.branch(|to| s_call_b64(s_range(0, 1), to), top)?;
    asm.emit(v_mov_b32(v(0), int(0x1234)))?;
    asm.branch(s_branch, top)?;
    asm.align(32)?;
    asm.bind(end)?;
    asm.emit_with_distance(|distance| s_add_u32(s(0), s(0), distance), end, top)?;
    asm.data(&[7]);
    asm.data(&[]);
    asm.data(&[0xbf81_0000]);
    let code = asm.finish()?;
    assert_eq!((code.offset_of(end), code.alignment()), (Some(32), 32));
    Ok(code)
}

#[test]
fn labels_alignment_and_data_give_llvms_words() {
    #[rustfmt::skip]
    let expected = [
        0xbf85_0007, 0xba80_fffe, 0x7e00_02ff, 0x0000_1234, 0xbf82_fffb, 0xbf80_0000, 0xbf80_0000, 0xbf80_0000,
        0x8000_ff00, 0xffff_ffe0, 0x0000_0007, 0xbf81_0000,
    ];
    assert_eq!(sample().unwrap().as_words(), expected);
}

#[test]
fn a_listing_has_labels_and_keeps_data_as_data() {
    let code = sample().unwrap();
    let expected = ".L0:\n\ts_cbranch_scc1 .L20\n\ts_call_b64 s[0:1], .L0\n\tv_mov_b32_e32 v0, 0x1234\n\
        \ts_branch .L0\n\ts_nop 0\n\ts_nop 0\n\ts_nop 0\n.L20:\n\ts_add_u32 s0, s0, 0xffffffe0\n\
        \t.long 0x00000007\n\t.long 0xbf810000\n";
    assert_eq!(code.to_string(), expected);
    assert_eq!(code.items().last(), Some((44, CodeItem::Data(0xbf81_0000))));
}

/// Assembles a branch over `words` words, forwards or backwards.
fn branch_over(target: Target, words: usize, is_forward: bool) -> Result<Code, AssembleError> {
    let mut asm = Assembler::new(target);
    let far = asm.label("far");
    if is_forward {
        asm.branch(s_branch, far)?;
        asm.data(&vec![0; words]);
        asm.bind(far)?;
    } else {
        asm.bind(far)?;
        asm.data(&vec![0; words]);
        asm.branch(s_branch, far)?;
    }
    asm.finish()
}

#[test]
fn a_branch_reaches_sixteen_bits_and_no_further() {
    let over = |words, is_forward| branch_over(Target::GFX900, words, is_forward);
    assert_eq!(over(32767, true).unwrap().as_words()[0], 0xbf82_7fff);
    assert_eq!(over(32767, false).unwrap().as_words()[32767], 0xbf82_8000);
    assert_eq!(
        over(32768, true).unwrap_err().to_string(),
        "label \"far\" is 32768 words from the branch at 0x0, which reaches from -32768 to 32767; \
         `Assembler::allow_far_branches` with a spare SGPR pair reaches further",
    );
    assert!(matches!(over(32768, false), Err(AssembleError::BranchTooFar { words: -32769, .. })));
}

#[test]
fn gfx1010_never_branches_by_63_words() {
    let offset = |target, words| branch_over(target, words, true).unwrap().as_words()[0] & 0xffff;
    assert_eq!([62, 63, 64].map(|words| offset(Target::GFX1010, words)), [62, 64, 64]);
    assert_eq!(offset(Target::GFX1030, 63), 63);

    // Moving the label for one branch must not make another faulty, or undo an alignment.
    for (branches, alignment, expected) in [(2, 4, 4 * 66), (1, 256, 512)] {
        let mut asm = Assembler::new(Target::GFX1010);
        let end = asm.label("end");
        (0..branches).for_each(|_| asm.branch(s_branch, end).unwrap());
        asm.data(&vec![0; 64 - branches]);
        asm.align(alignment).unwrap();
        asm.bind(end).unwrap();
        assert_eq!(asm.offset(), expected);
    }
}

#[test]
fn misuse_is_refused_and_adds_nothing() {
    let mut asm = Assembler::new(Target::GFX900);
    let (bound, unbound) = (asm.label("bound"), asm.label(format!("block\n{}", 7)));
    asm.bind(bound).unwrap();
    let mut other = asm.clone();
    let foreign = other.label("foreign");

    let errors = [
        asm.bind(bound),
        asm.bind(foreign),
        asm.branch(s_branch, foreign),
        asm.branch(s_nop, bound),
        asm.emit_with_distance(|_| s_nop(int(0)), bound, bound),
        asm.align(0),
        asm.align(8192),
    ];
    let expected = [
        "label \"bound\" is already bound",
        "the label is from another assembler",
        "the label is from another assembler",
        "s_nop takes no label",
        "s_nop must take the distance as exactly one operand, and one that may be a literal",
        "cannot align to 0 bytes: it must be a power of two, and at most 4096",
        "cannot align to 8192 bytes: it must be a power of two, and at most 4096",
    ];
    assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
    assert!(asm.emit(v_add_f32(v(0), s(0), s(1))).is_err());
    assert_eq!(asm.offset(), 0);

    // A label that nothing uses need not be bound.
    assert_eq!(asm.clone().finish().unwrap().offset_of(unbound), None);
    asm.emit(s_nop(int(0))).unwrap();
    asm.branch(s_branch, unbound).unwrap();
    assert_eq!(asm.finish().unwrap_err().to_string(), r#"label "block\n7" is used at 0x4 but never bound"#);
}

#[test]
fn an_early_image_instruction_keeps_its_address_width() {
    let code = crate::code(Target::GFX900, "s_nop 0; image_load v0, v[4:6], s[0:7] dmask:0x1");
    let Some((4, CodeItem::Instruction(load, 8))) = code.items().last() else { panic!("{code}") };
    assert_eq!((load.opcode(), load.operand(1)), (Opcode::ImageLoad, Some(v_range(4, 6).any())));
}

#[test]
fn a_label_of_another_assembler_is_refused_even_with_the_same_number_and_name() {
    let (mut ours, mut theirs) = (Assembler::new(Target::GFX900), Assembler::new(Target::GFX900));
    let (own, foreign) = (ours.label("x"), theirs.label("x"));
    assert_eq!(ours.bind(foreign), Err(AssembleError::ForeignLabel));
    assert_eq!(ours.branch(s_branch, foreign), Err(AssembleError::ForeignLabel));
    assert_eq!(ours.emit_with_distance(|it| s_mov_b32(s(0), it), foreign, own), Err(AssembleError::ForeignLabel));
    let mut clone = ours.clone();
    clone.bind(own).unwrap();
    let code = clone.finish().unwrap();
    assert_eq!((code.offset_of(own), code.offset_of(foreign)), (Some(0), None));
}

#[test]
fn a_distance_must_mean_the_same_to_its_operand() {
    let word = |text: &str, words: i32| {
        let mut asm = Assembler::new(Target::GFX1200);
        let (start, end) = (asm.label("start"), asm.label("end"));
        asm.bind(start).unwrap();
        asm.data(&vec![0; words.unsigned_abs() as usize]);
        asm.bind(end).unwrap();
        let (from, to) = if words < 0 { (end, start) } else { (start, end) };
        let instruction = Target::GFX1200.parse(text).unwrap();
        asm.emit_with_distance(|it| instruction.with_operand(instruction.operand_count() - 1, it), from, to)?;
        asm.finish().map(|code| code.as_words().last().unwrap().cast_signed())
    };
    assert_eq!(word("s_add_nc_u64 s[0:1], s[0:1], 0", 100), Ok(400));
    assert_eq!(word("s_add_u32 s0, s0, 0", -100), Ok(-400));
    for (text, words) in [
        ("s_add_nc_u64 s[0:1], s[0:1], 0", -100),
        ("v_mov_b16 v0.l, 0", 20_000),
        ("v_mov_b16 v0.l, 0", -20_000),
        ("v_sqrt_f64 v[0:1], 0", 100),
    ] {
        assert!(matches!(word(text, words), Err(AssembleError::DistanceDoesNotFit { .. })), "{text}");
    }
}
