//! The `.if` family of directives.
//! A branch that is not taken is skipped at once, so no other statement has to check whether it is in one.

use super::Assembler;
use crate::source::expression::evaluate::Stop;
use crate::source::fault::{Fault, Result};
use crate::source::read::cursor::Cursor;

/// An `.if` whose `.endif` has not been read.
pub struct Condition<'a> {
    pub at: &'a str,
    has_else: bool,
}

#[derive(Clone, Copy)]
enum Test {
    Number(fn(i64) -> bool),
    Defined,
    Blank,
    SameText,
    SameString,
}

/// Returns the test that a directive performs, and the result for which its branch is taken.
fn test_of(name: &str) -> Option<(Test, bool)> {
    Some(match name {
        ".if" | ".ifne" => (Test::Number(|value| value != 0), true),
        ".ifeq" => (Test::Number(|value| value == 0), true),
        ".ifgt" | ".ifle" => (Test::Number(i64::is_positive), name == ".ifgt"),
        ".iflt" | ".ifge" => (Test::Number(i64::is_negative), name == ".iflt"),
        ".ifdef" | ".ifndef" | ".ifnotdef" => (Test::Defined, name == ".ifdef"),
        ".ifb" | ".ifnb" => (Test::Blank, name == ".ifb"),
        ".ifc" | ".ifnc" => (Test::SameText, name == ".ifc"),
        ".ifeqs" | ".ifnes" => (Test::SameString, name == ".ifeqs"),
        _ => return None,
    })
}

/// Whether the directive `name`, which must be in lower case, opens a conditional block.
pub fn is_condition(name: &str) -> bool {
    test_of(name).is_some()
}

impl<'a> Assembler<'a> {
    pub(super) fn begin_condition(&mut self, name: &str, at: &'a str, cursor: &mut Cursor<'a>) -> Result<'a> {
        let is_taken = self.is_taken(name, cursor)?;
        self.conditions.push(Condition { at, has_else: false });
        if is_taken { Ok(()) } else { self.skip(true) }
    }

    /// Evaluates a condition. An error is fatal, since everything that follows may depend on which branch is taken.
    fn is_taken(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<'a, bool> {
        let Some((test, wanted)) = test_of(name) else { return Ok(false) };
        let answer = self.test(test, cursor).and_then(|answer| cursor.expect_end().map(|()| answer));
        Ok(answer.map_err(Fault::fatal)? == wanted)
    }

    fn test(&mut self, test: Test, cursor: &mut Cursor<'a>) -> Result<'a, bool> {
        Ok(match test {
            Test::Number(holds) => holds(self.constant(cursor)?),
            Test::Blank => cursor.take_rest().is_empty(),
            Test::Defined => {
                let name = cursor.name(self.arena)?;
                match self.symbols.find(name.text).map(|id| self.symbols.value_of(id, name.at)) {
                    None | Some(Err(Stop::Undefined(_))) => false,
                    Some(Err(Stop::Fault(fault))) => return Err(fault),
                    Some(Ok(_)) => true,
                }
            }
            Test::SameText => {
                let text = cursor.take_rest();
                let (first, second) =
                    text.split_once(',').ok_or_else(|| Fault::new(text, "expected two texts and a comma"))?;
                first.trim_ascii() == second.trim_ascii()
            }
            Test::SameString => {
                let first = cursor.quoted()?;
                cursor.expect(b',')?;
                first == cursor.quoted()?
            }
        })
    }

    /// Handles an `.else` or `.elseif` that ends the taken branch, by skipping to the `.endif`.
    pub(super) fn end_taken_branch(&mut self, at: &'a str, cursor: &mut Cursor<'a>, is_else: bool) -> Result<'a> {
        self.begin_branch(at, is_else)?;
        if !is_else {
            cursor.take_rest();
        }
        self.skip(false)
    }

    fn begin_branch(&mut self, at: &'a str, is_else: bool) -> Result<'a> {
        match self.conditions.last_mut() {
            None => Err(Fault::new(at, "there is no `.if` for this to belong to")),
            Some(Condition { has_else: true, .. }) => Err(Fault::new(at, "the `.if` has had its `.else`").fatal()),
            Some(condition) => {
                condition.has_else = is_else;
                Ok(())
            }
        }
    }

    pub(super) fn end_condition(&mut self, at: &'a str) -> Result<'a> {
        self.conditions.pop().map(drop).ok_or_else(|| Fault::new(at, "there is no `.if` for this to end"))
    }

    /// Skips statements up to the matching `.endif`. If `may_take` is set, stops earlier at a branch that is taken.
    fn skip(&mut self, may_take: bool) -> Result<'a> {
        let mut depth = 0_usize;
        while let Some(statement) = self.reader.statement()? {
            if !matches!(statement.as_bytes(), [b'.', b'i' | b'I' | b'e' | b'E', ..]) {
                continue;
            }
            let mut cursor = Cursor::new(statement);
            let at = cursor.word();
            let lower_case = at.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| at.to_ascii_lowercase());
            match lower_case.as_deref().unwrap_or(at) {
                ".endif" if depth == 0 => return self.end_condition(at),
                ".endif" => depth -= 1,
                name @ (".else" | ".elseif") if depth == 0 => {
                    let is_else = name == ".else";
                    self.begin_branch(at, is_else)?;
                    if is_else {
                        cursor.expect_end().map_err(Fault::fatal)?;
                    }
                    if may_take && (is_else || self.is_taken(".if", &mut cursor)?) {
                        break;
                    }
                }
                name => depth += usize::from(is_condition(name)),
            }
        }
        Ok(())
    }
}
