//! Prints `Code` as assembly.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};
use core::fmt;

use super::{Code, CodeItem, Label, PLACEHOLDER, Purpose, Reference, WORD, code::Notes};
use crate::{
    abi,
    facts::{Unit, ValueType},
    instruction::Instruction,
    isa::Form,
    operand::int,
};

impl Code {
    /// Returns the code as assembly, with its label names, comments and alignments. `amdgpu-isa asm` and `llvm-mc`
    /// assemble it to the same bytes. A distance is written as a difference of labels wherever they accept one, so that
    /// the listing can be edited.
    ///
    /// Each label becomes a local symbol: `.L` and its name, with `_` for any character other than an ASCII letter or
    /// digit. If that symbol is taken, a dot and a number are appended.
    ///
    /// ```
    /// use amdgpu_isa::{Assembler, Target, ops::*};
    ///
    /// let mut asm = Assembler::new(Target::GFX1100);
    /// let again = asm.label("try again");
    /// asm.bind(again)?;
    /// asm.comment("until it works");
    /// asm.branch(s_cbranch_scc0, again)?;
    /// let listing = asm.finish()?.listing().to_string();
    /// assert_eq!(listing, ".Ltry_again:\n\t; until it works\n\ts_cbranch_scc0 .Ltry_again\n");
    /// # Ok::<(), amdgpu_isa::AssembleError>(())
    /// ```
    pub fn listing(&self) -> impl fmt::Display + '_ {
        Listing::new(self, &self.notes.0)
    }
}

/// Prints plain assembly: generated labels at branch destinations, and no label names, comments or `.p2align`.
impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Listing::new(self, &Self::new(self.target).notes.0).fmt(f)
    }
}

struct Listing<'c> {
    code: &'c Code,
    notes: &'c Notes,
    /// The symbol of each label.
    symbols: Vec<String>,
    /// The generated symbols, by offset, for the destinations of branches that have no label in `notes`.
    unnamed: BTreeMap<usize, String>,
}

