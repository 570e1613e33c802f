//! Shapes, and the places, modifier lists and frames that they share.

use std::{collections::HashMap, rc::Rc};

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::{Code, array, line},
    fields::Fields,
    names::{camel, flags, hex, ident, number},
    table::Pool,
    targets::Requirements,
};
use crate::{
    case::camel_text,
    resolve::{Frame, Isa, ModifierPlace, Place, Set, Shape, Sizing},
};

pub struct Shapes {
    pub code: Code,
    /// The id of each of the instruction set's shape lists.
    pub lists: Vec<String>,
}

pub fn emit<'s>(isa: &Isa<'s>, fields: &mut Fields<'_, 's>, requirements: &mut Requirements) -> Shapes {
    let mut emitter = Emitter {
        fields,
        requirements,
        classes: Pool::of_constants(),
        places: Pool::of_ids(None, quote!(Place::PLAIN)),
        operand_lists: Pool::of_ids(Rc::default(), quote!(&[])),
        modifier_places: Pool::of_constants(),
        modifier_lists: Pool::of_ids(Rc::default(), quote!(ModifierList::new(&[]))),
        frames: Pool::of_ids(None, quote!(Frame::new(0, 0, Field::new(&[]), 0))),
        rules: HashMap::new(),
    };
    let mut lists = Pool::of_ids(String::new(), quote!(&[]));
    let ids = isa.shape_lists.iter().map(|list| {
        let shapes: Vec<_> = list.shapes.iter().map(|shape| emitter.shape(shape, list.signature)).collect();
        let shapes = format!("&{}", array(&shapes));
        lists.add_text(&shapes, || (list.signature.into(), shapes.clone())).into()
    });
    let ids = ids.collect();
    let parts = [
        emitter.classes.constants(quote!(Classes)),
        emitter.places.table("PlaceId", quote!(Place)),
        emitter.operand_lists.table("OperandsId", quote!(&'static [PlaceId])),
        emitter.modifier_places.constants(quote!(ModifierPlace)),
        emitter.modifier_lists.table("ModifiersId", quote!(ModifierList)),
        emitter.frames.table("FrameId", quote!(Frame)),
        lists.table("ShapesId", quote!(&'static [Shape])),
    ];
    Shapes { code: parts.into_iter().fold(Code::default(), Code::then), lists: ids }
}

struct Emitter<'e, 'i, 's> {
    fields: &'e mut Fields<'i, 's>,
    requirements: &'e mut Requirements,
    classes: Pool<Set>,
    places: Pool<Option<Place<'s>>>,
    operand_lists: Pool<Rc<Vec<Place<'s>>>>,
    modifier_places: Pool<ModifierPlace<'s>>,
    modifier_lists: Pool<Rc<Vec<ModifierPlace<'s>>>>,
    frames: Pool<Option<Frame>>,
    rules: HashMap<Set, String>,
}

impl<'s> Emitter<'_, '_, 's> {
    fn shape(&mut self, shape: &Shape<'s>, signature: &str) -> String {
        let Self {
            fields,
            requirements,
            classes,
            places,
            operand_lists,
            modifier_places,
            modifier_lists,
            frames,
            rules,
        } = self;
        let (form, name) = (shape.form, || format!("{signature}_{}", shape.form));
        let frame = frames.add(&Some(shape.frame.clone()), || (shape.way.into(), frame(&shape.frame, fields)));
        let operands = operand_lists.add(&shape.operands, || {
            let ids = shape.operands.iter().map(|it| {
                let name = || format!("{form}_{}_{}", it.name, it.value);
                places.add(&Some(it.clone()), || (name(), place(it, classes, fields, requirements)))
            });
            (name(), quote!(&[#(PlaceId::#ids),*]))
        });
        let modifiers = modifier_lists.add(&shape.modifiers, || {
            let names = shape.modifiers.iter().map(|it| {
                modifier_places
                    .add(it, || (format!("modifier_{}", it.modifier), modifier_place(it, fields, requirements)))
            });
            (name(), quote!(ModifierList::new(&[#(#names),*])))
        });
        let rules = rules.entry(shape.rules.clone()).or_insert_with(|| line(flags(&shape.rules)));
        let (form, requires) = (camel_text(form), requirements.name(&shape.requires));
        let suffix = if shape.has_suffix { "SUFFIXED" } else { "BARE" };
        format!(
            "shape(Form::{form}, {suffix}, FrameId::{frame}, OperandsId::{operands}, ModifiersId::{modifiers}, {rules}, \
             RequirementId::{requires})"
        )
    }
}

fn frame(frame: &Frame, fields: &mut Fields) -> TokenStream {
    let (size, literal, op, offset) =
        (number(frame.size), number(frame.literal), fields.name(&frame.op), hex(frame.op_offset));
    let mut tokens = quote!(Frame::new(#size, #literal, #op, #offset));
    for (method, values) in [("fixed", &frame.fixed), ("usual", &frame.usual)] {
        for (field, value) in values {
            let (method, field, value) = (ident(method), fields.name(field), hex(*value));
            tokens.extend(quote!(.#method(#field, #value)));
        }
    }
    tokens
}

fn place(place: &Place, classes: &mut Pool<Set>, fields: &mut Fields, requirements: &mut Requirements) -> TokenStream {
    let (name, value, field) = (camel(place.name), camel(place.value), fields.name(&place.field));
    let accepts = classes.add(&place.accepts, || (format!("accepts_{}", place.name), flags(&place.accepts)));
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
    tokens.extend(place.syntax.map(camel).map(|syntax| quote!(syntax: SyntaxId::#syntax,)));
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
    let (modifier, field, syntax) = (camel(place.modifier), fields.name(&place.field), camel(place.syntax));
    let [min, max, default, length] =
        [place.range.0, place.range.1, place.default.into(), place.length.into()].map(number);
    let (always, unordered, requires) = (place.always, place.is_unordered, requirements.id(&place.requires));
    let pin = super::names::option(place.pin);
    quote!(ModifierPlace {
        modifier: Modifier::#modifier, field: #field, syntax: SyntaxId::#syntax, min: #min, max: #max, default: #default,
        length: #length, always: #always, pin: #pin, unordered: #unordered, requires: #requires,
    })
}
