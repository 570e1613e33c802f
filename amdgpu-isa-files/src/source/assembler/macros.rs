//! Macros and repetitions.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use amdgpu_isa::text::evaluate;
use rustc_hash::FxHashMap;

use super::Assembler;
use crate::source::fault::{Fault, Result};
use crate::source::limits::{EXPANDED_BYTES, REPETITIONS};
use crate::source::read::arguments::{argument, bracketed, keyword};
use crate::source::read::cursor::Cursor;
use crate::source::read::locate::{Origin, Text};
use crate::source::read::reader::{Expansion, FrameKind};
use crate::source::read::template::{Filling, Template};

const REPEATS: &[&str] = &[".rept", ".rep", ".irp", ".irpc"];

struct Parameter<'a> {
    name: &'a str,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

pub struct Macro<'a> {
    parameters: Vec<Parameter<'a>>,
    indices: FxHashMap<&'a str, usize>,
    body: &'a str,
    /// The parsed body, cached once without `.altmacro` and once with it.
    templates: [OnceCell<Template<'a>>; 2],
    calls: Cell<usize>,
}

impl<'a> Assembler<'a> {
    pub(super) fn set_altmacro(&mut self, is_on: bool) -> Result<'a> {
        self.is_altmacro = is_on;
        Ok(())
    }

    /// `.macro name a, b=1, c:req, d:vararg`
    pub(super) fn define_macro(&mut self, at: &'a str, cursor: &mut Cursor<'a>) -> Result<'a> {
        // An error is fatal, since every call of the undefined macro would cause another error.
        let name = cursor.name(self.arena).map_err(Fault::fatal)?;
        cursor.eat(b',');
        let (mut parameters, mut indices) = (Vec::<Parameter>::new(), FxHashMap::default());
        while !cursor.is_at_end() {
            let parameter = self.parameter(cursor).map_err(Fault::fatal)?;
            if parameters.last().is_some_and(|last| last.takes_rest) {
                return Err(Fault::new(parameter.name, "no parameter can follow a `:vararg`").fatal());
            } else if indices.insert(parameter.name, parameters.len()).is_some() {
                return Err(Fault::new(parameter.name, "the macro has two parameters of this name").fatal());
            }
            parameters.push(parameter);
            cursor.eat(b',');
        }
        let body = self.reader.body(at, &[".macro"], &[".endm", ".endmacro"])?;
        if self.macros.contains_key(name.text) {
            return Err(Fault::new(name.at, format_args!("the macro `{}` is already defined", name.text)));
        }
        self.macros.insert(
            name.text,
            Rc::new(Macro { parameters, indices, body, templates: Default::default(), calls: Cell::new(0) }),
        );
        Ok(())
    }

    fn parameter(&mut self, cursor: &mut Cursor<'a>) -> Result<'a, Parameter<'a>> {
        let name = cursor.name(self.arena)?.at;
        let qualifier = cursor.eat(b':').then(|| cursor.word());
        if let Some(other) = qualifier.filter(|it| !matches!(*it, "req" | "vararg")) {
            return Err(Fault::new(other, "expected `req` or `vararg`"));
        }
        let default = if cursor.eat(b'=') { argument(cursor)?.unwrap_or_default() } else { String::new() };
        Ok(Parameter { name, default, is_required: qualifier == Some("req"), takes_rest: qualifier == Some("vararg") })
    }

    pub(super) fn purge_macro(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let name = cursor.name(self.arena)?;
        let purged = self.macros.remove(name.text);
        purged.map(drop).ok_or_else(|| Fault::new(name.at, format_args!("there is no macro `{}`", name.text)))
    }

    pub(super) fn exit_macro(&mut self, at: &'a str) -> Result<'a> {
        let conditions =
            self.reader.leave_expansion().ok_or_else(|| Fault::new(at, "there is no macro for this to end"))?;
        self.conditions.truncate(conditions);
        Ok(())
    }

    pub(super) fn call(&mut self, called: &Macro<'a>, at: &'a str, mut cursor: Cursor<'a>) -> Result<'a> {
        // Copying defaults and checking for missing arguments takes time even if the body is empty, so count it too.
        self.reader.charge(called.parameters.iter().map(|it| it.default.len() + 1).sum(), at)?;
        let arguments = self.call_arguments(called, at, &mut cursor)?;
        let template = called.templates[usize::from(self.is_altmacro)]
            .get_or_init(|| Template::new(called.body, &called.indices, self.is_altmacro));
        let filling =
            Filling { arguments: &arguments, all_calls: Some(self.macro_calls), own_calls: called.calls.get() };
        let text = self.expand(template, &filling, Origin::Expansion { body: called.body, call: at }, at)?;
        self.macro_calls += 1;
        called.calls.set(called.calls.get() + 1);
        self.enter_expansion(text, Expansion::default(), at)
    }

    fn call_arguments(&mut self, called: &Macro<'a>, at: &'a str, cursor: &mut Cursor<'a>) -> Result<'a, Vec<String>> {
        let mut given = vec![None; called.parameters.len()];
        let (mut position, mut has_keywords) = (0, false);
        while !cursor.is_at_end() {
            let text = cursor.rest();
            let index = match keyword(cursor) {
                Some(name) => {
                    has_keywords = true;
                    *called
                        .indices
                        .get(name)
                        .ok_or_else(|| Fault::new(name, format_args!("`{at}` has no parameter `{name}`")))?
                }
                None if has_keywords => {
                    return Err(Fault::new(text, "an argument with no name cannot follow one with a name"));
                }
                None if position < given.len() => position,
                None => {
                    return Err(Fault::new(
                        text,
                        format_args!("too many arguments: `{at}` has {} parameters", given.len()),
                    ));
                }
            };
            if let value @ Some(_) = self.call_argument(cursor, called.parameters[index].takes_rest)? {
                given[index] = value;
            }
            position += 1;
            cursor.eat(b',');
        }
        let complete = |(value, parameter): (Option<String>, &Parameter)| match value {
            None if parameter.is_required => {
                Err(Fault::new(at, format_args!("`{at}` needs a value for `{}`", parameter.name)))
            }
            _ => Ok(value.unwrap_or_else(|| parameter.default.clone())),
        };
        given.into_iter().zip(&called.parameters).map(complete).collect()
    }

    fn call_argument(&mut self, cursor: &mut Cursor<'a>, takes_rest: bool) -> Result<'a, Option<String>> {
        if self.is_altmacro && cursor.eat(b'%') {
            return Ok(Some(self.constant(cursor)?.to_string()));
        }
        match self.is_altmacro.then(|| bracketed(cursor)).flatten() {
            Some(text) => Ok(Some(text)),
            None if takes_rest => Ok(Some(cursor.take_rest().to_owned()).filter(|rest| !rest.is_empty())),
            None => argument(cursor),
        }
    }

    fn expand(
        &mut self,
        template: &Template,
        filling: &Filling,
        origin: Origin<'a>,
        at: &'a str,
    ) -> Result<'a, &'a str> {
        let size = template.size(filling.arguments);
        self.reader.charge(size.saturating_add(size_of::<Text>()), at)?;
        let mut text = String::with_capacity(size + 1);
        template.expand(filling, &mut text);
        Ok(self.reader.keep(&mut text, origin))
    }

    fn enter_expansion(&mut self, text: &'a str, expansion: Expansion<'a>, at: &'a str) -> Result<'a> {
        self.reader.enter(text, FrameKind::Expansion(Expansion { conditions: self.conditions.len(), ..expansion }), at)
    }

    fn enter_each(&mut self, texts: Vec<&'a str>, at: &'a str) -> Result<'a> {
        let mut following = texts.into_iter();
        let Some(first) = following.next() else { return Ok(()) };
        self.enter_expansion(first, Expansion { following, ..Expansion::default() }, at)
    }

    /// `.rept count`
    pub(super) fn repeat(&mut self, at: &'a str, cursor: &mut Cursor<'a>) -> Result<'a> {
        let is_count_fixed = evaluate(cursor.rest(), |_| None).is_ok();
        let count = self.bounded(cursor, "the count", 0..=REPETITIONS).map_err(Fault::fatal)? as usize;
        cursor.expect_end().map_err(Fault::fatal)?;
        let body = self.reader.body(at, REPEATS, &[".endr"])?;
        if count == 0 || body.is_empty() {
            return Ok(());
        }
        let template = Template::new(body, &FxHashMap::default(), false);
        if template.is_constant() {
            // Reject nested repetitions that are certain to exceed the limit now, without expanding them up to it.
            let readings =
                count.saturating_mul(if is_count_fixed { self.reader.sure_readings(self.conditions.len()) } else { 1 });
            let is_doomed = body.len().saturating_mul(readings) > EXPANDED_BYTES;
            self.reader.charge(body.len().saturating_mul(if is_doomed { readings } else { count }), at)?;
            let may_leave = body.as_bytes().array_windows().any(|word: &[u8; 6]| word.eq_ignore_ascii_case(b".exitm"));
            let sure_readings = if may_leave { 0 } else { readings };
            return self.enter_expansion(
                body,
                Expansion { repeats: count - 1, sure_readings, ..Expansion::default() },
                at,
            );
        }
        let origin = Origin::Expansion { body, call: at };
        let texts = (0..count).map(|own_calls| {
            self.expand(&template, &Filling { arguments: &[], all_calls: None, own_calls }, origin, at)
        });
        let texts = texts.collect::<Result<_>>()?;
        self.enter_each(texts, at)
    }

    /// `.irp name, values` and `.irpc name, characters`
    pub(super) fn repeat_for_each(&mut self, at: &'a str, cursor: &mut Cursor<'a>, is_characters: bool) -> Result<'a> {
        let (name, mut values) = self.name_and_values(cursor).map_err(Fault::fatal)?;
        if is_characters {
            let [characters] = &values[..] else {
                return Err(Fault::new(at, "expected one run of characters").fatal());
            };
            values = characters.chars().map(String::from).collect();
        }
        let body = self.reader.body(at, REPEATS, &[".endr"])?;
        let template = Template::new(body, &FxHashMap::from_iter([(name, 0)]), self.is_altmacro);
        let (origin, all_calls) = (Origin::Expansion { body, call: at }, Some(self.macro_calls));
        let texts = values.chunks(1).enumerate().map(|(own_calls, arguments)| {
            self.expand(&template, &Filling { arguments, all_calls, own_calls }, origin, at)
        });
        let texts = texts.collect::<Result<_>>()?;
        self.enter_each(texts, at)
    }

    fn name_and_values(&mut self, cursor: &mut Cursor<'a>) -> Result<'a, (&'a str, Vec<String>)> {
        let name = cursor.name(self.arena)?.text;
        cursor.expect(b',')?;
        let mut values = Vec::new();
        while !cursor.is_at_end() {
            values.push(self.call_argument(cursor, false)?);
            cursor.eat(b',');
        }
        while values.pop_if(|last| last.is_none()).is_some() {}
        Ok((name, values.into_iter().map(Option::unwrap_or_default).collect()))
    }
}
