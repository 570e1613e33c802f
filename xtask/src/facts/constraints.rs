//! Compares our register constraints with LLVM's register classes, whose names give width, alignment and range.

use amdgpu_isa::{
    backend::{Constraint, Constraints},
    operand::RegisterFile,
};

/// The name of an LLVM register class, such as `VReg_128_Align2` or `VS_16_Lo128`.
struct Class<'n>(&'n str);

impl Class<'_> {
    fn has_file(&self, file: RegisterFile) -> bool {
        let prefixes: &[&str] = match file {
            RegisterFile::Vgpr => &["V", "AV"],
            RegisterFile::Agpr => &["A"],
            _ => &["S", "VS"],
        };
        prefixes.iter().any(|prefix| self.0.starts_with(prefix))
    }

    fn has_width(&self, constraint: &Constraint) -> bool {
        let bits = self.0.split('_').find_map(|word| word.parse::<u32>().ok());
        bits.is_some_and(|bits| bits.div_ceil(32) == constraint.register().count())
    }

    /// The name of a scalar class does not give its alignment, so scalars always match.
    fn has_alignment(&self, constraint: &Constraint) -> bool {
        is_scalar(constraint) || self.0.contains("_Align2") == (constraint.alignment() == 2)
    }

    fn has_range(&self, constraint: &Constraint) -> bool {
        let end = if self.0.contains("_Lo128") { 128 } else { 256 };
        is_scalar(constraint) || constraint.range() == (0..end + 1 - constraint.register().count())
    }
}

fn is_scalar(constraint: &Constraint) -> bool {
    !matches!(constraint.register().file(), RegisterFile::Vgpr | RegisterFile::Agpr)
}

/// For each constraint that matches none of LLVM's operands, returns the first property that fails to match. Any
/// operand may match, because LLVM orders them differently.
pub fn unmatched(constraints: &Constraints, operands: &str) -> Vec<&'static str> {
    type Test = fn(&Class, &Constraint) -> bool;
    let tests: [(&str, Test); 4] = [
        ("file", |class, it| class.has_file(it.register().file())),
        ("width", |class, it| class.has_width(it)),
        ("alignment", |class, it| class.has_alignment(it)),
        ("range", |class, it| class.has_range(it)),
    ];
    let first_unmatched = |constraint: &Constraint| {
        let mut classes: Vec<_> =
            operands.split(',').filter_map(|operand| operand.split(':').next()).map(Class).collect();
        tests.iter().find_map(|(fact, test)| {
            classes.retain(|class| test(class, constraint));
            classes.is_empty().then_some(*fact)
        })
    };
    constraints.registers().iter().filter_map(first_unmatched).collect()
}
