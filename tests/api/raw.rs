//! Each raw format produces LLVM's bytes. A row has assembly text and the bytes that `llvm-mc` produced for it.

use std::collections::BTreeSet;

use amdgpu_isa::raw;

/// The name of each format in a row, and its bytes.
type Built = Vec<(&'static str, Vec<u8>)>;

macro_rules! rows {
    ($($generation:ident $text:literal => $hex:literal, $($format:ident $(.$with:ident($value:expr))*),+;)*) => {
        [$({
            use raw::$generation::*;
            let built = vec![$((stringify!($format), $format::new()$(.$with($value))*.into_bits().to_le_bytes().to_vec())),+];
            ($text, $hex, built)
        }),*].into()
    };
}

fn rows() -> Vec<(&'static str, &'static str, Built)> {
    rows! {
        gfx7 "s_load_dword s1, s[4:5], 0x1234" => "ff8400c034120000",
            Smrd.with_op(SmrdOp::SLoadB32.into_bits()).with_sdata(1).with_sbase(2).with_offset(0xff),
            SmrdOffset.with_long_offset(0x1234);
        gfx9 "s_add_u32 s1, s2, s3" => "02030180",
            Sop2.with_op(Sop2Op::SAddU32.into_bits()).with_sdst(1).with_ssrc0(2).with_ssrc1(3);
        gfx9 "s_addk_i32 s1, 0x1234" => "341201b7",
            Sopk.with_op(SopkOp::SAddkI32.into_bits()).with_sdst(1).with_simm16(0x1234);
        gfx9 "s_not_b32 s1, s2" => "020481be",
            Sop1.with_op(Sop1Op::SNotB32.into_bits()).with_sdst(1).with_ssrc0(2);
        gfx9 "s_cmp_lt_u32 s1, s2" => "01020abf",
            Sopc.with_op(SopcOp::SCmpLtU32.into_bits()).with_ssrc0(1).with_ssrc1(2);
        gfx9 "s_sleep 5" => "05008ebf",
            Sopp.with_op(SoppOp::SSleep.into_bits()).with_simm16(5);
        gfx9 "v_mul_f32 v1, s2, v3" => "0206020a",
            Vop2.with_op(Vop2Op::VMulF32.into_bits()).with_vdst(1).with_src0(2).with_vsrc1(3);
        gfx9 "v_rcp_f32 v1, v2" => "0245027e",
            Vop1.with_op(Vop1Op::VRcpF32.into_bits()).with_vdst(1).with_src0(258);
        gfx9 "v_cmp_lt_f32 s1, v2" => "0104827c",
            Vopc.with_op(VopcOp::VCmpLtF32.into_bits()).with_src0(1).with_vsrc1(2);
        gfx9 "v_fma_f32 v1, -s2, |v3|, v4 clamp mul:2" => "0182cbd10206122c",
            Vop3.with_op(Vop3Op::VFmaF32.into_bits()).with_vdst(1).with_src0(2).with_src1(259).with_src2(260)
                .with_neg(1).with_abs(2).with_clamp(true).with_omod(1);
        gfx9 "v_div_scale_f32 v1, vcc, v2, v3, v4" => "016ae0d102071204",
            Vop3b.with_op(Vop3bOp::VDivScaleF32.into_bits()).with_vdst(1).with_sdst(106).with_src0(258).with_src1(259)
                .with_src2(260);
        gfx9 "v_pk_fma_f16 v1, v2, v3, v4 neg_lo:[0,1,0]" => "01408ed30207125c",
            Vop3p.with_op(Vop3pOp::VPkFmaF16.into_bits()).with_vdst(1).with_src0(258).with_src1(259).with_src2(260)
                .with_op_sel_hi(3).with_op_sel_hi_high(true).with_neg_lo(2);
        gfx9 "v_mov_b32 v1, v2 row_shl:1 row_mask:0xa bank_mask:0x5" => "fa02027e020101a5",
            Vop1.with_op(Vop1Op::VMovB32.into_bits()).with_vdst(1).with_src0(250),
            Dpp16.with_vsrc0(2).with_dpp_ctrl(0x101).with_row_mask(0xa).with_bank_mask(5);
        gfx9 "ds_add_rtn_u32 v1, v2, v3 offset:0x504" => "040540d802030001",
            Ds.with_op(DsOp::DsAddRtnU32.into_bits()).with_vdst(1).with_addr(2).with_data0(3).with_offset0(4)
                .with_offset1(5);
        gfx9 "buffer_load_dword v1, v2, s[4:7], s3 offen offset:16 glc" => "105050e002010103",
            Mubuf.with_op(MubufOp::BufferLoadB32.into_bits()).with_vdata(1).with_vaddr(2).with_srsrc(1).with_soffset(3)
                .with_offen(true).with_offset(16).with_glc(true);
        gfx9 "tbuffer_load_format_xy v[6:7], v2, s[4:7], s3 format:22 idxen slc" => "00a0b0e802064103",
            Mtbuf.with_op(MtbufOp::TbufferLoadFormatXy.into_bits()).with_vdata(6).with_vaddr(2).with_srsrc(1)
                .with_soffset(3).with_format(22).with_idxen(true).with_slc(true);
        gfx9 "global_load_dword v1, v2, s[4:5] offset:24" => "188050dc02000401",
            Flat.with_op(FlatOp::GlobalLoadB32.into_bits()).with_segment(2).with_vdst(1).with_vaddr(2).with_saddr(4)
                .with_offset(24);
        gfx9 "exp pos0 v1, v2, v3, v4 done" => "cf0800c401020304",
            Exp.with_target(12).with_en(0xf).with_vsrc0(1).with_vsrc1(2).with_vsrc2(3).with_vsrc3(4).with_done(true);
        gfx9 "s_load_dwordx2 s[2:3], s[4:5], 0x10" => "820006c010000000",
            Smem.with_op(SmemOp::SLoadB64.into_bits()).with_sdata(2).with_sbase(2).with_imm(true).with_offset(0x10);
        gfx9 "v_mov_b32_sdwa v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1" => "f902027e02150100",
            Vop1.with_op(Vop1Op::VMovB32.into_bits()).with_vdst(1).with_src0(249),
            Sdwa.with_vsrc0(2).with_dst_sel(5).with_dst_unused(2).with_src0_sel(1);
        gfx9 "v_cmp_lt_f32_sdwa s[4:5], v1, v2 src0_sel:WORD_0 src1_sel:BYTE_2" => "f904827c01840402",
            Vopc.with_op(VopcOp::VCmpLtF32.into_bits()).with_src0(249).with_vsrc1(2),
            Sdwab.with_vsrc0(1).with_sdst(4).with_sd(true).with_src0_sel(4).with_src1_sel(2);
        gfx9 "v_interp_p1_f32 v1, v2, attr3.y" => "020d04d4",
            Vintrp.with_op(VintrpOp::VInterpP1F32.into_bits()).with_vdst(1).with_vsrc(2).with_attr(3).with_attr_chan(1);
        gfx9 "image_sample v[1:2], v3, s[4:11], s[12:15] dmask:0x3 unorm" => "001380f003016100",
            Mimg.with_op(MimgOp::ImageSample.into_bits()).with_vdata(1).with_vaddr(3).with_srsrc(1).with_ssamp(3)
                .with_dmask(3).with_unorm(true);
        gfx90a "v_mfma_f32_4x4x1f32 a[4:7], v1, a2, a[8:11] cbsz:1 abid:2 blgp:3" => "0491c2d301052274",
            Mai.with_op(MaiOp::VMfmaF32_4x4x1_16bF32.into_bits()).with_vdst(4).with_src0(257).with_src1(258)
                .with_src2(264).with_acc(2).with_acc_cd(true).with_cbsz(1).with_abid(2).with_blgp(3);
        gfx11 "s_add_u32 s1, s2, s3" => "02030180",
            Sop2.with_op(Sop2Op::SAddU32.into_bits()).with_sdst(1).with_ssrc0(2).with_ssrc1(3);
        gfx11 "s_addk_i32 s1, 0x1234" => "341281b7",
            Sopk.with_op(SopkOp::SAddkI32.into_bits()).with_sdst(1).with_simm16(0x1234);
        gfx11 "s_not_b32 s1, s2" => "021e81be",
            Sop1.with_op(Sop1Op::SNotB32.into_bits()).with_sdst(1).with_ssrc0(2);
        gfx11 "s_cmp_lt_u32 s1, s2" => "01020abf",
            Sopc.with_op(SopcOp::SCmpLtU32.into_bits()).with_ssrc0(1).with_ssrc1(2);
        gfx11 "s_sleep 5" => "050083bf",
            Sopp.with_op(SoppOp::SSleep.into_bits()).with_simm16(5);
        gfx11 "v_mul_f32 v1, s2, v3" => "02060210",
            Vop2.with_op(Vop2Op::VMulF32.into_bits()).with_vdst(1).with_src0(2).with_vsrc1(3);
        gfx11 "v_rcp_f32 v1, v2" => "0255027e",
            Vop1.with_op(Vop1Op::VRcpF32.into_bits()).with_vdst(1).with_src0(258);
        gfx11 "v_cmp_lt_f32 s1, v2" => "0104227c",
            Vopc.with_op(VopcOp::VCmpLtF32.into_bits()).with_src0(1).with_vsrc1(2);
        gfx11 "v_fma_f32 v1, -s2, |v3|, v4 clamp mul:2" => "018213d60206122c",
            Vop3.with_op(Vop3Op::VFmaF32.into_bits()).with_vdst(1).with_src0(2).with_src1(259).with_src2(260)
                .with_neg(1).with_abs(2).with_clamp(true).with_omod(1);
        gfx11 "v_div_scale_f32 v1, vcc_lo, v2, v3, v4" => "016afcd602071204",
            Vop3b.with_op(Vop3bOp::VDivScaleF32.into_bits()).with_vdst(1).with_sdst(106).with_src0(258).with_src1(259)
                .with_src2(260);
        gfx11 "v_pk_fma_f16 v1, v2, v3, v4 neg_lo:[0,1,0]" => "01400ecc0207125c",
            Vop3p.with_op(Vop3pOp::VPkFmaF16.into_bits()).with_vdst(1).with_src0(258).with_src1(259).with_src2(260)
                .with_op_sel_hi(3).with_op_sel_hi_high(true).with_neg_lo(2);
        gfx11 "v_mov_b32 v1, v2 row_shl:1 row_mask:0xa bank_mask:0x5" => "fa02027e020101a5",
            Vop1.with_op(Vop1Op::VMovB32.into_bits()).with_vdst(1).with_src0(250),
            Dpp16.with_vsrc0(2).with_dpp_ctrl(0x101).with_row_mask(0xa).with_bank_mask(5);
        gfx11 "ds_add_rtn_u32 v1, v2, v3 offset:0x504" => "040580d802030001",
            Ds.with_op(DsOp::DsAddRtnU32.into_bits()).with_vdst(1).with_addr(2).with_data0(3).with_offset0(4)
                .with_offset1(5);
        gfx11 "buffer_load_dword v1, v2, s[4:7], s3 offen offset:16 glc" => "104050e002014103",
            Mubuf.with_op(MubufOp::BufferLoadB32.into_bits()).with_vdata(1).with_vaddr(2).with_srsrc(1).with_soffset(3)
                .with_offen(true).with_offset(16).with_glc(true);
        gfx11 "tbuffer_load_format_xy v[6:7], v2, s[4:7], s3 format:22 idxen slc" => "0090b0e802068103",
            Mtbuf.with_op(MtbufOp::TbufferLoadFormatXy.into_bits()).with_vdata(6).with_vaddr(2).with_srsrc(1)
                .with_soffset(3).with_format(22).with_idxen(true).with_slc(true);
        gfx11 "global_load_dword v1, v2, s[4:5] offset:24" => "180052dc02000401",
            Flat.with_op(FlatOp::GlobalLoadB32.into_bits()).with_segment(2).with_vdst(1).with_vaddr(2).with_saddr(4)
                .with_offset(24);
        gfx11 "exp pos0 v1, v2, v3, v4 done" => "cf0800f801020304",
            Exp.with_target(12).with_en(0xf).with_vsrc0(1).with_vsrc1(2).with_vsrc2(3).with_vsrc3(4).with_done(true);
        gfx11 "s_load_b64 s[2:3], s[4:5], s6 offset:0x10" => "820004f41000000c",
            Smem.with_op(SmemOp::SLoadB64.into_bits()).with_sdata(2).with_sbase(2).with_soffset(6).with_offset(0x10);
        gfx11 "v_mov_b32 v1, v2 dpp8:[1,2,3,4,5,6,7,0]" => "e902027e02d1581f",
            Vop1.with_op(Vop1Op::VMovB32.into_bits()).with_vdst(1).with_src0(233),
            Dpp8.with_vsrc0(2).with_dpp8(0o07654321);
        gfx11 "v_dual_mul_f32 v0, v1, v2 :: v_dual_add_f32 v3, v4, v5" => "0105c8c8040b0200",
            Vopd.with_opx(VopdOp::VMulF32.into_bits()).with_vdstx(0).with_src0x(257).with_vsrc1x(2)
                .with_opy(VopdOp::VAddF32.into_bits()).with_vdsty(1).with_src0y(260).with_vsrc1y(5);
        gfx11 "lds_param_load v1, attr2.z wait_vdst:3" => "010a03ce",
            Ldsdir.with_op(LdsdirOp::LdsParamLoad.into_bits()).with_vdst(1).with_attr(2).with_attr_chan(2)
                .with_wait_vdst(3);
        gfx11 "v_interp_p2_f32 v1, v2, v3, v4 wait_exp:5" => "010501cd02071204",
            Vinterp.with_op(VinterpOp::VInterpP2F32.into_bits()).with_vdst(1).with_src0(258).with_src1(259)
                .with_src2(260).with_wait_exp(5);
        gfx11 "image_sample v[1:2], [v3, v9], s[4:11], s[12:15] dmask:0x3 dim:SQ_RSRC_IMG_2D" => "05036cf00301010c09000000",
            Mimg.with_op(MimgOp::ImageSample.into_bits()).with_vdata(1).with_vaddr(3).with_srsrc(1).with_ssamp(3)
                .with_dmask(3).with_dim(1).with_nsa(true),
            Nsa.with_addr1(9);
        gfx12 "buffer_load_b32 v1, v2, s[4:7], s3 offen offset:16" => "030005c40108804002100000",
            Vbuffer.with_op(VbufferOp::BufferLoadB32.into_bits()).with_vdata(1).with_vaddr(2).with_srsrc(4)
                .with_soffset(3).with_offen(true).with_offset(16).with_format(1);
        gfx12 "global_load_b32 v1, v2, s[4:5] offset:24 scope:SCOPE_DEV" => "040005ee0100080002180000",
            Vflat.with_op(VflatOp::GlobalLoadB32.into_bits()).with_segment(2).with_vdst(1).with_vaddr(2).with_saddr(4)
                .with_offset(24).with_scope(2);
        gfx12 "image_store v[1:2], [v3, v9], s[4:11] dmask:0x3 dim:SQ_RSRC_IMG_2D" => "0180c1d00108000003090000",
            Vimage.with_op(VimageOp::ImageStore.into_bits()).with_vdata(1).with_vaddr(3).with_vaddr1(9).with_srsrc(4)
                .with_dmask(3).with_dim(1);
        gfx12 "image_sample v[1:2], [v3, v9], s[4:11], s[12:15] dmask:0x3 dim:SQ_RSRC_IMG_2D" => "01c0c6e40108000603090000",
            Vsample.with_op(VsampleOp::ImageSample.into_bits()).with_vdata(1).with_vaddr(3).with_vaddr1(9)
                .with_srsrc(4).with_ssamp(12).with_dmask(3).with_dim(1);
        gfx1250 "v_dual_mul_f32 v0, -v1, v2 :: v_dual_add_f32 v3, v4, v5" => "01410ccf0403020000050003",
            Vopd3.with_opx(Vopd3Op::VMulF32.into_bits()).with_src0x(257).with_negx(1).with_vsrc1x(2)
                .with_opy(Vopd3Op::VAddF32.into_bits()).with_vdsty(3).with_src0y(260).with_vsrc1y(5);
    }
}

#[test]
fn formats_give_llvms_bytes() {
    for (text, expected, built) in rows() {
        let mut bytes: Vec<u8> = built.into_iter().flat_map(|(_, bytes)| bytes).collect();
        // A format of three words is kept in a `u128`.
        if bytes.len() == 16 {
            assert_eq!(bytes.split_off(12), [0; 4], "{text}");
        }
        assert_eq!(hex::encode(bytes), expected, "{text}");
    }
}

#[test]
fn every_format_has_a_row() {
    let headings = include_str!("../../spec/formats.toml").lines().filter_map(|line| line.strip_prefix("[formats."));
    let defined: BTreeSet<_> =
        headings.filter_map(|rest| Some(rest.split([']', '.']).next()?.replace('_', ""))).collect();
    let built = rows().into_iter().flat_map(|(.., built)| built);
    assert_eq!(built.map(|(name, _)| name.to_lowercase()).collect::<BTreeSet<_>>(), defined);
}
