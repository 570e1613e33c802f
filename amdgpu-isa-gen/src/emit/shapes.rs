//! Emits the shapes, and the operand places, modifier lists and frames that they share.

use std::{collections::HashMap, fmt::Write, rc::Rc};

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::{Code, block, line},
    coders::Names,
    fields::Fields,
    labels::Labels,
    names::{camel, flags, hex, ident, number, upper},
    table::{Pool, ids},
    targets::Requirements,
};
use crate::{
    case::{camel_text, upper_text},
    lower::{self, ShapeIndex},
    resolve::{Field, Frame, ModifierPlace, Place, Set, Sizing},
};

pub struct Shapes {
    pub code: Code,
    /// The variant of `ShapesId` for each list in `Isa::shape_lists`.
    pub lists: Vec<String>,
}

/// A list of shapes, which generations and opcodes may share.
struct List {
    label: String,
    shapes: Vec<String>,
    family: usize,
}

pub fn emit<'i, 's>(
    labels: Labels<'_, 'i, 's>,
    encodings: &Names,
    fields: &mut Fields<'i, 's>,
    requirements: &mut Requirements,
) -> Shapes {
    let mut emitter = Emitter {
        labels,
        encodings,
        fields,
        requirements,
        classes: Pool::of_constants(),
        places: Pool::of_ids(None, "Place::PLAIN"),
        operand_lists: Pool::of_ids(Rc::default(), "Operands::new(&[])"),
        modifier_places: Pool::of_constants(),
        modifier_lists: Pool::of_ids(Rc::default(), "ModifierList::new(&[])"),
        frames: Pool::of_ids(None, "Frame::new(0, 0, Field::new(&[]), 0)"),
        reserved: Pool::of_ids(0, "0"),
        rules: Pool::of_ids(Set::new(), "0"),
    };
    let (mut lists, mut positions, mut of_lists) = (Vec::<List>::new(), HashMap::new(), Vec::new());
    for (list, &family) in labels.lowered.encodings.family_of_list.iter().enumerate() {
        let count = labels.isa.shape_lists[list].shapes.len();
        let shapes: Vec<_> = (0..count).map(|position| emitter.shape((list, position))).collect();
        let position = *positions.entry((shapes, family)).or_insert_with_key(|(shapes, _)| {
            lists.push(List { label: labels.list(list), shapes: shapes.clone(), family });
            lists.len() - 1
        });
        of_lists.push(camel_text(&lists[position].label));
    }
    let variants: Vec<_> = ["None".into()].into_iter().chain(encodings.0.iter().map(|(_, it)| it.clone())).collect();
    let parts = [
        Code(ids("Encoding", &variants)),
        emitter.classes.constants("Classes"),
        emitter.places.table_of_references("PlaceId", "Place"),
        emitter.operand_lists.table("OperandsId", "Operands"),
        emitter.modifier_places.constants("&ModifierPlace"),
        emitter.modifier_lists.table_of_references("ModifiersId", "ModifierList"),
        emitter.frames.table_of_references("FrameId", "Frame"),
        emitter.reserved.table("ReservedId", "u128"),
        emitter.rules.table("RulesId", "Rules"),
        by_id(&lists),
        linked(labels, &lists),
    ];
    Shapes { code: parts.into_iter().fold(Code::default(), Code::then), lists: of_lists }
}

/// Emits all the lists as one table, for opcodes that are known only at run time.
fn by_id(lists: &[List]) -> Code {
    let names: Vec<_> = ["None".into()].into_iter().chain(lists.iter().map(|it| camel_text(&it.label))).collect();
    let (mut rows, mut starts) = (Vec::new(), vec![0, 0]);
    for (list, name) in lists.iter().zip(&names[1..]) {
        rows.push(format!("// {name}\n{}", list.shapes.join(",\n")));
        starts.push(starts[starts.len() - 1] + list.shapes.len());
    }
    let (count, starts) = (starts[starts.len() - 1], starts.iter().map(usize::to_string).collect::<Vec<_>>());
    Code(format!(
        "{}\npub(crate) static SHAPES: [Shape; {count}] = {};\n\npub(crate) static SHAPE_STARTS: [u32; {}] = {};\n",
        ids("ShapesId", &names),
        block('[', &rows, ']'),
        starts.len(),
        block('[', &super::code::filled(&starts, 1), ']'),
    ))
}

