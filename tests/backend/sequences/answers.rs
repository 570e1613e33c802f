//! Compares with the recorded output of LLVM 22's passes on a short sequence for each rule and chip.

use amdgpu_isa::sequence::{Kind, Options};

use super::{findings, text};
use crate::target;

#[test]
fn each_fault_is_found_and_mended_as_llvm_does() {
    let rows: Vec<Vec<_>> =
        include_str!("answers.tsv").lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert!(rows.len() > 300);
    for row in rows {
        let [chip, lanes, kind, rule, given, theirs] = row[..] else { panic!("{row:?}") };
        let name = if lanes == "64" { format!("{chip} wave64") } else { chip.into() };
        let options = Options::new().only(if kind == "waits" { Kind::Waits } else { Kind::Hazards });
        let rules: Vec<_> = findings(&name, options, given).iter().map(|finding| finding.rule()).collect();
        assert_eq!(rules, [rule], "{name}: {given}");
        assert_eq!(findings(&name, options, theirs), [], "{name}: {theirs}");

        let mut asm = text::assemble(target(&name), given);
        asm.mend(&options).unwrap();
        assert_eq!(text::show(&asm.finish().unwrap()), theirs, "{name}");
    }
}
