//! Editing from Rust. Each edit must produce the same result as making that change in the hand-written source.

use amdgpu_isa::operand::{a, int, literal, s, s_range, v};
use amdgpu_isa::ops::*;
use amdgpu_isa::{Instruction, Opcode};
use amdgpu_isa_files::edit::{Function, Program};
use amdgpu_isa_files::source::{Format, Options, assemble};
use amdgpu_isa_files::{CodeObject, Error};

/// Returns a source with a kernel `k` made of `body`, followed by `rest`. In both, semicolons separate the lines.
fn source(chip: &str, body: &str, rest: &str) -> String {
    let accum_offset = if chip == "gfx90a" { ".amdhsa_accum_offset 4" } else { "" };
    let [body, rest] = [body, rest].map(|text| text.replace(';', "\n"));
    format!(
        r#".amdgcn_target "amdgcn-amd-amdhsa--{chip}"
        .globl k
        .p2align 8
        .type k,@function
        k: {body}
        .size k, .-k
        {rest}
        .rodata
        .p2align 6
        .amdhsa_kernel k
            .amdhsa_next_free_vgpr 4
            .amdhsa_next_free_sgpr 8
            {accum_offset}
        .end_amdhsa_kernel
        table: .long 1, 2, 3, 4
        .amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .vgpr_count: 4, .agpr_count: 0, .sgpr_count: 14, .max_flat_workgroup_size: 1024,
     .kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .wavefront_size: 64}}
...
        .end_amdgpu_metadata
        "#
    )
}

#[track_caller]
fn build(format: Format, source: &str) -> Vec<u8> {
    assemble("test.s", source, &Options::new(format)).unwrap_or_else(|errors| panic!("{errors}")).into_bytes()
}

fn edit(bytes: &[u8], change: impl FnOnce(&mut Program) -> Result<(), Error>) -> Result<Vec<u8>, Error> {
    let mut program = Program::new(&CodeObject::parse(bytes)?)?;
    change(&mut program)?;
    program.to_bytes()
}

fn address_of(function: &Function, opcode: Opcode) -> u64 {
    function.instructions().iter().find(|(_, instruction)| instruction.opcode() == opcode).unwrap().0
}

/// Formats a code object's code, relocations, data and kernels for comparison.
fn contents(bytes: &[u8]) -> String {
    use object::{Object, ObjectSection};
    let (object, elf) = (CodeObject::parse(bytes).unwrap(), object::File::parse(bytes).unwrap());
    let data = [".rodata", ".data"].map(|name| elf.section_by_name(name).map(|section| section.data().unwrap()));
    let code = object.sections().unwrap();
    let code = Vec::from_iter(code.iter().map(|it| (it.address, it.bytes, &it.relocations)));
    format!("{code:x?}\n{data:x?}\n{:?}", object.kernels().unwrap())
}

/// Checks that `change` turns the old source into the new.
/// `marked` is the `body` and `rest` of both, with each difference written as `{old|new}`.
#[track_caller]
fn assert_edit(chip: &str, marked: [&str; 2], change: impl Fn(&mut Function) -> Result<(), Error>) {
    let side = |side: usize| {
        let [body, rest] = marked.map(|text| {
            let pieces = text.split(['{', '}']).enumerate();
            String::from_iter(
                pieces.map(|(index, it)| if index % 2 == 0 { it } else { it.split('|').nth(side).unwrap() }),
            )
        });
        source(chip, &body, &rest)
    };
    for format in [Format::Object, Format::CodeObject] {
        let edited = edit(&build(format, &side(0)), |program| change(program.function_mut("k").unwrap())).unwrap();
        assert_eq!(contents(&edited), contents(&build(format, &side(1))), "{format:?}");
    }
}

const NOP: Instruction = s_nop(int(3));

#[test]
fn each_edit_goes_to_its_side_of_a_label() {
    let body = "{|s_nop 1;} 1: {|s_nop 2;} s_cbranch_scc1 2f; {s_sleep 1;|} s_cbranch_vccz 1b; {|s_nop 3;} \
        2: {|s_nop 4; s_nop 5;} {v_mov_b32 v0, 0|v_mov_b32 v0, 0x12345; s_nop 6}; s_endpgm";
    assert_edit("gfx900", [body, ""], |kernel| {
        let [branch, sleep, back, last, _] = kernel.instructions()[..] else { panic!() };
        kernel.insert_before(branch.0, [s_nop(int(2))])?;
        kernel.prepend([s_nop(int(1))])?;
        kernel.remove(sleep.0)?;
        kernel.insert_after(back.0, [NOP])?;
        kernel.insert_before(last.0, [s_nop(int(4))])?;
        kernel.insert_before(last.0, [s_nop(int(5))])?;
        kernel.replace(last.0, [v_mov_b32(v(0), int(0x12345)), s_nop(int(6))])
    });
}

