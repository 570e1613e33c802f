//! Where our facts differ from LLVM's on purpose. `docs/facts.md` has the same list.

pub struct Explained {
    /// The differences that this entry explains, separated by `, `.
    pub differences: &'static str,
    /// A regular expression that is matched against the target, a space, and the instruction's text.
    pub rows: &'static str,
    pub reason: &'static str,
}

const fn on(differences: &'static str, rows: &'static str, reason: &'static str) -> Explained {
    Explained { differences, rows, reason }
}

pub const EXPLAINED: &[Explained] = &[
    // Instructions that LLVM 22 has, but that AMD's manuals or newer versions of LLVM rule out.
    on("-instruction", r"^gfx(803|90[068]) v_cvt_f64_[fiu]32_dpp ", "DPP on a 64-bit result needs 64-bit DPP"),
    on(
        "-instruction",
        r"^gfx1250 (.*v_dual_dot2acc_|v_wmma_\w+_16x16x(16_|32_iu4 )|v_swmmac_\w+_16x16x(32_|64_iu4 ))",
        "GFX12.5 lacks RDNA 4's matrix instructions and paired dot products",
    ),
    // Implicit registers and counters.
    on("+use M0", r" ds_.* gds$", "`m0` holds the base and size of a GDS access"),
    on("-use M0", r"^gfx9.* ds_", "from GFX9 `m0` no longer bounds an LDS address"),
    on("+use M0", r"^gfx9.* v_interp_p2_f16 ", "`m0` locates the attribute, as LLVM has it on other generations"),
    on("-use M0", r" ds_bpermute_fi_b32 ", "it has no address for `m0` to bound, as `ds_bpermute_b32` has none"),
    on("+use EXEC", r" v_(movrelsd_2|swaprel)_b32", "they write active lanes only"),
    on("+use FLAT_SCR", r" scratch_load_.*lds", "a scratch address has the same base when the data goes to LDS"),
    on(
        "+use EXEC, +def EXEC, +Branch, +Terminator",
        r" s_cbranch_(._fork|join) ",
        "fork and join split `exec` and jump",
    ),
    on("+TENSORcnt", r" tensor_(load|store)_", "LLVM's real opcodes drop the counter"),
    on("-ASYNCcnt, -TENSORcnt", r" s_wait_(async|tensor)cnt ", "a wait does not advance its counter"),
    on("+def MODE, +use MODE, -def SCC", r" s_setvskip ", "it sets a bit of `mode`, and the manuals give it no `scc`"),
    // Results.
    on("-vector result, -tied", r" image_atomic_", "an image atomic writes its data only when it returns"),
    on("+vector result", r" v_movrel(d|sd|sd_2)_b32", "the base of an indexed result is listed, with a mark"),
    on(
        "+tied",
        r"_load_\w*d16| s_(bitset|cmov|movreld|subvector)|_load_block |v_cvt_pkaccum|_sr_pk_fp4|v_interp_p2_f32|v_pk_fmac",
        "the result accumulates, or may keep part of its old value",
    ),
    // Constraints on register allocation.
    on("+early clobber", r" v_(wmma|s?mfmac?)_", "LLVM says so only of the pseudo opcodes of matrix instructions"),
    on("+early clobber", r"^gfx803 v_interp_p1_f32", "gfx810 needs it, and shares the generation"),
    on(
        "+alignment",
        r"^gfx9.* (tbuffer_|.*\ba\[)|^gfx1250 v_wmma_\w*scale16",
        "LLVM's class leaves out what its assembler asks for",
    ),
    on("+width", r"^gfx[67]00 image_", "before GFX10 the bytes do not give an address's width"),
    on("+width", r" ds_gws_", "LLVM makes the value a pair to align it"),
    on("+width", r" image_.* lwe", "`lwe` returns a status word, which LLVM counts only with `tfe`"),
    // Flags.
    on("-Commutable", r"dpp|row_mask|v_dual_", "`commute` declines for DPP and for pairs"),
    on("-Commutable", r" s_m(in|ax)_[iu]32 ", "`scc` says which source was picked"),
    on("-Commutable", r" s_(add|mul)k_| v_interp_| v_pk_mov_b32 ", "they have no two sources that can change places"),
    on("-Commutable", r"^gfx([89]|1\d\d\d).* v_(lshl|lshr|ashr)rev_.32", "the plain shifts end with GFX7"),
    on(
        "+Commutable",
        r" v_cmp.* src0_sel| v_(dot|m(in|ax|ed)|xnor|pk_fmac|add_i16|fma_f16|sub_i32)",
        "the first two sources are symmetric, or there is a reversed opcode",
    ),
    on("+Compare", r" v_cmpx?_class_", "a class test gives a lane mask as any comparison does"),
    on(
        "+Convergent",
        r"dpp|row_mask| v_(permlane|wmma|mfma|cmps?x_.*_e64)| ds_(append|consume)|_tr\d*_b",
        "DPP, every operation across lanes, and every comparison that writes `exec`",
    ),
    on("+Return, +Terminator", r" s_rfe_", "it returns from the trap handler"),
    on("+MayLoad", r" ds_gws_init ", "it is ordered as the other GWS accesses are"),
    on("+MayLoad, +use M0", r"src_lds_direct", "`lds_direct` reads the LDS word that `m0` addresses"),
    on(
        "-MayLoad, -MayStore",
        r" s_wait| s_wakeup| exp(ort)? |prefetch",
        "LLVM sets these only to keep the order, which `SideEffects` does here",
    ),
];
