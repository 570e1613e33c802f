//! Chips' names, target IDs and custom targets.
#![cfg(all(feature = "all-generations", feature = "text"))]

use amdgpu_isa::{Chip, EncodeError, Feature, Form, Opcode, Target, TargetError, WaveSize};

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

fn error(name: &str) -> TargetError {
    name.parse::<Target>().unwrap_err()
}

fn accepts(target: Target, text: &str) -> bool {
    target.parse(text).is_ok()
}

#[test]
fn every_chip_has_names_and_a_number_of_its_own() {
    for &chip in Chip::ALL {
        for name in chip.aliases().iter().chain([&chip.name()]) {
            assert_eq!(name.parse(), Ok(chip));
            assert_eq!(name.to_uppercase().parse(), Ok(chip));
        }
        assert_eq!(Chip::from_elf_machine(chip.elf_machine()), Some(chip));
        assert_eq!(target(chip.name()).to_string(), chip.name());
    }
    assert_eq!(Chip::from_elf_machine(0), None);
}

#[test]
fn marketing_names_are_their_chips() {
    let names =
        [("tahiti", "gfx600"), ("hawaii", "gfx701"), ("tonga", "gfx802"), ("fiji", "gfx803"), ("stoney", "gfx810")];
    for (marketing, number) in names {
        assert_eq!(target(marketing), target(number));
        assert_eq!(target(marketing).to_string(), number);
    }
    assert_eq!(target("carrizo:xnack+").to_string(), "gfx801:xnack+");
}

#[test]
fn unknown_names_are_refused() {
    for name in ["", "gfx", "gfx9", "gfx1100 ", "gfx943", "sm_80", ":xnack+"] {
        assert_eq!(error(name), TargetError::UnknownChip, "{name:?}");
    }
}

#[test]
fn a_target_id_keeps_its_settings() {
    let both = target("gfx90a:sramecc+:xnack-");
    assert_eq!((both.chip(), both.sramecc(), both.xnack()), (Target::GFX90A.chip(), Some(true), Some(false)));
    assert_eq!(both.to_string(), "gfx90a:sramecc+:xnack-");
    assert_eq!(target("gfx90a:xnack-:sramecc+"), both);
    assert_ne!(both, Target::GFX90A);

    let one = target("gfx9-4-generic:xnack+");
    assert_eq!((one.sramecc(), one.xnack()), (None, Some(true)));
    assert_eq!(one.to_string(), "gfx9-4-generic:xnack+");
}

#[test]
fn a_bad_setting_is_refused() {
    for id in ["gfx90a:", "gfx90a:xnack", "gfx90a:+xnack", "gfx90a:xnack+:xnack-", "gfx90a:tgsplit+", "gfx90a:xnacké"]
    {
        assert_eq!(error(id), TargetError::Setting, "{id}");
    }
    assert!(matches!(error("gfx1100:xnack+"), TargetError::UnsupportedSetting { feature: Feature::SupportsXNACK, .. }));
    assert!(matches!(
        error("gfx900:sramecc-"),
        TargetError::UnsupportedSetting { feature: Feature::SupportsSRAMECC, .. }
    ));
}

#[test]
fn a_wave_size_must_be_one_that_the_chip_has() {
    let wide = Target::GFX1100.with_wave_size(WaveSize::Wave64).unwrap();
    assert_eq!((Target::GFX1100.wave_size(), wide.wave_size()), (WaveSize::Wave32, WaveSize::Wave64));
    assert_eq!(wide.with_wave_size(WaveSize::Wave32), Ok(Target::GFX1100));
    assert!(accepts(wide, "v_cmp_eq_u32 vcc, v0, v1") && !accepts(Target::GFX1100, "v_cmp_eq_u32 vcc, v0, v1"));
    assert!(Target::GFX900.with_wave_size(WaveSize::Wave32).is_err());
    assert!(Target::GFX1250.with_wave_size(WaveSize::Wave64).is_err());
}

#[test]
fn neighbours_differ_as_in_llvm() {
    let cases = [
        ("gfx801", "gfx803", "s_mov_b64 xnack_mask, 0"),
        ("gfx810", "gfx801", "buffer_load_format_d16_xy v1, off, s[4:7], 0"),
        ("gfx900", "gfx904", "v_mad_mix_f32 v0, v1, v2, v3"),
        ("gfx904", "gfx9-generic", "v_fma_mix_f32 v0, v1, v2, v3"),
        ("gfx942", "gfx9-4-generic", "v_cvt_f32_fp8 v0, v1"),
        ("gfx1011", "gfx1010", "v_dot4_i32_i8 v0, v1, v2, v3"),
        ("gfx1013", "gfx1012", "image_bvh_intersect_ray v[0:3], v[4:14], s[0:3]"),
        ("gfx1150", "gfx11-generic", "s_add_f32 s0, s1, s2"),
        ("gfx1251", "gfx1250", "v_mov_b64 v[0:1], v[2:3] row_share:1"),
    ];
    for (has, lacks, text) in cases {
        assert!(accepts(target(has), text) && !accepts(target(lacks), text), "{text}");
    }
}

#[test]
fn a_feature_brings_and_takes_its_instructions() {
    let dot = Target::GFX1030.parse("v_dot4_i32_i8 v0, v1, v2, v3").unwrap();
    let (feature, plain) = (Feature::HasDot1Insts, Target::GFX1010);
    assert!(matches!(plain.encode(&dot), Err(EncodeError::MissingFeature { feature: Feature::HasDot1Insts, .. })));

    let custom = plain.with_feature(feature);
    let encoded = custom.encode(&dot).unwrap();
    assert_eq!(encoded.as_words(), [0xcc16_4000, 0x1c0e_0501]);
    let bytes: Vec<u8> = encoded.bytes().collect();
    assert_eq!(custom.decode(&bytes).unwrap().0.opcode(), Opcode::VDot4I32I8);
    assert!(plain.decode(&bytes).is_err());
    assert_eq!(custom.without_feature(feature), plain);
    assert_eq!(format!("{custom:?}"), "gfx1010 wave32 +HasDot1Insts");
}

#[test]
fn a_feature_governs_forms_registers_and_rules() {
    let no_sdwa = Target::GFX900.without_feature(Feature::HasSDWA);
    assert!(Target::GFX900.forms(Opcode::VAddF32).any(|form| form == Form::Sdwa));
    assert!(no_sdwa.supports(Opcode::VAddF32) && no_sdwa.forms(Opcode::VAddF32).all(|form| form != Form::Sdwa));

    let cases = [
        (Target::GFX900, Target::GFX900.without_feature(Feature::SupportsXNACK), "s_mov_b32 xnack_mask_lo, 0"),
        (Target::GFX900, Target::GFX900.without_feature(Feature::HasGDS), "ds_read_b32 v0, v1 gds"),
        (Target::GFX90A.without_feature(Feature::NeedsAlignedVGPRs), Target::GFX90A, "ds_read_b64 v[1:2], v0"),
    ];
    for (has, lacks, text) in cases {
        let instruction = has.parse(text).unwrap();
        assert!(has.encode(&instruction).is_ok() && lacks.encode(&instruction).is_err(), "{text}");
    }
}

#[test]
fn a_feature_adds_nothing_that_the_generation_cannot_encode() {
    assert!(!Target::GFX600.with_feature(Feature::HasDot1Insts).supports(Opcode::VDot4I32I8));
}
