//! Mending must produce the same output as writing the missing instructions in the source.

use amdgpu_isa::sequence;
use amdgpu_isa_files::source::{Format, Options};

use super::{assembled, assert_one_error, descriptor, options};

fn mending(target: &str) -> Options {
    options(Format::Object, target).mend(sequence::Options::new())
}

/// In `text`, mending must add each line that starts with `+`, and replace each that starts with `-`.
#[track_caller]
fn assert_mends(target: &str, text: &str) {
    let side = |own, other| {
        Vec::from_iter(text.lines().filter(|line| !line.starts_with(other)).map(|line| line.trim_start_matches(own)))
            .join("\n")
    };
    let (before, after) = (side('-', '+'), side('+', '-'));
    let listing = |source: &str, options: Options| {
        let assembly = assembled(source, &options.with_statements());
        assert_eq!(Vec::from_iter(assembly.diagnostics().iter().map(ToString::to_string)), [""; 0]);
        let section = &assembly.sections()[0];
        assert!(
            section
                .sequences()
                .iter()
                .all(|sequence| sequence.check(&sequence::Options::new()).iter().all(|it| it.is_warning()))
        );
        (Vec::from_iter(section.statements().iter().map(|it| it.text().to_owned())), assembly.into_bytes())
    };
    let (ours, expected) = (listing(&before, mending(target)), listing(&after, options(Format::Object, target)));
    assert_eq!(ours.0, expected.0);
    assert!(ours.1 == expected.1, "the same statements have other bytes");
}

#[test]
fn labels_sizes_and_alignment_follow() {
    assert_mends(
        "gfx900",
        "\
.macro load\nglobal_load_dword v1, v[2:3], off\n.endm
k: s_cbranch_scc0 done
again: load
+s_waitcnt vmcnt(0)
v_add_f32_e32 v1, v1, v1
+s_nop 1
v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf
s_cbranch_scc1 again
.p2align 4
done: s_mov_b32 s0, done - k
s_endpgm
.size k, . - k",
    );
}

#[test]
fn a_branch_that_is_a_number_keeps_its_target() {
    assert_mends(
        "gfx900",
        "\
-s_cbranch_scc0 3
+s_cbranch_scc0 4
s_load_dword s0, s[2:3], 0x0
+s_waitcnt lgkmcnt(0)
s_mov_b32 s1, s0
-s_cbranch_scc1 65531
+s_cbranch_scc1 65530
s_endpgm",
    );
}

#[test]
fn a_wait_that_is_too_weak_is_replaced() {
    assert_mends(
        "gfx900",
        "ds_read_b32 v0, v1\n-s_waitcnt lgkmcnt(1)\n+s_waitcnt lgkmcnt(0)\nv_mov_b32_e32 v1, v0\ns_endpgm",
    );
}

#[test]
fn an_address_still_counts_from_its_getpc() {
    let code = |addend: &str| {
        format!(
            "s_getpc_b64 s[0:1]\n.Lpc:\ns_load_dword s4, s[0:1], 0x0\n+s_waitcnt lgkmcnt(0)\ns_add_u32 s0, s4, {addend}\ns_endpgm\nf:"
        )
    };
    let bytes = |text: String, options: Options| assembled(&text, &options).into_bytes();
    let expected = bytes(code("f@rel32@lo+16").replace("\n+", "\n"), options(Format::Object, "gfx900"));
    for addend in ["f@rel32@lo+12", "f@rel32@lo+(.-.Lpc+4)"] {
        assert!(bytes(code(addend).replace("+s_waitcnt lgkmcnt(0)", ""), mending("gfx900")) == expected, "{addend}");
    }
}

#[test]
fn each_kernel_is_mended_in_its_own_wave_size() {
    let kernel =
        |name| format!("{name}: s_load_dword s0, s[2:3], 0x0\n+s_waitcnt lgkmcnt(0)\ns_mov_b32 s1, s0\ns_endpgm\n");
    let descriptors = descriptor("a", "") + &descriptor("b", ".amdhsa_wavefront_size32 0");
    assert_mends("gfx1030", &format!("{}{}{descriptors}", kernel("a"), kernel("b")));
}

#[test]
fn code_that_cannot_move_is_refused() {
    let (load, using) = ("s_load_dword s0, s[2:3], 0x0", "s_mov_b32 s1, s0");
    for (source, cause) in [
        (
            format!("s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, 20\n{load}\n{using}\ns_setpc_b64 s[4:5]\ns_endpgm"),
            "a.s:1:1: code has to move, which would break a jump",
        ),
        (format!("{load}\n.long 0xbf800000, 0xbe810000"), "between instructions that are written as data"),
        (format!(".long 0xbf840003\n{load}\n{using}\ns_endpgm"), "a branch that is written as data"),
        (format!("a: {load}\n{using}\n.if . - a > 12\ns_nop 0\n.endif\n{load}\n{using}"), "depends on where it lies"),
    ] {
        assert_one_error(&source, &mending("gfx900"), cause);
    }
}