/// Emits each list again as a separate static, so that a constant opcode links only its own shapes.
fn linked(labels: Labels, lists: &[List]) -> Code {
    let families = labels.lowered.encodings.families.iter();
    let families: Vec<_> = families.map(|family| format!("Like{}", camel_text(&labels.list(family.list)))).collect();
    let (mut statics, mut rows) = (String::new(), vec!["(&[], Family::None)".to_owned()]);
    for List { label, shapes, family } in lists {
        let (name, id, count) = (upper_text(label), camel_text(label), shapes.len());
        _ = writeln!(statics, "static {name}: [LinkedShape; {count}] = link_all(ShapesId::{id});");
        rows.push(format!("(&{name}, Family::{})", families[*family]));
    }
    let variants: Vec<_> = ["None".into()].into_iter().chain(families).collect();
    let head = format!("pub(crate) const LINKED_SHAPES: &[(&[LinkedShape], Family); {}]", rows.len());
    Code(ids("Family", &variants)).then(Code(statics)).table(&head, &rows)
}

struct Emitter<'e, 'l, 'i, 's> {
    labels: Labels<'l, 'i, 's>,
    encodings: &'e Names,
    fields: &'e mut Fields<'i, 's>,
    requirements: &'e mut Requirements,
    classes: Pool<&'i Set>,
    places: Pool<Option<&'i Place<'s>>>,
    operand_lists: Pool<Rc<Vec<Place<'s>>>>,
    modifier_places: Pool<&'i ModifierPlace<'s>>,
    modifier_lists: Pool<Rc<Vec<ModifierPlace<'s>>>>,
    frames: Pool<Option<&'i Frame>>,
    reserved: Pool<u128>,
    rules: Pool<Set>,
}

