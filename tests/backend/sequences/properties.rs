//! Properties of checking and mending that hold for any code.

use amdgpu_isa::{
    Chip, Code, CodeItem, Instruction, Opcode, Target,
    sequence::{Kind, Options, Sequence},
};

use super::{random, text};

const SEQUENCES: usize = 40;
const LONGEST: usize = 24;

fn instructions(code: &Code) -> impl Iterator<Item = Instruction> {
    code.items().filter_map(|(_, item)| if let CodeItem::Instruction(it, _) = item { Some(it) } else { None })
}

/// Whether mending may have changed `old` into `new`.
fn stands_for(old: &Instruction, new: &Instruction) -> bool {
    let is_wait = |it: &Instruction| it.opcode().name().starts_with("s_wait");
    old.opcode() == new.opcode() || is_wait(old) && is_wait(new)
}

#[test]
fn mended_code_is_clean_keeps_its_instructions_and_is_not_mended_again() {
    let all = Options::new();
    let choices = [all, all.with_delay_hints(), all.only(Kind::Hazards), all.only(Kind::Waits), all.as_function()];
    let mut changed = 0;
    for (seed, target) in (0..).zip(random::targets(random::CHIPS)) {
        let mut generator = random::Generator::new(target, seed);
        for options in choices.iter().cycle().take(SEQUENCES) {
            let sequence = generator.sequence(LONGEST);
            let context = format!("{target:?} {options:?}: {sequence}");
            let mut asm = text::assemble(target, &sequence);
            let given = asm.clone().finish().unwrap();
            asm.mend(options).expect(&context);
            let mended = asm.clone().finish().unwrap();
            assert_eq!(mended.check(options), [], "{context}");
            asm.mend(options).unwrap();
            assert_eq!(text::show(&asm.finish().unwrap()), text::show(&mended), "{context}");

            let mut rest = instructions(&mended);
            assert!(instructions(&given).all(|old| rest.any(|new| stands_for(&old, &new))), "{context}");
            let is_changed = given.as_words() != mended.as_words();
            assert!(is_changed || given.check(options).is_empty(), "{context}");
            changed += usize::from(is_changed);
        }
    }
    assert!(changed > 300, "{changed}");
}

#[test]
fn mended_code_is_clean_whatever_clauses_nops_and_hints_it_had() {
    const EXTRAS: [&str; 6] = [
        "s_clause 1",
        "s_clause 3",
        "s_nop 0",
        "s_waitcnt_depctr depctr_va_vcc(0)",
        "s_waitcnt_depctr depctr_vm_vsrc(0)",
        "s_delay_alu instid0(VALU_DEP_1)",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for target in random::targets(random::CHIPS) {
        let mut generator = random::Generator::new(target, rng.u64(..));
        let extras: Vec<_> = EXTRAS.into_iter().filter(|it| target.parse(it).is_ok()).collect();
        for _ in 0..2 * SEQUENCES {
            let sequence = generator.sequence(LONGEST);
            let mut statements: Vec<_> = sequence.split(text::SEPARATOR).collect();
            for _ in 0..6 {
                statements.insert(rng.usize(..statements.len()), extras[rng.usize(..extras.len())]);
            }
            let sequence = statements.join(text::SEPARATOR);
            let mut asm = text::assemble(target, &sequence);
            asm.mend(&Options::new()).expect(&sequence);
            assert_eq!(asm.finish().unwrap().check(&Options::new()), [], "{target:?}: {sequence}");
        }
    }
}

#[test]
fn any_bytes_are_checked_and_mended_on_every_chip() {
    let mut rng = fastrand::Rng::with_seed(14);
    for &chip in Chip::ALL {
        let target = Target::new(chip);
        let mut bytes: Vec<u8> = Vec::new();
        while bytes.len() < 1200 {
            let junk: [u8; 20] = std::array::from_fn(|_| rng.u8(..) & rng.u8(..) | rng.u8(..) & rng.u8(..));
            let size = target.decode(&junk).map_or(if rng.u8(..32) == 0 { 4 } else { 0 }, |(_, size)| size);
            bytes.extend(&junk[..size]);
        }
        let mut sequence = Sequence::new(target, &bytes);
        sequence.add_kernel(0);
        sequence.add_function(rng.usize(..2000));
        sequence.add_data(rng.usize(..600)..rng.usize(..600));
        sequence.add_padding(rng.usize(600..2000)..rng.usize(600..2000));
        assert!(sequence.check(&Options::new()).is_sorted_by_key(|finding| finding.offset()), "{target:?}");
        let mending = sequence.mend(&Options::new().with_delay_hints());
        assert!(mending.edits().is_sorted_by_key(|edit| (edit.offset(), edit.placement())), "{target:?}");
        assert!(mending.edits().iter().all(|edit| target.encode(&edit.instruction()).is_ok()), "{target:?}");
        assert!(sequence.blocks().is_sorted_by_key(|block| block.range().start), "{target:?}");
    }
}

/// The streams are kernels that clang 22 compiled, one after another.
#[test]
fn compiled_kernels_are_clean_and_need_each_of_their_nops() {
    for name in ["gfx900", "gfx1030", "gfx1100", "gfx1200"] {
        let target: Target = name.parse().unwrap();
        let mut bytes = std::fs::read(format!("{}/benches/streams/{name}.bin", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let faults =
            |bytes: &[u8]| Sequence::new(target, bytes).check(&Options::new()).into_iter().find(|it| !it.is_warning());
        assert_eq!(faults(&bytes), None, "{name}");
        if target != Target::GFX900 {
            continue;
        }
        let decoded = target.instructions(&bytes).with_offsets();
        let nops: Vec<_> =
            decoded.filter(|(_, it)| it.is_ok_and(|(it, _)| it.opcode() == Opcode::SNop)).map(|it| it.0).collect();
        let long_nops: Vec<_> = nops.into_iter().filter(|&offset| bytes[offset] != 0).step_by(16).take(4).collect();
        assert!(!long_nops.is_empty());
        for offset in long_nops {
            bytes[offset] -= 1;
            assert!(faults(&bytes).is_some(), "{offset:#x}");
            bytes[offset] += 1;
        }
    }
}
