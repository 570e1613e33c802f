use std::{fs, path::Path};

use amdgpu_isa::{Code, Target, WaveSize};

use amdgpu_isa_files::CodeObject;
use amdgpu_isa_files::source::{Format, Options, assemble};

use crate::{Result, patch_object, raw::patch};

fn patched(from: Target, bytes: &[u8], to: Target, shifts: &str) -> Result<Code> {
    patch(from, bytes, to, &shifts.split_whitespace().map(str::parse).collect::<Result<Vec<_>>>()?)
}

fn compiled(target: Target) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../benches/streams/{target}.bin"))).unwrap()
}

fn lines(target: Target, bytes: &[u8]) -> Vec<String> {
    target.instructions(bytes).map(|decoded| target.display(&decoded.unwrap().0).to_string()).collect()
}

/// Adds `distance` to each VGPR number in a line of text, without using the library.
fn with_vgprs_moved(line: &str, distance: u32) -> String {
    let mut is_in_tuple = false;
    let pieces = line.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_').map(|piece| {
        let (word, end) = piece.split_at(piece.trim_end_matches(|it: char| !it.is_alphanumeric()).len());
        let prefix = if is_in_tuple { "" } else { "v" };
        is_in_tuple = piece == "v[" || is_in_tuple && end == ":";
        match word.strip_prefix(prefix).and_then(|number| number.parse::<u32>().ok()) {
            Some(number) => format!("{prefix}{}{end}", number + distance),
            None => piece.to_owned(),
        }
    });
    pieces.collect()
}

#[test]
fn compiled_code_changes_in_its_registers_alone() {
    for target in [Target::GFX900, Target::GFX1100] {
        let bytes = compiled(target);
        assert!(patched(target, &bytes, target, "").unwrap().to_bytes() == bytes, "{target}");

        let renamed = lines(target, &patched(target, &bytes, target, "v0+4").unwrap().to_bytes());
        let expected: Vec<_> = lines(target, &bytes).iter().map(|line| with_vgprs_moved(line, 4)).collect();
        assert!(expected.len() > 1000 && renamed.len() == expected.len());
        assert_eq!(renamed.iter().zip(&expected).find(|(renamed, expected)| renamed != expected), None);
    }
}

/// `old` and `new` are llvm-mc's bytes for the function below. On gfx1100 the opcodes, `m0` and the wait are encoded
/// differently, and the addition needs the `e64` form, which lengthens the branch.
///
/// ```text
/// s_load_dwordx2 s[2:3], s[0:1], 0x10
/// s_mov_b32 m0, -1
/// top:
/// s_waitcnt vmcnt(3) lgkmcnt(0)
/// global_load_dword v1, v0, s[2:3] offset:-8
/// v_add_f16 v200, v1, v2
/// v_cmpx_gt_u32 s4, v1
/// ds_write_b32 v0, v1
/// s_cbranch_execnz top
/// s_setpc_b64 s[30:31]
/// ```
#[test]
fn a_function_moves_from_gfx1030_to_gfx1100() {
    let old = "800004f4100000fac103fcbe73008cbff88f30dc00000201010590650402a87d000034d800010000f8ff89bf1e2080be";
    let new =
        "800004f4100000f8c100fdbe070c89bff81f52dc00000201c80032d5010502000402987d000034d800010000f7ffa6bf1e4880be";
    let moved = patched(Target::GFX1030, &hex::decode(old).unwrap(), Target::GFX1100, "").unwrap();
    assert_eq!(hex::encode(moved.to_bytes()), new);
}

/// Patches gfx1030 instructions that are separated by semicolons, and returns the listing or the error message.
fn outcome(text: &str, to: Target, shifts: &str) -> String {
    let from = Target::GFX1030;
    let encode = |line: &str| from.encode(&from.parse(line.trim()).unwrap()).unwrap().bytes();
    let bytes: Vec<u8> = text.split(';').flat_map(encode).collect();
    patched(from, &bytes, to, shifts).map_or_else(|error| error.to_string(), |code| code.to_string().trim().to_owned())
}

#[test]
fn address_lists_and_scalars_are_renamed() {
    assert_eq!(
        outcome("image_load v[4:5], [v9, v2], s[8:15] dmask:0x3 dim:2D", Target::GFX1030, "v4+8 s8+4 v9+1"),
        "image_load v[12:13], [v18, v2], s[12:19] dmask:0x3 dim:SQ_RSRC_IMG_2D",
    );
}