#[test]
fn a_new_branch_takes_over_or_stays_among_its_own() {
    let body = "{s_cbranch_scc1 2f|s_cbranch_execz 1f; s_nop 3; 1: s_cbranch_scc0 2f}; s_nop 0; 2: s_endpgm";
    assert_edit("gfx1100", [body, ""], |kernel| {
        let new = [s_cbranch_execz(int(1)), NOP, s_cbranch_scc0(int(0))];
        kernel.replace(address_of(kernel, Opcode::SCbranchScc1), new)
    });
}

#[test]
fn calls_data_and_pointers_follow_an_insertion_within_the_address() {
    let address = |name| {
        format!(
            "s_getpc_b64 s[0:1]; {{|s_nop 3;}} s_add_u32 s0, s0, {name}@lo+{{4|8}}; {{|s_nop 3;}} \
             s_addc_u32 s1, s1, {name}@hi+{{12|20}};"
        )
    };
    let body = ["f@rel32", "table@rel32", "foreign@gotpcrel32"].map(address).concat() + "s_endpgm";
    let rest = ".type f,@function; f: s_nop 0; .Linside: s_setpc_b64 s[30:31]; .size f, .-f; .data; .quad f, .Linside";
    assert_edit("gfx900", [&body, rest], |kernel| {
        let adds = kernel
            .instructions()
            .into_iter()
            .filter(|(_, it)| [Opcode::SAddU32, Opcode::SAddcU32].contains(&it.opcode()));
        adds.into_iter().try_for_each(|(address, _)| kernel.insert_before(address, [NOP]))
    });
}

#[test]
fn each_way_to_jump_far_is_followed() {
    for (chip, jump) in [
        (
            "gfx900",
            "s_getpc_b64 s[0:1]; 1: s_add_u32 s0, s0, TO-1b; s_addc_u32 s1, s1, (TO-1b)>>32; s_setpc_b64 s[0:1]",
        ),
        (
            "gfx900",
            "s_getpc_b64 s[0:1]; 1: s_add_i32 s2, TO-1b-4, 4; s_cmp_ge_i32 s2, 0; s_cbranch_scc1 2f; s_abs_i32 s2, s2; \
             s_sub_u32 s0, s0, s2; s_subb_u32 s1, s1, 0; s_setpc_b64 s[0:1]; \
             2: s_add_u32 s0, s0, s2; s_addc_u32 s1, s1, 0; s_setpc_b64 s[0:1]",
        ),
        ("gfx1250", "s_add_pc_i64 TO-1f; 1:"),
        ("gfx1250", "s_get_pc_i64 s[0:1]; 1: s_add_nc_u64 s[0:1], s[0:1], TO-1b; s_set_pc_i64 s[0:1]"),
    ] {
        for label in [".Lback", ".Lahead"] {
            let jump = jump.replace("TO", label);
            let body =
                format!("s_nop 0; .Lback: s_sleep 1; {{|s_nop 3;}} {jump}; s_sleep 1; {{|s_nop 3;}} .Lahead: s_endpgm");
            assert_edit(chip, [&body, ""], |kernel| {
                let sleeps = kernel.instructions().into_iter().filter(|(_, it)| it.opcode() == Opcode::SSleep);
                sleeps.into_iter().try_for_each(|(address, _)| kernel.insert_after(address, [NOP]))
            });
        }
    }
}

#[test]
fn an_address_survives_the_renaming_of_its_registers() {
    let body = "s_getpc_b64 {s[0:1]|s[2:3]}; s_add_u32 {s0, s0|s2, s2}, table@rel32@lo+4; \
        s_addc_u32 {s1, s1|s3, s3}, table@rel32@hi+12; s_mov_b32 s7, 0; s_endpgm";
    assert_edit("gfx900", [body, ""], |kernel| {
        kernel.instructions().into_iter().take(3).try_for_each(|(address, instruction)| {
            kernel.replace(address, [instruction.map_registers(|it| it.with_first(it.first() + 2))])
        })
    });
}

#[test]
fn padding_and_data_among_the_code_keep_their_alignment() {
    let body = "{|s_nop 3;} s_getpc_b64 s[0:1]; 1: s_add_u32 s0, s0, .Ldata-1b; s_addc_u32 s1, s1, 0; \
        s_load_b32 s0, s[0:1], 0; s_endpgm";
    let rest = ".p2align 6; .Ldata: .long 0xffffffff, 0xbfa00001; .p2align 7; .type f,@function; f: s_endpgm; \
        .p2alignl 7, 0xbf9f0000; .fill 96, 4, 0xbf9f0000";
    assert_edit("gfx1100", [body, rest], |kernel| kernel.prepend([NOP]));
}

