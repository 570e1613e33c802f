//! Parses an instruction as LLVM does.
//!
//! The text is first read into a [`Statement`] of operands and modifiers. The statement is then bound to each shape
//! that the mnemonic allows, until one of them encodes. Most lines take the fast path in [`plain`] instead.

mod advice;
mod bind;
mod constant;
mod cursor;
mod error;
mod expression;
mod immediate;
mod mnemonic;
mod modifier;
mod operand;
mod plain;
mod resolve;
#[cfg(test)]
mod tests;

use core::ops::Range;

use cursor::Cursor;
pub use error::{ParseError, ParseErrorKind};
pub use expression::{MAX_NESTING, Symbol, evaluate};
use mnemonic::Mnemonic;
use modifier::{Mention, Position};
use operand::{Atom, Token};
use resolve::resolve;

use crate::{
    instruction::Instruction,
    isa::Modifier,
    legality::{EncodeError, ModifierRule},
    target::Target,
};

type Result<T> = core::result::Result<T, ParseError>;

impl Target {
    /// Parses one instruction, with no label or comment. `Ok` means that it is legal on this target.
    ///
    /// The instruction keeps the form that LLVM would pick for the text.
    ///
    /// # Errors
    /// If the text is malformed, or the instruction is not legal on this target. The error has the position.
    ///
    /// ```
    /// use amdgpu_isa::Target;
    ///
    /// let error = Target::GFX1100.parse("v_ad_f32 v0, v1, v2").unwrap_err();
    /// assert_eq!(error.to_string(), "unknown instruction; did you mean v_add_f32?");
    /// assert_eq!(error.span(), 0..8);
    /// ```
    pub fn parse(&self, text: &str) -> Result<Instruction> {
        self.parse_line(text, &mut |_| None)
    }

    /// Like [`parse`](Self::parse), for text that uses symbols or labels. `symbols` looks up their names, and may be
    /// called more than once for the same name.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse).
    ///
    /// ```
    /// use amdgpu_isa::{Target, text::Symbol};
    ///
    /// let target = Target::GFX900;
    /// let add = target.parse_with("s_add_u32 s0, s0, 4 * n", |name| (name == "n").then_some(Symbol::Value(3)))?;
    /// assert_eq!(target.display(&add).to_string(), "s_add_u32 s0, s0, 12");
    /// # Ok::<(), amdgpu_isa::ParseError>(())
    /// ```
    pub fn parse_with(&self, text: &str, mut symbols: impl FnMut(&str) -> Option<Symbol>) -> Result<Instruction> {
        self.parse_line(text, &mut symbols)
    }

    fn parse_line(&self, text: &str, symbols: &mut dyn FnMut(&str) -> Option<Symbol>) -> Result<Instruction> {
        match (Parser { target: self, cursor: Cursor::new(text, symbols) }).plain_line() {
            Some(instruction) => Ok(instruction),
            None => self.parse_generally(text, symbols).map_err(|error| advice::with_cause(text, error)),
        }
    }

    #[inline(never)]
    fn parse_generally(&self, text: &str, symbols: &mut dyn FnMut(&str) -> Option<Symbol>) -> Result<Instruction> {
        let mut parser = Parser { target: self, cursor: Cursor::new(text, symbols) };
        let mut first = parser.mnemonic(false)?;
        parser.arguments(&mut first)?;
        if parser.cursor.is_at_end() && first.mnemonic.is_dual {
            return Err(parser.cursor.expected("`::` and the second half of the pair"));
        } else if parser.cursor.is_at_end() {
            return Ok(resolve(self, &first, None)?.finish());
        }
        parser.cursor.advance("::".len());
        let mut second = parser.mnemonic(true)?;
        if second.mnemonic.has_suffix() || text[second.name.clone()].bytes().any(|byte| byte.is_ascii_uppercase()) {
            let what = "the second mnemonic in lower case, with no suffix";
            return Err(ParseError { kind: ParseErrorKind::Expected { what }, span: second.name });
        }
        parser.arguments(&mut second)?;
        if !parser.cursor.is_at_end() {
            return Err(parser.cursor.expected("the end of the instruction"));
        }
        match [&first, &second].into_iter().find(|half| !half.mnemonic.is_dual) {
            Some(half) => Err(ParseError {
                kind: ParseErrorKind::Expected { what: "a dual-issue mnemonic" },
                span: half.name.clone(),
            }),
            None => Ok(resolve(self, &first, Some(&second))?.finish()),
        }
    }
}

const MAX_OPERANDS: usize = 6;
const MAX_MENTIONS: usize = 16;

/// An instruction, or one half of a pair, that has been read but not yet bound to a shape.
struct Statement {
    mnemonic: Mnemonic,
    name: Range<usize>,
    span: Range<usize>,
    operands: [Token; MAX_OPERANDS],
    operand_count: usize,
    mentions: [Option<Mention>; MAX_MENTIONS],
}

impl Statement {
    fn operands(&self) -> &[Token] {
        &self.operands[..self.operand_count]
    }

    fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().map_while(Option::as_ref)
    }

    fn mention(&self, modifier: Modifier) -> Option<&Mention> {
        self.mentions().find(|it| it.place.modifier == modifier)
    }
}

struct Parser<'t, 's> {
    target: &'t Target,
    cursor: Cursor<'t, 's>,
}

impl Parser<'_, '_> {
    fn mnemonic(&mut self, is_second: bool) -> Result<Statement> {
        let (start, word) = (self.cursor.at, self.cursor.word());
        if word.is_empty() {
            return Err(self.cursor.expected("an instruction"));
        }
        self.cursor.advance(word.len());
        let mnemonic = Mnemonic::find(self.target, word, is_second).map_err(|kind| self.cursor.error(start, kind))?;
        Ok(Statement {
            mnemonic,
            name: self.cursor.since(start),
            span: start..start,
            operands: [const { Token::plain(Atom::Off, 0..0) }; MAX_OPERANDS],
            operand_count: 0,
            mentions: [const { None }; MAX_MENTIONS],
        })
    }

    /// Reads operands and modifiers up to the end of the text or to `::`. Commas are optional.
    fn arguments(&mut self, statement: &mut Statement) -> Result<()> {
        let parameters = statement.mnemonic.opcode.interface().parameters;
        let mut expects_operand = true;
        while !self.cursor.is_at_end() && !self.cursor.rest().starts_with(b"::") {
            let start = self.cursor.at;
            let syntax = parameters.get(statement.operand_count).filter(|it| it.is_constant).map(|it| it.syntax.get());
            if let Some(syntax) = syntax
                && let Some(value) = self.symbolic_immediate(syntax)?
            {
                add_operand(statement, Token::plain(Atom::Integer(value), self.cursor.since(start)))?;
            } else if (statement.operand_count >= parameters.len() || !expects_operand)
                && let Some(mention) = self.modifier(&statement.mnemonic)?
            {
                // Once the operands are complete, `a16` and `scc` are modifiers and not registers.
                add_mention(statement, mention)?;
            } else if let Some(atom) = self.cursor.register()? {
                add_operand(statement, Token::plain(atom, self.cursor.since(start)))?;
            } else if self.cursor.peek().is_ascii_lowercase()
                && let Some(mention) = self.modifier(&statement.mnemonic)?
            {
                add_mention(statement, mention)?;
            } else {
                let word = self.cursor.word();
                let token =
                    self.cursor.operand().map_err(|error| self.as_modifier(&statement.mnemonic, word, start, error))?;
                add_operand(statement, token)?;
            }
            expects_operand = self.cursor.eat(b',');
        }
        statement.span = self.cursor.since(statement.span.start);
        Ok(())
    }

    /// Improves an unknown-name error when the name is a modifier that only other instructions take.
    fn as_modifier(&self, mnemonic: &Mnemonic, word: &str, start: usize, error: ParseError) -> ParseError {
        match Modifier::ALL.iter().find(|modifier| modifier.name() == word) {
            Some(&modifier) if error.kind == ParseErrorKind::UnknownName && error.span.start == start => {
                let shape = self.target.shapes(mnemonic.opcode).first();
                let rule = shape.map_or(ModifierRule::NotAllowed, |shape| shape.modifiers.get().refusal_of(modifier));
                let illegal = EncodeError::Modifier { chip: self.target.chip(), modifier, rule };
                ParseError { kind: ParseErrorKind::Illegal(illegal), ..error }
            }
            _ => error,
        }
    }
}

#[inline]
fn add_operand(statement: &mut Statement, token: Token) -> Result<()> {
    let follows_modifier = statement.mentions().any(|mention| mention.position == Position::AfterOperands);
    match statement.operands.get_mut(statement.operand_count) {
        Some(_) if follows_modifier => {
            return Err(ParseError {
                kind: ParseErrorKind::Expected { what: "a modifier; operands come first" },
                span: token.span,
            });
        }
        Some(free) => *free = token,
        None => return Err(ParseError { kind: ParseErrorKind::ExtraOperand, span: token.span }),
    }
    statement.operand_count += 1;
    Ok(())
}

fn add_mention(statement: &mut Statement, mention: Mention) -> Result<()> {
    let is_before_last = statement.operand_count + 1 == statement.mnemonic.opcode.interface().parameters.len();
    if !is_before_last && mention.position == Position::BeforeLastOperand {
        let kind = ParseErrorKind::Expected { what: "`format:`; `dfmt` and `nfmt` go before the last operand" };
        return Err(ParseError { kind, span: mention.span });
    }
    let is_other =
        |earlier: &&mut Option<Mention>| earlier.as_ref().is_some_and(|it| it.place.modifier != mention.place.modifier);
    match statement.mentions.iter_mut().find(|earlier| !is_other(earlier)) {
        Some(free @ None) => *free = Some(mention),
        _ => return Err(ParseError { kind: ParseErrorKind::Repeated, span: mention.span }),
    }
    Ok(())
}
