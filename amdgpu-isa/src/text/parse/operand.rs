//! Reads one operand into a token, before the instruction's shape is known.

use core::ops::Range;

use super::{
    ParseErrorKind, Result,
    cursor::{Cursor, is_in_names},
};
use crate::operand::{File, Half, NamedRegister, Register, RegisterList};

#[derive(Clone, Copy)]
pub(super) enum Atom {
    Register(Register),
    Named(NamedRegister),
    /// Registers in brackets: a tuple, or a non-sequential address.
    Brackets {
        tuple: Option<Register>,
        list: Option<RegisterList>,
        /// Whether any entry is itself a tuple, which only image instructions allow.
        has_range: bool,
    },
    Integer(i64),
    Float(f64),
    Off,
}

#[derive(Clone)]
pub(super) struct Token {
    pub atom: Atom,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// Whether the operand starts with `--`. That is ambiguous where the first minus could mean `neg`.
    pub has_two_minuses: bool,
    /// The size in bits that `lit()` or `lit64()` asks for, or 0.
    pub literal: u8,
    pub span: Range<usize>,
}

impl Token {
    pub const fn plain(atom: Atom, span: Range<usize>) -> Self {
        Self { atom, neg: false, abs: false, sext: false, has_two_minuses: false, literal: 0, span }
    }
}

impl Cursor<'_, '_> {
    #[inline]
    pub fn operand(&mut self) -> Result<Token> {
        let start = self.at;
        match self.register()? {
            Some(atom) => Ok(Token::plain(atom, self.since(start))),
            None => self.modified_operand(),
        }
    }

    /// Reads an operand with its source modifiers. From the outside in, they nest as `sext` or as
    /// `neg` and `abs`, and then `lit`.
    fn modified_operand(&mut self) -> Result<Token> {
        let mut token = Token::plain(Atom::Off, self.at..self.at);
        token.has_two_minuses = self.peek() == b'-' && self.after(1) == b'-';
        token.sext = self.eat_call("sext");
        let has_minus = !token.sext && self.minus_is_modifier()?;
        let has_neg = !token.sext && !has_minus && self.eat_call("neg");
        let has_abs = !token.sext && self.eat_call("abs");
        token.literal = self.forced_literal();
        let has_bars = !token.sext && !has_abs && self.eat(b'|');
        let is_literal_in_bars = has_bars && token.literal == 0 && {
            token.literal = self.forced_literal();
            token.literal != 0
        };
        (token.neg, token.abs) = (has_minus || has_neg, has_abs || has_bars);

        let register = if token.literal == 0 { self.register()? } else { None };
        token.atom = match register {
            Some(register) => register,
            None if let Some(float) = self.float() => Atom::Float(float),
            None if has_bars && !is_literal_in_bars => Atom::Integer(self.term()?),
            None => Atom::Integer(self.expression()?),
        };
        if is_literal_in_bars {
            self.expect(b')')?;
        }
        if has_bars {
            self.expect(b'|')?;
        }
        let calls = [token.sext, has_neg, has_abs, token.literal != 0 && !is_literal_in_bars];
        for _ in calls.into_iter().filter(|is_open| *is_open) {
            self.expect(b')')?;
        }
        token.span = self.since(token.span.start);
        Ok(token)
    }

    fn forced_literal(&mut self) -> u8 {
        if self.eat_call("lit") { 32 } else { 64 * u8::from(self.eat_call("lit64")) }
    }

    /// Consumes a minus that negates a register or an absolute value. A minus before a number is its sign, and stays.
    fn minus_is_modifier(&mut self) -> Result<bool> {
        let start = self.at;
        if !self.eat(b'-') {
            return Ok(false);
        }
        let operand = self.at;
        let is_modifier = self.peek() == b'|' || self.word() == "abs" || self.register()?.is_some();
        self.at = if is_modifier { operand } else { start };
        Ok(is_modifier)
    }

    /// Reads a register or `off`, if that comes next.
    #[inline]
    pub fn register(&mut self) -> Result<Option<Atom>> {
        if let Some(register) = self.numbered_register()? {
            return Ok(Some(Atom::Register(register)));
        } else if self.peek() == b'[' {
            return self.brackets().map(Some);
        } else if !self.peek().is_ascii_lowercase() {
            return Ok(None);
        }
        let word = self.word();
        let atom = if word == "off" { Some(Atom::Off) } else { named_register(word).map(Atom::Named) };
        if atom.is_some() {
            self.advance(word.len());
        }
        Ok(atom)
    }

