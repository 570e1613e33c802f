use amdgpu_isa::{Assembler, Chip, Counter, Target, Wait};

fn words(target: Target, wait: impl Into<Wait>) -> Vec<u32> {
    let mut asm = Assembler::new(target);
    asm.wait(wait);
    asm.finish().unwrap().as_words().to_vec()
}

fn text(target: Target, wait: impl Into<Wait>) -> String {
    target.wait(wait).map(|it| target.display(&it).to_string()).collect::<Vec<_>>().join("; ")
}

#[test]
fn each_generation_packs_its_own_way() {
    for (target, all, three_loads, one_ds) in [
        (Target::GFX600, &[0xbf8c_0000][..], 0xbf8c_0f73, 0xbf8c_017f),
        (Target::GFX900, &[0xbf8c_0000], 0xbf8c_0f73, 0xbf8c_c17f),
        (Target::GFX1030, &[0xbf8c_0000, 0xbbfd_0000], 0xbf8c_3f73, 0xbf8c_c17f),
        (Target::GFX1100, &[0xbf89_0000, 0xbc7c_0000], 0xbf89_0ff7, 0xbf89_fc17),
    ] {
        assert_eq!(words(target, Wait::ALL), all, "{target}");
        assert_eq!(words(target, Counter::Load.at_most(3)), [three_loads], "{target}");
        assert_eq!(words(target, Counter::Ds.at_most(1)), [one_ds], "{target}");
    }
}

#[test]
fn merged_counters_take_the_stricter_count() {
    let wait = Counter::Load.at_most(5).with(Counter::Store, 2).with(Counter::Load, 9);
    assert_eq!(text(Target::GFX900, wait), "s_waitcnt vmcnt(2)");
    assert_eq!(text(Target::GFX1030, wait), "s_waitcnt vmcnt(5); s_waitcnt_vscnt null, 0x2");
    assert_eq!(text(Target::GFX1200, wait), "s_wait_loadcnt 0x5; s_wait_storecnt 0x2");
}

#[test]
fn gfx12_pairs_a_counter_with_ds() {
    assert_eq!(words(Target::GFX1200, Counter::Load.at_most(3).with(Counter::Ds, 1)), [0xbfc8_0301]);
    assert_eq!(words(Target::GFX1200, Counter::Store.at_most(2).and(Counter::Ds)), [0xbfc9_0200]);
    let three: Wait = [Counter::Load, Counter::Store, Counter::Ds].into_iter().collect();
    assert_eq!(text(Target::GFX1200, three), "s_wait_loadcnt_dscnt 0x0; s_wait_storecnt 0x0");
}

#[test]
fn a_count_beyond_the_counter_still_waits() {
    assert_eq!(text(Target::GFX803, Counter::Load.at_most(15)), "s_waitcnt vmcnt(14)");
    assert_eq!(text(Target::GFX900, Counter::Load.at_most(u32::MAX)), "s_waitcnt vmcnt(62)");
    assert_eq!(text(Target::GFX1200, Counter::Km.at_most(40)), "s_wait_kmcnt 0x1e");
}

#[test]
fn every_chip_waits_for_exactly_the_counters_that_it_has() {
    for target in Chip::ALL.iter().copied().map(Target::new) {
        assert!(words(target, Wait::NONE).is_empty());
        for &counter in Counter::ALL {
            assert_eq!(words(target, counter).len(), usize::from(target.has_counter(counter)), "{target} {counter}");
        }
    }
}
