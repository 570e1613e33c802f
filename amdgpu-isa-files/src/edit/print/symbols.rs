//! Prints symbols, labels, and the expressions that name them.

use std::collections::BTreeMap;
use std::fmt;

use amdgpu_isa::text;
use object::elf;

use super::Printer;
use crate::edit::model::{Anchor, Image, Named, Place, Pointer};

/// The section number of a variable in LDS, which the linker places.
const SHN_AMDGPU_LDS: u16 = 0xff00;

/// The symbols that end or start at one place, as indices into `Image::symbols`, and whether it needs a label.
#[derive(Default)]
pub struct Marks {
    ends: Vec<usize>,
    pub starts: Vec<usize>,
    has_label: bool,
}

pub fn marks(image: &Image) -> BTreeMap<Place, Marks> {
    let mut marks: BTreeMap<Place, Marks> = BTreeMap::new();
    for (index, named) in image.symbols.iter().enumerate() {
        let Some(place) = named.symbol.place else { continue };
        marks.entry(place).or_default().starts.push(index);
        if named.is_measured {
            marks.entry(Place { offset: place.offset + named.symbol.size, ..place }).or_default().ends.push(index);
        }
    }
    for &place in &image.labels {
        marks.entry(place).or_default().has_label = true;
    }
    marks
}

/// Displays a name, in quotes unless it is a plain identifier.
pub struct Quoted<'n>(pub &'n str);

impl Quoted<'_> {
    fn is_plain(&self) -> bool {
        let starts_well = self.0.trim_start_matches('.').starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
        starts_well && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte))
    }

    fn always(&self) -> String {
        format!("\"{}\"", self.0.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_plain() { formatter.write_str(self.0) } else { formatter.write_str(&self.always()) }
    }
}

impl Printer<'_> {
    /// Prints `.size` for each function that ends at `place`. This must come before any alignment directive there.
    pub(super) fn ends_at(&mut self, place: Place) {
        for index in self.marks.get_mut(&place).map(|marks| std::mem::take(&mut marks.ends)).unwrap_or_default() {
            let name = Quoted(&self.image.symbols[index].name);
            writeln!(self.out, "\t.size {name}, .-{name}");
        }
    }

    /// Prints the sizes, labels and symbols at `place` that have not been printed yet.
    pub(super) fn marks_at(&mut self, place: Place) {
        if !self.marks.contains_key(&place) {
            return;
        }
        self.ends_at(place);
        let marks = self.marks.remove(&place).unwrap_or_default();
        // The label precedes the symbols, so a line inserted after a function's name also runs on calls to the label.
        if marks.has_label {
            let label = self.label(place);
            writeln!(self.out, "{label}:");
        }
        marks.starts.iter().for_each(|&index| self.declare(index));
        for index in marks.starts {
            writeln!(self.out, "{}:", Quoted(&self.image.symbols[index].name));
        }
    }

    /// Returns the offset of the first mark after `place`, or `end` if that comes first.
    pub(super) fn next_mark(&self, place: Place, end: u64) -> u64 {
        let later = Place { offset: place.offset + 1, ..place }..Place { offset: end, ..place };
        self.marks.range(later).next().map_or(end, |(place, _)| place.offset)
    }

    fn declare(&mut self, index: usize) {
        let Named { symbol, name, is_measured } = &self.image.symbols[index];
        let name = Quoted(name);
        let binding = match symbol.binding {
            elf::STB_LOCAL => None,
            elf::STB_WEAK => Some("weak"),
            _ => Some("globl"),
        };
        let visibility = match symbol.visibility {
            elf::STV_PROTECTED if !self.is_protected_by_block[index] => Some("protected"),
            elf::STV_HIDDEN => Some("hidden"),
            elf::STV_INTERNAL => Some("internal"),
            _ => None,
        };
        for directive in [binding, visibility].into_iter().flatten() {
            writeln!(self.out, "\t.{directive} {name}");
        }
        match symbol.kind {
            elf::STT_FUNC => writeln!(self.out, "\t.type {name},@function"),
            elf::STT_OBJECT => writeln!(self.out, "\t.type {name},@object"),
            _ => {}
        }
        if symbol.size > 0 && symbol.place.is_some() && !is_measured {
            writeln!(self.out, "\t.size {name}, {}", symbol.size);
        }
    }

    /// Declares the undefined symbols, and the common and LDS symbols that the linker allocates.
    pub(super) fn foreign_symbols(&mut self) {
        writeln!(self.out);
        for (index, Named { symbol, name, .. }) in self.image.symbols.iter().enumerate() {
            let (name, size) = (Quoted(name), symbol.size);
            if symbol.place.is_some() || symbol.section_number == elf::SHN_ABS {
                continue;
            }
            self.declare(index);
            // The value of a common or LDS symbol is its alignment.
            if symbol.section_number == elf::SHN_COMMON {
                writeln!(self.out, "\t.comm {name}, {size}, {}", symbol.value.max(1).ilog2());
            } else if symbol.section_number.0 == SHN_AMDGPU_LDS {
                writeln!(self.out, "\t.amdgpu_lds {name}, {size}, {}", symbol.value);
            }
        }
    }

    /// Prints the absolute symbols. Compilers record each function's register counts in local absolute symbols, so
    /// those are left out if the counts have grown.
    pub(super) fn absolute_symbols(&mut self, have_counts_grown: bool) {
        for (index, Named { symbol, name, .. }) in self.image.symbols.iter().enumerate() {
            if symbol.section_number == elf::SHN_ABS && !(have_counts_grown && symbol.binding == elf::STB_LOCAL) {
                self.declare(index);
                writeln!(self.out, "\t.set {}, {}", Quoted(name), symbol.value.cast_signed());
            }
        }
    }

    /// Returns the name of the local label at `place`, which is derived from its address.
    pub(super) fn label(&self, place: Place) -> String {
        let address = self.image.tables.address_of(place);
        let is_first = self.image.sections[0].section == place.section;
        // An address alone is ambiguous: relocatable sections all start at 0, and one may end where another starts.
        if is_first { format!(".L{address:x}") } else { format!(".L{}_{address:x}", place.section) }
    }

    /// Formats a pointer as an expression, with the text `bias` before its addend.
    pub(super) fn pointer(&self, Pointer { anchor, specifier, addend }: Pointer, bias: &str) -> String {
        let name = match anchor {
            Anchor::Label(place) => self.label(place),
            Anchor::Symbol(index) => self.symbol_in_operand(&self.image.symbols[index].name),
        };
        if addend == 0 { format!("{name}{specifier}{bias}") } else { format!("{name}{specifier}{bias}{addend:+}") }
    }

    /// Formats a symbol's name for use in an operand.
    /// A name such as `s1` or `exec` needs quotes to be read as a symbol.
    fn symbol_in_operand(&self, name: &str) -> String {
        let mut is_looked_up = false;
        let parsed = self.target.parse_with(&format!("v_mov_b32 v0, {name}"), |found| {
            is_looked_up = found == name;
            Some(text::Symbol::Value(0))
        });
        if Quoted(name).is_plain() && parsed.is_ok() && is_looked_up { name.to_owned() } else { Quoted(name).always() }
    }
}