    #[inline]
    fn numbered_register(&mut self) -> Result<Option<Register>> {
        let rest = self.rest();
        let (file, mut len) = match rest {
            [b'v', ..] => (File::Vgpr, 1),
            [b's', ..] => (File::Sgpr, 1),
            [b'a', b'c', b'c', ..] => (File::Agpr, 3),
            [b'a', ..] => (File::Agpr, 1),
            [b't', b't', b'm', b'p', ..] => (File::Ttmp, 4),
            _ => return Ok(None),
        };
        let (prefix, mut first) = (len, 0u32);
        while let Some(digit @ b'0'..=b'9') = rest.get(len) {
            first = first.saturating_mul(10).saturating_add((digit - b'0').into());
            len += 1;
        }
        if len == prefix {
            return if self.after(len) == b'[' { self.register_range(file, len).map(Some) } else { Ok(None) };
        }
        let half = half(&rest[len..]);
        len += 2 * usize::from(half.is_some());
        if rest.get(len).copied().is_some_and(is_in_names) {
            return Ok(None);
        }
        self.advance(len);
        Ok(Some(Register::new(file, first, 1).with_half(half)))
    }

    fn register_range(&mut self, file: File, prefix: usize) -> Result<Register> {
        self.advance(prefix);
        self.advance(1);
        let first = self.expression_in(0..=u16::MAX.into())?;
        let last = if self.eat(b':') { self.expression_in(first..=u16::MAX.into())? } else { first };
        self.expect(b']')?;
        let half = half(self.word().as_bytes()).filter(|_| self.word().len() == 2);
        if half.is_some() {
            self.advance(2);
        }
        Ok(Register::new(file, first as u32, (last - first + 1) as u32).with_half(half))
    }

    fn brackets(&mut self) -> Result<Atom> {
        let start = self.at;
        self.advance(1);
        if let Some(low) = named_register(self.word()) {
            return self.named_pair(low, start);
        }
        let (mut entries, mut len) = ([Register::new(File::Vgpr, 0, 0); 32], 0);
        while len == 0 || self.eat(b',') {
            let entry = self.list_entry()?.filter(|_| len < entries.len());
            entries[len.min(31)] =
                entry.ok_or_else(|| self.expected("a numbered register, and at most 32 in a list"))?;
            len += 1;
        }
        self.expect(b']')?;
        let (entries, first) = (&entries[..len], entries[0]);
        let is_next = |(entry, step): (&Register, u32)| {
            // On some chips a range may extend past v255, but those registers cannot be listed by name.
            entry.first() < 256 && *entry == Register::new(first.file(), first.first().saturating_add(step), 1)
        };
        let tuple =
            entries.iter().zip(0..).all(is_next).then(|| Register::new(first.file(), first.first(), len as u32));
        Ok(Atom::Brackets {
            tuple: tuple.or((len == 1 && first.half().is_none()).then_some(first)),
            list: RegisterList::new(entries).filter(|_| len > 1),
            has_range: entries.iter().any(|entry| entry.count() > 1),
        })
    }

    /// Reads one entry of a list: a register, or a nested list of consecutive registers that forms a tuple.
    fn list_entry(&mut self) -> Result<Option<Register>> {
        if !self.eat(b'[') {
            return self.numbered_register();
        }
        let Some(first) = self.bracketed_register()? else { return Ok(None) };
        let (is_single, mut tuple) = (first.count() == 1 && first.half().is_none(), first);
        while self.eat(b',') {
            let (start, file, number) = (self.at, tuple.file(), tuple.first().saturating_add(tuple.count()));
            if self.bracketed_register()? != Some(Register::new(file, number, 1)) || number >= 256 || !is_single {
                return Err(self.error(start, ParseErrorKind::Expected { what: "the next register of the tuple" }));
            }
            tuple = Register::new(file, tuple.first(), tuple.count() + 1);
        }
        self.expect(b']').map(|()| Some(tuple))
    }

    /// Reads a register inside any number of redundant brackets.
    fn bracketed_register(&mut self) -> Result<Option<Register>> {
        let depth = core::iter::from_fn(|| self.eat(b'[').then_some(())).count();
        let entry = self.numbered_register()?;
        (0..depth).try_for_each(|_| self.expect(b']')).map(|()| entry)
    }

    /// Reads a named register that is written as a list of its halves, such as `[vcc_lo, vcc_hi]` for `vcc`.
    fn named_pair(&mut self, low: NamedRegister, start: usize) -> Result<Atom> {
        self.take_word();
        let high = self.eat(b',').then(|| self.take_word());
        self.expect(b']')?;
        let whole = match high {
            Some(high) => low
                .name()
                .strip_suffix("_lo")
                .filter(|stem| high.strip_suffix("_hi") == Some(stem))
                .and_then(named_register),
            None => Some(low).filter(|low| low.info().dwords < 2),
        };
        whole
            .map(Atom::Named)
            .ok_or_else(|| self.error(start, ParseErrorKind::Expected { what: "the two halves of one register" }))
    }
}

fn half(text: &[u8]) -> Option<Half> {
    match text {
        [b'.', b'l', ..] => Some(Half::Low),
        [b'.', b'h', ..] => Some(Half::High),
        _ => None,
    }
}

fn named_register(word: &str) -> Option<NamedRegister> {
    let mut all = crate::isa::COMMON_REGISTERS.iter().map(|common| &common.register).chain(NamedRegister::ALL);
    all.find(|register| register.name() == word || register.aliases().contains(&word)).copied()
}