impl<'c> Listing<'c> {
    fn new(code: &'c Code, notes: &'c Notes) -> Self {
        let mut listing = Self { code, notes, symbols: vec![], unnamed: BTreeMap::new() };
        let numeric = code.items().filter(|&(offset, _)| listing.reference_at(offset).is_none());
        let wanted: BTreeSet<usize> = numeric.filter_map(|(offset, item)| code.destination(offset, item)).collect();
        // A branch with a numeric offset may lead into the middle of an instruction, where no label can go.
        let starts = code.items().map(|(offset, _)| offset).chain([code.size()]);
        listing.unnamed = starts.filter(|it| wanted.contains(it)).map(|it| (it, format!(".L{it:x}"))).collect();

        let mut uses: BTreeMap<String, usize> = listing.unnamed.values().map(|symbol| (symbol.clone(), 1)).collect();
        for name in &notes.names {
            // Dots in the name are replaced too, so that it cannot collide with another symbol's numeric suffix.
            let symbol = format!(".L{}", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
            let count = uses.entry(symbol.clone()).and_modify(|count| *count += 1).or_insert(1);
            listing.symbols.push(if *count == 1 { symbol } else { format!("{symbol}.{count}") });
        }
        listing
    }

    fn reference_at(&self, offset: usize) -> Option<&Reference> {
        let references = &self.notes.references;
        Some(&references[references.binary_search_by_key(&offset, |it| WORD * it.start).ok()?])
    }

    fn instruction(&self, offset: usize, item: CodeItem, instruction: &Instruction) -> String {
        let display = self.code.target.display(instruction);
        match self.reference_at(offset) {
            Some(Reference { distance: None, to, .. }) => display.with_label(&self.symbols[to.index()]).to_string(),
            Some(reference @ &Reference { distance: Some((index, from)), .. }) => {
                self.with_difference(reference, index, from).unwrap_or_else(|| display.to_string())
            }
            None => match self.code.destination(offset, item).and_then(|it| self.unnamed.get(&it)) {
                Some(symbol) => display.with_label(symbol).to_string(),
                None => display.to_string(),
            },
        }
    }

    /// Prints an instruction with its distance as a difference of labels. Returns `None` if an assembler would reject
    /// that, or encode it in a different size.
    fn with_difference(&self, reference: &Reference, index: usize, from: Label) -> Option<String> {
        let (target, instruction) = (self.code.target, &reference.instruction);
        let [start, end] = [self.code.offset_of(from)?, self.code.offset_of(reference.to)?];
        let is_known = start.max(end) <= WORD * reference.start;
        require!(!is_known || !target.is_inline_constant(int(end as i64 - start as i64), ValueType::B32));
        let facts = target.facts(instruction).ok()?;
        let operand = target.form_facts(instruction.opcode(), facts.form())?.operand(index)?;
        require!(operand.value_type() == ValueType::B32 && operand.dwords() == Some(1));
        // LLVM takes no expression for an operand that is always a literal, or for some of the 64-bit vector forms.
        require!(operand.accepts_inline_constant() && (facts.unit() == Unit::Scalar || facts.form() == Form::E32));
        let difference = format!("{}-{}", self.symbols[reference.to.index()], self.symbols[from.index()]);
        let text = target.display(instruction).to_string();
        let (before, after) = text.split_once(&format!(" {PLACEHOLDER:#x}"))?;
        Some(format!("{before} {difference}{after}"))
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut marks = self.notes.marks.iter().peekable();
        let mut padded_until = 0;
        let items = self.code.items().map(|(offset, item)| (offset, Some(item)));
        for (offset, item) in items.chain([(self.code.size(), None)]) {
            self.unnamed.get(&offset).map_or(Ok(()), |symbol| writeln!(f, "{symbol}:"))?;
            // The padding from `bind` is printed before the label. The padding from `align` is implied by `.p2align`.
            while let Some(mark) = marks.next_if(|mark| WORD * mark.padding.end <= offset) {
                match mark.purpose {
                    Purpose::Bind(label) => writeln!(f, "{}:", self.symbols[label.index()])?,
                    Purpose::Align(bytes) => writeln!(f, "\t.p2align {}", bytes.ilog2())?,
                    Purpose::Comment(position) => write_comment(f, &self.notes.comments[position])?,
                }
            }
            if let Some(mark) = marks.peek().filter(|mark| WORD * mark.padding.start == offset)
                && matches!(mark.purpose, Purpose::Align(_))
                && self.unnamed.range(offset + 1..=WORD * mark.padding.end).next().is_none()
            {
                padded_until = WORD * mark.padding.end;
            }
            match item.filter(|_| offset >= padded_until) {
                Some(CodeItem::Data(word)) => writeln!(f, "\t.long {word:#010x}")?,
                Some(item @ CodeItem::Instruction(it, _)) => writeln!(f, "\t{}", self.instruction(offset, item, &it))?,
                None => {}
            }
        }
        Ok(())
    }
}

/// Writes a comment so that none of its characters can end the comment or control a terminal.
fn write_comment(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    text.lines().try_for_each(|line| writeln!(f, "\t; {}", line.replace(char::is_control, " ")))
}

impl Code {
    /// Returns the destination of a direct branch or call, if a label there would assemble to the same bytes.
    fn destination(&self, offset: usize, item: CodeItem) -> Option<usize> {
        let CodeItem::Instruction(instruction, size) = item else { return None };
        let (words, faulty) = (instruction.branch_offset()?, abi::faulty_branch_offset(self.target));
        // An assembler pads the code to avoid the offset that triggers the hardware bug, which would move the label.
        require!(faulty == 0 || i64::from(words) != i64::from(faulty));
        (offset + size).checked_add_signed(WORD.cast_signed() * isize::from(words))
    }
}