impl Emitter<'_, '_, '_, '_> {
    fn shape(&mut self, index: ShapeIndex) -> String {
        let Self { labels, fields, requirements, classes, places, modifier_places, .. } = self;
        let (shape, label) = (&labels.isa.shape_lists[index.0].shapes[index.1], || labels.shape(index));
        let frame = self.frames.add_text(&Some(&shape.frame), || (label(), line(frame(&shape.frame, fields))));
        let operands = self.operand_lists.add_text(&shape.operands, || {
            let ids = shape.operands.iter().map(|it| {
                let name = || format!("{}_of_{}", it.name, label());
                let accepts = classes.add(&&it.accepts, || (format!("accepted_by_{}", name()), flags(&it.accepts)));
                places.add(&Some(it), || (name(), place(it, &accepts, fields, requirements)))
            });
            (label(), line(quote!(Operands::new(&[#(PlaceId::#ids),*]))))
        });
        let modifiers = self.modifier_lists.add_text(&shape.modifiers, || {
            let ids = shape.modifiers.iter().map(|it| {
                let name = || format!("{}_of_{}", it.modifier, label());
                modifier_places.add(&it, || (name(), modifier_place(it, fields, requirements)))
            });
            (label(), line(quote!(ModifierList::new(&[#(#ids),*]))))
        });
        let reserved = lower::reserved_bits(shape);
        let reserved = self.reserved.add_text(&reserved, || (label(), format!("{reserved:#x}")));

        let mut rules = shape.rules.clone();
        rules.extend(lower::is_dual(labels.isa, shape).then_some("dual"));
        rules.extend(lower::has_constant(shape).then_some("constant"));
        rules.extend(shape.operands.iter().any(|place| place.name == "ssamp").then_some("sampler"));
        let rules = self.rules.add_text(&rules, || (label(), line(flags(&rules))));

        let encoding = &self.encodings.0[labels.lowered.encodings.of_shapes[index.0][index.1]].1;
        let (form, requires) = (camel_text(shape.form), requirements.name(&shape.requires));
        format!(
            "Shape {{\n    form: Form::{form}, has_suffix: {}, encoding: Encoding::{encoding}, requires: RequirementId::{requires},\n    \
             frame: FrameId::{frame}, operands: OperandsId::{operands}, modifiers: ModifiersId::{modifiers},\n    \
             reserved: ReservedId::{reserved}, rules: RulesId::{rules},\n}}",
            shape.has_suffix,
        )
    }
}

fn frame(frame: &Frame, fields: &mut Fields) -> TokenStream {
    let (size, literal, op, offset) =
        (number(frame.size), number(frame.literal), fields.name(&frame.op), hex(frame.op_offset));
    let mut tokens = quote!(Frame::new(#size, #literal, #op, #offset));
    for (method, values) in [("fixed", &frame.fixed), ("usual", &frame.usual), ("filler", &frame.filler)] {
        for (field, value) in values {
            let (method, field, value) = (ident(method), fields.name(field), hex(*value));
            tokens.extend(quote!(.#method(#field, #value)));
        }
    }
    tokens
}

fn place(
    place: &Place,
    accepts: &proc_macro2::Ident,
    fields: &mut Fields,
    requirements: &mut Requirements,
) -> TokenStream {
    let (name, value, field) = (camel(place.name), camel(place.value), fields.name(&place.field));
    let mut tokens = quote!(name: OperandName::#name, number: Number::#value, accepts: #accepts, field: #field,);
    if place.role != "use" {
        let role = camel(place.role);
        tokens.extend(quote!(role: Role::#role,));
    }
    if place.dwords != 1 {
        let dwords = number(place.dwords);
        tokens.extend(quote!(dwords: #dwords,));
    }
    tokens.extend(sizing(&place.sizing, requirements).map(|sizing| quote!(sizing: Sizing::#sizing,)));
    tokens.extend(place.wider_with.map(camel).map(|modifier| quote!(wider_with: Some(Modifier::#modifier),)));
    tokens.extend(place.alignment.map(camel).map(|alignment| quote!(alignment: Alignment::#alignment,)));
    for (key, bit) in &place.bits {
        let (key, bit) = (ident(key), fields.name(bit));
        tokens.extend(quote!(#key: #bit.bit(),));
    }
    if !place.list.is_empty() {
        let entries = place.list.iter().map(|entry| fields.name(entry));
        tokens.extend(quote!(list: &[#(#entries),*],));
    }
    tokens.extend(place.syntax.map(syntax).map(|syntax| quote!(syntax: #syntax,)));
    tokens.extend(
        place.range.map(|(min, max)| (number(min), number(max))).map(|(min, max)| quote!(min: #min, max: #max,)),
    );
    tokens.extend(place.hidden.then(|| quote!(hidden: true,)));
    tokens.extend((!place.comma).then(|| quote!(comma: false,)));
    quote!(Place { #tokens ..Place::PLAIN })
}

fn sizing(sizing: &Sizing, requirements: &mut Requirements) -> Option<TokenStream> {
    let five = |widths: &[u8]| (0..5).map(|index| number(*widths.get(index).unwrap_or(&0))).collect::<Vec<_>>();
    Some(match sizing {
        Sizing::Fixed => return None,
        Sizing::Where(requirement, dwords) => {
            let (requirement, dwords) = (requirements.id(requirement), number(*dwords));
            quote!(Where(#requirement, #dwords))
        }
        Sizing::ByModifier(modifier, widths) => {
            let (modifier, widths) = (camel(modifier), five(widths));
            quote!(ByModifier(Modifier::#modifier, [#(#widths),*]))
        }
        Sizing::ImageData => quote!(ImageData),
        Sizing::ImageAddress => quote!(ImageAddress),
        Sizing::Ray(widths) => {
            let widths = five(widths);
            quote!(Ray([#(#widths),*]))
        }
    })
}

fn modifier_place(place: &ModifierPlace, fields: &mut Fields, requirements: &mut Requirements) -> TokenStream {
    let (modifier, field, syntax) = (camel(place.modifier), fields.name(&place.field), syntax(place.syntax));
    let within = within(&place.field, &place.offered);
    let [min, max, default, length] =
        [place.range.0, place.range.1, place.default.into(), place.length.into()].map(number);
    let (always, unordered, requires) = (place.always, place.is_unordered, requirements.id(&place.requires));
    let pin = super::names::option(place.pin);
    quote!(&ModifierPlace {
        modifier: Modifier::#modifier, field: #field, within: #within, syntax: #syntax, min: #min, max: #max, default: #default,
        length: #length, always: #always, pin: #pin, unordered: #unordered, requires: #requires,
    })
}

fn syntax(name: &str) -> TokenStream {
    let name = upper(&format!("{name}_syntax"));
    quote!(&#name)
}

/// Emits the position of a modifier's bits relative to `offered`, the field that its encoding has for it.
fn within(field: &Field, offered: &Field) -> TokenStream {
    let pieces = field.runs.iter().filter_map(|run| {
        let whole = offered.runs.iter().find(|whole| (whole.at..whole.at + whole.width).contains(&run.at))?;
        let [from, at, width] = [run.from, whole.from + (run.at - whole.at), run.width].map(number);
        Some(quote!(Piece { from: #from, at: #at, width: #width }))
    });
    quote!(Field::new(&[#(#pieces),*]))
}