#[test]
fn what_cannot_be_patched_says_where_and_why() {
    let (same, newer) = (Target::GFX1030, Target::GFX1100);
    for (text, to, shifts, message) in [
        (
            "s_nop 0; v_rcp_f64 v[2:3], 1.0",
            same,
            "v3+2",
            "at 0x4, `v_rcp_f64_e32 v[2:3], 1.0`: a shift would split v[2:3]",
        ),
        ("s_mov_b64 s[2:3], 0", same, "s0+1", "s[3:4] is misaligned on gfx1030"),
        ("v_mov_b32 v1, 0", same, "v0+4294967295", "there is no such register"),
        ("v_movrels_b32 v1, v2", same, "v8+1", "its registers cannot be renamed"),
        ("v_mov_b32_sdwa v1, v2 src0_sel:BYTE_1", newer, "", "no form of the instruction on gfx1100 takes it"),
        ("s_branch 5", same, "", "the branch at 0x0 leads to no instruction"),
        ("s_getpc_b64 s[0:1]; v_add_f16 v200, v1, v2; s_endpgm", newer, "", "instructions would move"),
        ("s_nop 0", Target::GFX900, "", "lane masks of different widths"),
        ("s_nop 0", same, "v4", "\"v4\" is not a shift"),
    ] {
        let outcome = outcome(text, to, shifts);
        assert!(outcome.contains(message), "{text}: {outcome}");
    }
}

/// Builds a code object whose kernel has `vgprs` VGPRs and consists of `lines`, which are separated by semicolons.
fn code_object(lines: &str, vgprs: u32) -> Vec<u8> {
    let source = format!(
        ".p2align 8; .globl k; .type k,@function; k: {lines}; .size k, .-k; .rodata; .p2align 6; .amdhsa_kernel k; \
         .amdhsa_next_free_vgpr {vgprs}; .amdhsa_next_free_sgpr 8; .amdhsa_user_sgpr_kernarg_segment_ptr 1; \
         .end_amdhsa_kernel; table: .long 7"
    );
    let options = Options::new(Format::CodeObject).target(Target::GFX1100);
    assemble("test.s", &source.replace(';', "\n"), &options).unwrap().into_bytes()
}

#[test]
fn a_code_object_is_shifted_and_changed() {
    let address = |low: u32, high: u32| {
        format!(
            "s_getpc_b64 s[{low}:{high}]; s_add_u32 s{low}, s{low}, table@rel32@lo+4; \
             s_addc_u32 s{high}, s{high}, table@rel32@hi+12"
        )
    };
    let original =
        code_object(&format!("s_sleep 1; v_mov_b32 v3, v0; {}; s_cbranch_scc1 k; s_endpgm", address(4, 5)), 4);
    let entry = CodeObject::parse(&original).unwrap().kernels().unwrap()[0].address;
    let edits =
        ["v0+8".into(), "s2+4".into(), format!("{entry:#x}="), format!("{:#x}+v_mov_b32 v0, 1; s_nop 0", entry + 4)];
    let patched = patch_object(&original, &edits.map(Into::into)).unwrap();

    // The kernel's inputs are the address of its arguments in s[0:1], its work-group in s2, and its lane in v0.
    let expected = format!(
        "s_mov_b32 s6, s2; v_mov_b32 v8, v0; s_nop 7; 1: v_mov_b32 v0, 1; s_nop 0; v_mov_b32 v11, v8; {}; \
         s_cbranch_scc1 1b; s_endpgm",
        address(8, 9)
    );
    assert!(patched == code_object(&expected, 12));
    let error = patch_object(&original, &["0x4=".into()]).unwrap_err();
    assert_eq!(error.to_string(), "no instruction starts at 0x4");
}

/// Before GFX10 `vmcnt` counts stores too.
#[test]
fn a_wait_keeps_its_meaning_on_another_chip() {
    let (from, to) = (Target::GFX900, Target::GFX1030.with_wave_size(WaveSize::Wave64).unwrap());
    let wait = Vec::from_iter(from.encode(&from.parse("s_waitcnt vmcnt(0)").unwrap()).unwrap().bytes());
    let moved = patched(from, &wait, to, "").unwrap().to_bytes();
    assert_eq!(lines(to, &moved), ["s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0x0"]);
}
