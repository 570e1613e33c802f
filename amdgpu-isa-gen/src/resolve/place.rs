//! Combines a signature's operand with an encoding's `Socket` for it, to make a `Place`.

use std::hash::{Hash, Hasher};

use super::{
    Context, Field, Requirement, Set,
    signature::Declaration,
    vocabulary::{SOURCE_MODIFIERS, VALUES},
    way::{Socket, Way},
};
use crate::{load::Word, report::Problem};

/// Everything that the runtime needs to know about one operand of one shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place<'s> {
    pub name: &'s str,
    pub value: &'static str,
    pub role: &'static str,
    pub accepts: Set,
    pub dwords: u8,
    pub sizing: Sizing<'s>,
    pub wider_with: Option<&'s str>,
    pub alignment: Option<&'static str>,
    pub field: Field,
    /// The operand's single-bit fields, each with its key in the spec, such as `neg` or `half`.
    pub bits: Vec<(&'static str, Field)>,
    pub list: Vec<Field>,
    pub syntax: Option<&'s str>,
    pub range: Option<(i64, i64)>,
    pub hidden: bool,
    pub comma: bool,
}

/// Later stages hash places very often, and these few fields are enough to tell most of them apart.
impl Hash for Place<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.value.as_bytes());
        let [classes, bits, name] = [self.accepts.len(), self.bits.len(), self.name.len()].map(|count| count as u8);
        state.write(&[classes, bits, name, self.dwords, self.field.runs.first().map_or(0, |run| run.at)]);
    }
}

/// The rule that determines an operand's width, where `dwords` alone does not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sizing<'s> {
    Fixed,
    Where(Requirement, u8),
    ByModifier(&'s str, &'s [u8]),
    ImageData,
    ImageAddress,
    Ray(&'s [u8]),
}

/// Returns `None` if the socket accepts none of the operand's classes.
pub(super) fn place<'s>(cx: Context<'s>, way: &Way, socket: &Socket, operand: &Declaration<'s>) -> Option<Place<'s>> {
    let (on, r#type) = (&way.generation.lineage, operand.r#type);
    let mut accepts = if socket.is_implied { socket.accepts.clone() } else { &socket.accepts & &operand.classes };
    if way.literal == 0 {
        accepts.remove("literal");
    }
    if accepts.contains("vgpr") && socket.bits.iter().all(|(key, _)| *key != "acc") {
        accepts.remove("agpr");
    }
    accepts.first()?;
    if let Some(span) = socket.lacks_field
        && accepts.iter().any(|class| !matches!(*class, "literal" | "off"))
    {
        let problem = Problem::new(span, format!("the operand `{}` has no `field`", operand.name)).follow_on();
        let problem = problem.related(operand.written.span, "declared here");
        cx.report.add(problem.help("only a literal, or the one value that `only` names, can do without"));
    }

    let mut wanted = operand.source_modifiers.clone().unwrap_or_else(|| {
        r#type.modifiers.words(on).iter().filter_map(|word| cx.word(&SOURCE_MODIFIERS, word)).collect()
    });
    wanted.extend(accepts.contains("agpr").then_some("acc"));
    wanted.extend((accepts.contains("vgpr") && r#type.half.at(on).is_some() && !operand.is_whole).then_some("half"));
    wanted.insert("scalar");

    let (dwords, sizing) = match socket.dwords {
        Some(dwords) => (dwords, Sizing::Fixed),
        None => width(cx, operand)?,
    };
    let syntax = match &r#type.syntax {
        Some(syntax) => Some(&**cx.find(&cx.spec.syntaxes, "syntax", syntax)?.0),
        None => None,
    };
    let is_immediate = accepts.contains("immediate");
    Some(Place {
        name: operand.name,
        value: value(cx, operand)?,
        role: operand.role,
        dwords,
        sizing,
        wider_with: operand.wider_with,
        alignment: operand.alignment,
        field: socket.field.clone(),
        bits: socket.bits.iter().filter(|(key, _)| wanted.contains(key)).cloned().collect(),
        list: socket.list.clone(),
        syntax,
        range: if is_immediate { Some(cx.range(r#type.range.at(on), socket.field.width())?) } else { None },
        hidden: socket.hidden,
        comma: socket.comma,
        accepts,
    })
}

pub(super) fn value(cx: Context, operand: &Declaration) -> Option<&'static str> {
    cx.need((!operand.r#type.value.is_empty()).then_some(()), operand.type_name, "value")?;
    cx.word(&VALUES, &operand.r#type.value)
}

fn width<'s>(cx: Context<'s>, operand: &Declaration<'s>) -> Option<(u8, Sizing<'s>)> {
    let r#type = operand.r#type;
    let dwords = operand.dwords.map(|(dwords, _)| dwords).or(r#type.dwords).unwrap_or(1);
    let wave64 = Word { text: "Wave64".into(), span: operand.written.span };
    let sizing = match (operand.dwords, r#type.with.iter().next(), &r#type.sized_by) {
        (Some((_, Some(other))), ..) => Sizing::Where(cx.requirement([&wave64]), other),
        (None, Some((feature, &other)), _) => Sizing::Where(cx.requirement([feature]), other),
        (None, None, Some(sized_by)) => match &**sized_by {
            "image_data" => Sizing::ImageData,
            "image_address" => Sizing::ImageAddress,
            "ray" if r#type.widths.len() == 5 => Sizing::Ray(&r#type.widths),
            "ray" => return cx.fail(sized_by, "a ray has five `widths`"),
            _ if r#type.widths.len() > 5 => return cx.fail(sized_by, "there may be at most five `widths`"),
            _ => Sizing::ByModifier(cx.modifier(sized_by)?.base(), &r#type.widths),
        },
        _ => Sizing::Fixed,
    };
    Some((dwords, sizing))
}