#[test]
fn a_preloading_kernel_keeps_its_second_entry() {
    let with = |body| {
        let keys = ".amdhsa_user_sgpr_kernarg_preload_length 2\n.amdhsa_accum_offset";
        build(Format::CodeObject, &source("gfx90a", body, "").replace(".amdhsa_accum_offset", keys))
    };
    let original = with("s_branch 1f; .p2align 8; 1: s_endpgm");
    let change = |count| {
        edit(&original, |program| {
            let kernel = program.function_mut("k").unwrap();
            kernel.insert_before(address_of(kernel, Opcode::SBranch), vec![NOP; count])?;
            kernel.prepend([s_sleep(int(1))])
        })
    };
    assert_eq!(
        contents(&change(1).unwrap()),
        contents(&with("s_nop 3; s_branch 1f; .p2align 8; 1: s_sleep 1; s_endpgm"))
    );
    assert!(change(64).unwrap_err().to_string().contains("preloading skips 256 bytes"));
}

#[test]
fn a_preloading_kernel_has_one_entry_on_gfx1250() {
    // On this chip, llc 22 emits no code that loads the arguments for older firmware.
    let with = |body| {
        let keys = ".amdhsa_user_sgpr_kernarg_preload_length 2\n.amdhsa_next_free_vgpr";
        build(Format::CodeObject, &source("gfx1250", body, "").replace(".amdhsa_next_free_vgpr", keys))
    };
    let original = with(".rept 100; s_nop 0; .endr; s_endpgm");
    let edited = edit(&original, |program| program.function_mut("k").unwrap().prepend([NOP])).unwrap();
    assert_eq!(contents(&edited), contents(&with("s_nop 3; .rept 100; s_nop 0; .endr; s_endpgm")));
}

#[test]
fn instructions_that_each_lane_indexes_are_refused() {
    let body = "s_getpc_b64 s[0:1]; 1: s_add_u32 s0, s0, 2f-1b; s_addc_u32 s1, s1, 0; v_add_co_u32 v0, vcc, s0, v0; \
        s_endpgm; 2: .long 1000, 2000";
    let refusal = edit(&build(Format::CodeObject, &source("gfx900", body, "")), |_| Ok(())).unwrap_err();
    assert!(refusal.to_string().contains("are used as a table"), "{refusal}");
}

/// Prepends `new` to `function`. Returns the descriptor's VGPR and SGPR counts, and then the metadata's VGPR, AGPR and
/// SGPR counts and maximum work-group size.
fn counts(chip: &str, body: &str, function: &str, new: Instruction) -> Result<[u64; 6], Error> {
    let original = build(Format::CodeObject, &source(chip, body, ".type f,@function; f: s_setpc_b64 s[4:5]"));
    let edited = edit(&original, |program| program.function_mut(function).unwrap().prepend([new]))?;
    let kernel = CodeObject::parse(&edited)?.kernels()?.remove(0);
    let (descriptor, metadata) = (kernel.descriptor.unwrap(), kernel.metadata.unwrap());
    let [vgprs, agprs, sgprs, items] = [".vgpr_count", ".agpr_count", ".sgpr_count", ".max_flat_workgroup_size"]
        .map(|key| metadata.get(key).unwrap().as_u64().unwrap());
    Ok([descriptor.vgprs().into(), descriptor.sgprs().unwrap().into(), vgprs, agprs, sgprs, items])
}

#[test]
fn register_counts_rise_with_the_code() {
    let (leaf, caller) = ("s_endpgm", "s_swappc_b64 s[4:5], s[0:1]; s_endpgm");
    let vgpr = |number| v_mov_b32(v(number), int(0));
    for (chip, body, function, new, expected) in [
        ("gfx900", leaf, "k", vgpr(3), [4, 16, 4, 0, 14, 1024]),
        ("gfx900", leaf, "k", vgpr(8), [12, 16, 9, 0, 14, 1024]),
        ("gfx900", leaf, "f", vgpr(8), [4, 16, 4, 0, 14, 1024]),
        ("gfx900", caller, "f", vgpr(8), [12, 16, 9, 0, 14, 1024]),
        // Each of four SIMDs has 256 VGPRs, and so room for two such waves.
        ("gfx900", leaf, "k", vgpr(99), [100, 16, 100, 0, 14, 512]),
        // `vcc` and `xnack_mask` are allocated above the numbered SGPRs.
        ("gfx900", leaf, "k", s_mov_b32(s(20), int(0)), [4, 32, 4, 0, 25, 1024]),
        ("gfx90a", leaf, "k", v_accvgpr_write_b32(a(9), int(0)), [16, 16, 14, 10, 14, 1024]),
        ("gfx908", leaf, "k", v_accvgpr_write_b32(a(9), int(0)), [12, 16, 10, 10, 14, 1024]),
    ] {
        assert_eq!(counts(chip, body, function, new), Ok(expected), "{chip}: {new:?} in {function}");
    }
}

