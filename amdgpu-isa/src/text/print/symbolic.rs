//! Prints immediates and modifiers in their own syntaxes.

use super::Printer;
use crate::{
    isa::{Detail, Modifier, ModifierPlace, Name, Part, Place, Style, Symbol, Syntax},
    operand::packed::{spread, translate},
    target::symbol_for,
    text::swizzle::{self, Swizzle},
};

impl Printer<'_> {
    #[inline(always)]
    fn name(&self, symbols: &'static [Symbol], value: u32) -> Option<&'static str> {
        symbol_for(symbols, self.target, value, None).map(|symbol| symbol.name.get())
    }

    fn part(&self, part: &Part, bits: u32) -> u32 {
        part.field(self.target).map_or(0, |field| field.of(bits))
    }

    fn has_stray_bits(&self, syntax: &Syntax, bits: u32) -> bool {
        let fields = syntax.parts.iter().filter_map(|part| part.field(self.target));
        fields.fold(bits, |bits, field| bits & !spread(field, u32::MAX)) != 0
    }

    pub(super) fn immediate(&mut self, place: &Place, value: i64) {
        let (syntax, bits) = (place.syntax, value as u32 & place.field.room() as u32);
        match syntax.style {
            Style::SignedHex if let Some(name) = self.name(syntax.symbols, value as u32) => _ = self.out.text(name),
            Style::SignedHex => _ = self.out.signed_hex(value >> place.field.scale()),
            Style::Small if bits <= 64 => _ = self.out.decimal(bits),
            Style::Small if (-16..0).contains(&value) => _ = self.out.decimal(value),
            Style::Small | Style::Hex => _ = self.out.hex(bits),
            Style::Branch if let Some(label) = self.label => self.out.unbuffered(label),
            Style::Attribute => {
                _ = self.out.text("attr").decimal(bits / 4).text([".x", ".y", ".z", ".w"][bits as usize % 4])
            }
            Style::Symbol if let Some(name) = self.name(syntax.symbols, bits) => _ = self.out.text(name),
            Style::Set => self.set(syntax, bits),
            Style::Version => self.version(syntax, bits),
            Style::Dependencies if self.has_stray_bits(syntax, bits) => _ = self.out.hex(bits),
            Style::Counters | Style::Dependencies => self.counters(syntax, bits),
            Style::Delay => self.delay(syntax, bits),
            Style::Hwreg => self.hwreg(syntax, bits),
            Style::Sendmsg => self.sendmsg(syntax, bits),
            _ => _ = self.out.decimal(bits),
        }
    }

    fn set(&mut self, syntax: &Syntax, bits: u32) {
        self.out.text(syntax.name).text("(");
        for (index, symbol) in syntax.symbols.iter().filter(|symbol| bits & u32::from(symbol.number) != 0).enumerate() {
            self.out.text(if index == 0 { "" } else { "," }).text(symbol.name.get());
        }
        self.out.text(")");
    }

    /// Prints a version and its flags as LLVM does: as an expression, with every `|` but the last in parentheses.
    fn version(&mut self, syntax: &Syntax, bits: u32) {
        let ([version, flags], false) = (syntax.parts, self.has_stray_bits(syntax, bits)) else {
            self.out.hex(bits);
            return;
        };
        let (number, flag_bits) = (self.part(version, bits), self.part(flags, bits));
        let set = flags.symbols.iter().filter(|flag| flag_bits & u32::from(flag.number) != 0);
        set.clone().skip(1).for_each(|_| _ = self.out.text("("));
        match self.name(version.symbols, number) {
            Some(name) => self.out.text(name),
            None => self.out.decimal(number),
        };
        for (index, flag) in set.enumerate() {
            self.out.text(if index == 0 { "|" } else { ")|" }).text(flag.name.get());
        }
    }

    /// Prints the counters. Those at their maximum are omitted, unless all of them are.
    fn counters(&mut self, syntax: &Syntax, bits: u32) {
        let (target, mut gap) = (self.target, 0);
        for counted in [!bits, u32::MAX] {
            for part in syntax.parts.iter().filter(|part| counted & part.masks[target.generation() as usize] != 0) {
                if let Some(field) = part.field(target) {
                    self.out.part_of(b" ", gap).symbol(part.name).text("(").decimal(field.of(bits)).text(")");
                    gap = 1;
                }
            }
            if gap > 0 {
                break;
            }
        }
    }

    /// Prints the nonzero parts of a delay by name. Prints a plain number if all are zero, or if one has no name.
    fn delay(&mut self, syntax: &Syntax, bits: u32) {
        let (mut calls, mut count, mut stray) = ([(Name { start: 0, len: 0 }, Name { start: 0, len: 0 }); 4], 0, bits);
        for part in syntax.parts.iter().take(calls.len()) {
            let mask = part.masks[self.target.generation() as usize];
            if bits & mask != 0
                && let Some(field) = part.field(self.target)
                && let Some(symbol) = symbol_for(part.symbols, self.target, field.of(bits), None)
            {
                (calls[count % 4], count, stray) = ((part.name, symbol.name), count + 1, stray & !mask);
            }
        }
        if bits == 0 || stray != 0 {
            self.out.decimal(bits);
            return;
        }
        for (index, &(part, value)) in calls.iter().take(count).enumerate() {
            self.out.part_of(b" | ", 3 * usize::from(index > 0)).symbol(part).text("(").symbol(value).text(")");
        }
    }

    fn hwreg(&mut self, syntax: &Syntax, bits: u32) {
        let Some((id, rest)) = syntax.parts.split_first() else { return };
        let number = self.part(id, bits);
        self.out.text(syntax.name).text("(");
        match self.name(id.symbols, number) {
            Some(name) => self.out.text(name),
            None => self.out.decimal(number),
        };
        if rest.iter().any(|part| self.part(part, bits) + u32::from(part.first) != u32::from(part.default)) {
            for part in rest {
                let value = self.part(part, bits) + u32::from(part.first);
                self.out.text(", ").decimal(value);
            }
        }
        self.out.text(")");
    }

    fn sendmsg(&mut self, syntax: &Syntax, bits: u32) {
        let ([id, operation, stream], false) = (syntax.parts, self.has_stray_bits(syntax, bits)) else {
            self.out.decimal(bits);
            return;
        };
        let [number, operation_number, stream_number] = [id, operation, stream].map(|part| self.part(part, bits));
        let takes_operation = operation.symbols.iter().any(|it| it.is_on(self.target) && it.goes_with(number));
        let named = symbol_for(operation.symbols, self.target, operation_number, Some(number));
        let has_stream = named.is_some_and(|it| matches!(it.detail, Detail::Operation { stream: true, .. }));
        let is_valid =
            (named.is_some() || !takes_operation && operation_number == 0) && (has_stream || stream_number == 0);
        let name = self.name(id.symbols, number).filter(|_| is_valid);
        self.out.text(syntax.name).text("(");
        match (name, named) {
            (Some(name), Some(named)) if has_stream => {
                self.out.text(name).text(", ").text(named.name.get()).text(", ").decimal(stream_number)
            }
            (Some(name), Some(named)) => self.out.text(name).text(", ").text(named.name.get()),
            (Some(name), None) => self.out.text(name),
            (None, _) => {
                self.out.decimal(number).text(", ").decimal(operation_number).text(", ").decimal(stream_number)
            }
        };
        self.out.text(")");
    }

    pub(super) fn modifier(&mut self, place: &ModifierPlace, value: i64) {
        let (syntax, bits) = (place.syntax, value as u32);
        if syntax.style == Style::Unwritten {
            return;
        }
        let scope = || Some(self.instruction.modifier(Modifier::Scope).unwrap_or(0) as u32);
        let symbol = if syntax.needs_symbol() { symbol_for(syntax.symbols, self.target, bits, scope()) } else { None };
        self.out.text(" ");
        if let (Style::Choice, Some(symbol)) = (syntax.style, symbol) {
            return self.choice(symbol, bits);
        }
        self.out.name(place.modifier.name());
        if matches!(syntax.style, Style::Flag | Style::Keyword) {
            return;
        }
        self.out.text(":");
        match syntax.style {
            _ if let Some(symbol) = symbol => _ = self.out.symbol(symbol.name),
            Style::TruthTable if bits <= 10 => _ = self.out.decimal(bits),
            Style::Hex | Style::SignedHex | Style::TruthTable => _ = self.out.signed_hex(value),
            Style::List => _ = self.out.text("[").elements(bits, place.length.into(), 1).text("]"),
            Style::Lanes => _ = self.out.text("[").elements(bits, 8, 3).text("]"),
            Style::Swizzle if let Some((name, pattern)) = swizzle::unpack(syntax, self.target, bits) => {
                self.swizzle(syntax, name, pattern)
            }
            Style::BufferFormat => self.buffer_format(syntax, bits),
            _ => _ = self.out.decimal(value),
        }
    }

    fn choice(&mut self, symbol: &Symbol, bits: u32) {
        let argument = bits - u32::from(symbol.number);
        self.out.symbol(symbol.name);
        match symbol.detail {
            Detail::Argument { .. } => _ = self.out.text(":").decimal(argument),
            Detail::Lanes(lanes) => _ = self.out.text(":[").elements(argument, lanes.into(), lanes.ilog2()).text("]"),
            _ => {}
        }
    }

    fn swizzle(&mut self, syntax: &Syntax, mode: &str, pattern: Swizzle) {
        self.out.text(syntax.name).text("(").text(mode);
        match pattern {
            Swizzle::Numbers(numbers, count) => {
                numbers[..count].iter().for_each(|&number| _ = self.out.text(",").small(number))
            }
            Swizzle::Mask(letters) => {
                _ = self.out.text(",\"").text(core::str::from_utf8(&letters).unwrap_or_default()).text("\"")
            }
        }
        self.out.text(")");
    }

    /// Prints the parts of a format that are not at their defaults by name, or a plain number if one has no name.
    fn buffer_format(&mut self, syntax: &Syntax, bits: u32) {
        let Some(bits) = translate(syntax, bits, self.instruction.dialect, self.target) else {
            self.out.text("<invalid>");
            return;
        };
        let target = self.target;
        let parts = syntax.parts.iter().filter_map(|part| Some((part, part.field(target)?.of(bits))));
        let names = parts
            .filter(|(part, value)| *value != part.default.into())
            .map(|(part, value)| symbol_for(part.symbols, target, value, None));
        if names.clone().any(|name| name.is_none()) || names.clone().next().is_none() {
            self.out.decimal(bits);
            return;
        }
        for (index, symbol) in names.flatten().enumerate() {
            self.out.text(if index == 0 { "[" } else { "," }).text(symbol.name.get());
        }
        self.out.text("]");
    }
}
