//! Code as assembly.

use alloc::{collections::BTreeSet, format};
use core::fmt;

use super::{Code, CodeItem, WORD};

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wanted: BTreeSet<isize> = self.items().filter_map(|(offset, item)| item.destination(offset)).collect();
        // A branch by a number may lead where no line starts.
        let starts = self.items().map(|(offset, _)| offset).chain([self.size()]);
        let labelled: BTreeSet<isize> = starts.map(usize::cast_signed).filter(|it| wanted.contains(it)).collect();
        let label = |offset: isize| labelled.contains(&offset).then(|| format!(".L{offset:x}"));
        let define = |f: &mut fmt::Formatter<'_>, offset: usize| {
            label(offset.cast_signed()).map_or(Ok(()), |label| writeln!(f, "{label}:"))
        };
        for (offset, item) in self.items() {
            define(f, offset)?;
            match (item, item.destination(offset).and_then(label)) {
                (CodeItem::Data(word), _) => writeln!(f, "\t.long {word:#010x}")?,
                (CodeItem::Instruction(it, _), None) => writeln!(f, "\t{}", self.target.display(&it))?,
                (CodeItem::Instruction(it, _), Some(to)) => {
                    writeln!(f, "\t{}", self.target.display(&it).with_label(&to))?
                }
            }
        }
        define(f, self.size())
    }
}

impl CodeItem {
    /// Where it branches or calls to, if it says, when it is at `offset`.
    fn destination(self, offset: usize) -> Option<isize> {
        let Self::Instruction(instruction, size) = self else { return None };
        Some((offset + size) as isize + WORD as isize * isize::from(instruction.branch_offset()?))
    }
}