#[test]
fn a_kernel_whose_end_is_removed_gets_the_registers_of_the_code_that_it_runs_into() {
    let original = build(Format::CodeObject, &source("gfx900", "s_nop 0; s_endpgm", ".type f,@function; f: s_endpgm"));
    let edited = edit(&original, |program| {
        let kernel = program.function_mut("k").unwrap();
        kernel.remove(address_of(kernel, Opcode::SEndpgm))?;
        program.function_mut("f").unwrap().prepend([v_mov_b32(v(8), int(0))])
    });
    let edited = edited.unwrap();
    assert_eq!(CodeObject::parse(&edited).unwrap().kernels().unwrap()[0].descriptor.unwrap().vgprs(), 12);
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let address = "s_getpc_b64 s[0:1]; 1: s_add_u32 s0, s0, 2f-1b; s_addc_u32 s1, s1, 0;";
    for (body, cause) in [
        ("s_getpc_b64 s[0:1]; s_add_u32 s0, s0, s4; s_endpgm", "other than by adding a constant"),
        ("s_getpc_b64 s[0:1]; s_load_dword s0, s[0:1], 0x10; s_endpgm", "other than by adding a constant"),
        ("s_getpc_b64 s[0:1]; s_branch 1f; 1: s_endpgm", "kept for later"),
        ("s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 0x400; s_cmp_eq_u32 s4, 0; s_endpgm", "carry of an address is lost"),
        ("s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 0x400000; s_addc_u32 s1, s1, 0; s_endpgm", "outside every section"),
        (&format!("{address} s_add_u32 s0, s0, s4; s_setpc_b64 s[0:1]; 2: s_endpgm"), "used as a table"),
        ("s_branch 1; s_mov_b32 s0, 0x12345; s_endpgm", "no instruction starts at"),
        ("s_branch 100; s_endpgm", "leads out of its section"),
        ("s_nop 0; .long 0xffffffff; s_endpgm", "in `k`: "),
    ] {
        let bytes = build(Format::CodeObject, &source("gfx900", body, ""));
        let error = edit(&bytes, |_| Ok(())).unwrap_err().to_string();
        assert!(error.starts_with("at 0x") && error.contains(cause), "{body}: {error}");
    }
}

#[test]
fn a_bad_edit_is_refused_and_changes_nothing() {
    let body = "s_getpc_b64 s[0:1]; s_add_u32 s0, s0, table@rel32@lo+4; s_addc_u32 s1, s1, table@rel32@hi+12; \
        s_branch 1f; 1: s_endpgm";
    let bytes = build(Format::CodeObject, &source("gfx900", body, ""));
    let edited = edit(&bytes, |program| {
        let kernel = program.function_mut("k").unwrap();
        let add = address_of(kernel, Opcode::SAddU32);
        for (outcome, cause) in [
            (kernel.remove(add + 4), "no instruction of this function starts there"),
            (kernel.insert_after(add, [NOP, v_add_f32(v(0), s(1), s(2))]), "second scalar source"),
            (kernel.prepend([s_getpc_b64(s_range(0, 1))]), "reads the program counter"),
            (kernel.insert_before(add, [s_branch(int(1))]), "leads to none of the new instructions"),
            (kernel.replace(add, [s_add_u32(s(0), s(0), literal(0x1234))]), "part of an address"),
        ] {
            assert!(outcome.as_ref().is_err_and(|error| error.to_string().contains(cause)), "{cause}: {outcome:?}");
        }
        Ok(())
    });
    assert_eq!(contents(&edited.unwrap()), contents(&bytes));

    let too_far = edit(&bytes, |program| {
        let kernel = program.function_mut("k").unwrap();
        kernel.insert_after(address_of(kernel, Opcode::SBranch), vec![NOP; 0x8000])
    });
    assert!(too_far.is_err_and(|error| error.to_string().contains("cannot write the edited code")));
}

#[test]
fn odd_names_and_descriptors_come_back() {
    let body =
        r#"s_getpc_b64 s[0:1]; s_add_u32 s0, s0, "s1"@rel32@lo+4; s_addc_u32 s1, s1, "s1"@rel32@hi+12; s_endpgm"#;
    let rest = r#".p2align 8; .type "a \"b//",@function; "a \"b//": s_endpgm; .data; "s1": .long 7; .p2align 6;
        "a \"b//.kd": .long 0, 0, 0, 0xbad; .quad "a \"b//"@rel64+16; .zero 40"#;
    for format in [Format::Object, Format::CodeObject] {
        let bytes = build(format, &source("gfx900", body, rest));
        assert_eq!(CodeObject::parse(&bytes).unwrap().kernels().unwrap().len(), 2);
        assert_eq!(contents(&edit(&bytes, |_| Ok(())).unwrap()), contents(&bytes));
    }
}
