//! Spellings of scalar and memory instructions that no disassembler prints, with LLVM's answers.

use super::{REFUSED, check};

#[test]
fn modifiers_that_look_like_registers() {
    check(&[
        ("gfx90a", "flat_store_dword v[2:3], v7 glc scc", "000071de02070000"),
        ("gfx90a", "buffer_load_dword off, s[4:7], s9 scc lds", "008051e000000109"),
        ("gfx900", "image_load v3, v5, s[8:15] dmask:0x2 a16", "008200f005030200"),
    ]);
}

#[test]
fn flat_offsets() {
    check(&[
        ("gfx803", "flat_load_dword v3, v[6:7] offset:0", "000050dc06000003"),
        ("gfx803", "flat_load_dword v3, v[6:7] offset:4", REFUSED),
        ("gfx900", "global_load_dword v3, v[6:7], off inst_offset:-12", "f49f50dc06007f03"),
        ("gfx900", "ds_read_b32 v3, v6 inst_offset:12", REFUSED),
    ]);
}

#[test]
fn null_for_a_missing_base() {
    check(&[
        ("gfx1100", "scratch_load_b32 v3, v6, null", "000051dc0600fc03"),
        ("gfx1200", "scratch_store_b32 off, v6, null", "7c8006ed0000000300000000"),
        ("gfx1030", "global_load_dword_addtid v3, null", "008058dc00007d03"),
        ("gfx1100", "global_load_b32 v3, v6, null", REFUSED),
        ("gfx1250", "tensor_save null", "7c801bee0000000000000000"),
        ("gfx1250", "flat_prefetch_b8 v3, exec", "7e4017ec0000000003000000"),
    ]);
}

#[test]
fn cache_policy() {
    check(&[
        ("gfx1200", "global_load_b32 v3, v[6:7], off scope:2", "7c0005ee0300080006000000"),
        ("gfx1200", "global_load_b32 v3, v[6:7], off scope:4", REFUSED),
        ("gfx1200", "global_atomic_add_u32 v[6:7], v3, off th:TH_ATOMIC_CASCADE_NT", "7c400dee0000e00106000000"),
        ("gfx90a", "buffer_wbl2 glc", REFUSED),
        ("gfx90a", "global_atomic_add_f32 a1, v[2:3], a4, off glc", "008035dd0204ff01"),
        ("gfx942", "global_atomic_add_f32 a1, v[2:3], a4, off sc0", REFUSED),
        ("gfx942", "global_atomic_add_f32 v[2:3], a4, off", "008034dd0204ff00"),
        ("gfx942", "buffer_wbl2 sc1", "0080a0e000000000"),
    ]);
}

#[test]
fn keywords_cannot_be_turned_off() {
    check(&[
        ("gfx900", "buffer_load_dword v3, off, s[4:7], 0 noglc", "000050e000030180"),
        ("gfx900", "buffer_load_dword v3, off, s[4:7], 0 nooffen", REFUSED),
        ("gfx900", "buffer_load_dword v3, off, s[4:7], 0 notfe", REFUSED),
    ]);
}

#[test]
fn buffer_formats_by_position() {
    check(&[
        ("gfx900", "tbuffer_load_format_x v3, off, s[4:7], dfmt:4, nfmt:7, s9", "0000a0eb00030109"),
        ("gfx900", "tbuffer_load_format_x v3, off, s[4:7], format:9, s9", REFUSED),
        ("gfx900", "tbuffer_load_format_x v3, off, s[4:7], s9 dfmt:4", REFUSED),
        ("gfx1030", "tbuffer_load_format_x v3, off, s[4:7], format:9, s9", "000048e800030109"),
        ("gfx1030", "tbuffer_load_format_x v3, off, s[4:7], format:[BUF_FMT_32_UINT], s9", REFUSED),
    ]);
}

#[test]
fn image_sizes() {
    check(&[
        ("gfx803", "image_sample v3, v[8:11], s[8:15], s[4:7] dmask:0x1", "000180f008032200"),
        ("gfx803", "image_sample_b v3, v[8:12], s[8:15], s[4:7] dmask:0x1", REFUSED),
        ("gfx803", "image_atomic_cmpswap v3, v8, s[8:15] dmask:0x1", REFUSED),
        ("gfx803", "image_atomic_cmpswap v[3:4], v8, s[8:15] dmask:0x1 tfe", "000145f008030200"),
        ("gfx900", "image_gather4 v[3:5], v8, s[8:15], s[4:7] dmask:0x1 tfe d16", REFUSED),
        ("gfx1030", "image_load [v3, v4], v8, s[8:15] dmask:0x3 dim:1D", "000300f008030200"),
        ("gfx1030", "image_sample_c_b_cl_o v0, v[8:15], s[8:15], s[4:7] dmask:1 dim:2D_MSAA_ARRAY", "3801f8f008002200"),
        ("gfx1030", "image_load_mip v3, v[8:12], s[8:15] dmask:0x1 dim:2D_MSAA_ARRAY", REFUSED),
    ]);
}

#[test]
fn scalar_operands() {
    check(&[
        ("gfx900", "s_getreg_b32 s9, {}", "00f889b8"),
        ("gfx1100", "s_sendmsg sendmsg(3, 2, 1)", "2301b6bf"),
        ("gfx1200", "s_load_b96 ttmp[0:2], s[4:5], 0", REFUSED),
        ("gfx1250", "ds_load_b128 [v254, v255, v256, v257], v1", REFUSED),
        ("gfx900", "v_readlane_b32 src_shared_base, v1, s0", REFUSED),
        ("gfx900", "s_movrels_b32 s9, src_private_base", REFUSED),
        ("gfx900", "s_movrels_b32 s9, src_scc", "fd2a89be"),
        ("gfx900", "s_mov_b32 s9, src_private_base", "ed0089be"),
    ]);
}

#[test]
fn forced_literals() {
    check(&[
        ("gfx900", "s_mov_b64 s[4:5], lit64(0x123)", "ff0184be23010000"),
        ("gfx900", "s_mov_b64 s[4:5], lit64(0x100000000)", REFUSED),
        ("gfx1030", "s_nop lit(1)", "010080bf"),
        ("gfx1200", "s_version lit(5)", "050080b0"),
        ("gfx1030", "s_branch lit(1)", REFUSED),
        ("gfx1030", "s_endpgm lit(1)", REFUSED),
        ("gfx1030", "s_sendmsg lit(1)", REFUSED),
        ("gfx1030", "s_getreg_b32 s0, lit(1)", REFUSED),
    ]);
}

#[test]
fn samples_with_no_result() {
    check(&[
        ("gfx1030", "image_sample off, v[2:3], s[12:19], s[96:99] dmask:0xf dim:2D", "080f80f002000303"),
        ("gfx1150", "image_sample off, [v2, v4], s[12:19], s[96:99] dmask:0xf dim:2D tfe", "050f6cf00200236004000000"),
        ("gfx1200", "image_sample off, [v2, v4], s[12:19], s[96:99] dmask:0x1 dim:2D", "01c046e40018003002040000"),
        ("gfx900", "image_sample off, v[2:3], s[12:19], s[96:99] dmask:0x1", REFUSED),
        ("gfx1100", "image_gather4 off, [v2, v4], s[12:19], s[96:99] dmask:0x1 dim:2D", REFUSED),
        ("gfx1100", "image_msaa_load off, [v1, v2, v3], s[8:15] dmask:0x1 dim:2D_MSAA", REFUSED),
        ("gfx1100", "image_bvh_intersect_ray off, v[9:19], s[4:7]", REFUSED),
    ]);
}
