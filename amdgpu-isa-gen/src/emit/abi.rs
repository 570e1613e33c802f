//! Emits the HSA ABI: a function for each of its values, and the tables that describe how a kernel is launched.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::{
    names::{camel, ident, number, option},
    targets::{Requirements, listed_enum},
};
use crate::{load::PerGen, order::sort_by_key, resolve::Isa};

pub fn values(isa: &Isa, requirements: &mut Requirements) -> TokenStream {
    let functions = isa.spec.abi.iter().zip(&isa.abi.requirements).map(|((name, entry), conditions)| {
        let mut all = TokenStream::new();
        for (value, condition) in entry.with.values().zip(conditions) {
            let condition = requirements.id(condition);
            all.extend(arms(isa, value, &quote!(if target.meets(#condition)), |&value| number(value)));
        }
        all.extend(arms(isa, &entry.value, &quote!(), |&value| number(value)));
        all.extend(arms(isa, &entry.instruction, &quote!(), |name| {
            let opcode = camel(name);
            quote!(Some(Opcode::#opcode))
        }));
        let (result, otherwise) = if entry.instruction.is_given() {
            (quote!(Option<Opcode>), quote!(None))
        } else {
            (quote!(u32), quote!(0))
        };
        let name = ident(name);
        quote! {
            pub const fn #name(target: Target) -> #result {
                match target.generation() { #all _ => #otherwise }
            }
        }
    });
    functions.collect()
}

/// A `match` arm for each distinct value, naming the generations that have it.
fn arms<T: PartialEq, Tokens: ToTokens>(
    isa: &Isa,
    values: &PerGen<T>,
    guard: &TokenStream,
    tokens: impl Fn(&T) -> Tokens,
) -> TokenStream {
    let by_generation: Vec<_> = isa.generations.iter().map(|it| values.at(&it.lineage)).collect();
    let firsts = by_generation.iter().enumerate().filter(|&(index, value)| !by_generation[..index].contains(value));
    let arms = firsts.filter_map(|(_, &value)| {
        let names = isa.generations.iter().filter(|it| by_generation[it.index] == value).map(|it| camel(it.name));
        let value = tokens(value?);
        Some(quote!(#(Generation::#names)|* #guard => #value,))
    });
    arms.collect()
}

/// Emits an enum of the kernel descriptor's fields, with the position and the `.amdhsa_` directive of each.
pub fn descriptor_fields(isa: &Isa) -> TokenStream {
    let variants: Vec<_> = isa.spec.descriptor.keys().map(|name| (camel(name), format!("`{name}`."))).collect();
    let listed =
        listed_enum("DescriptorField", "A field of a [`KernelDescriptor`](super::KernelDescriptor).", &variants);
    let infos = isa.spec.descriptor.iter().zip(&isa.abi.fields).map(|((name, field), places)| {
        let enabled = isa.abi.inputs.iter().filter(|input| input.entry.user && input.entry.enable.text == name.text);
        let user_sgprs = number(enabled.map(|input| u32::from(input.entry.dwords.unwrap_or(1))).sum::<u32>());
        let places = isa.generations.iter().zip(places).map(|(generation, bits)| {
            let directive = option(field.directive.at(&generation.lineage).map(|key| format!(".amdhsa_{key}")));
            let bits = bits.map(|(low, width)| [low, width].map(number));
            option(bits.map(|[low, width]| quote!(FieldPlace { low: #low, width: #width, directive: #directive })))
        });
        let (name, byte) = (&name.text, number(field.byte));
        let [default, directive_default] =
            [field.default, field.directive_default.unwrap_or(field.default)].map(number);
        quote!(FieldInfo {
            name: #name, byte: #byte, default: #default, directive_default: #directive_default,
            user_sgprs: #user_sgprs, places: &[#(#places),*]
        })
    });
    quote! {
        #listed
        pub(super) const FIELDS: &[FieldInfo] = &[#(#infos),*];
    }
}

pub fn launch(isa: &Isa) -> TokenStream {
    [inputs(isa), hidden_arguments(isa)].into_iter().collect()
}

fn bits(bits: Option<(u8, u8)>) -> TokenStream {
    option(bits.map(|(low, width)| [low, width].map(number)).map(|[low, width]| quote!(Bits::new(#low, #width))))
}

fn inputs(isa: &Isa) -> TokenStream {
    let variants: Vec<_> = isa.abi.inputs.iter().map(|it| (camel(it.name), it.entry.doc.text.clone())).collect();
    let listed = listed_enum("Input", "A value that a wave can receive in its registers when it starts.", &variants);
    let infos = isa.abi.inputs.iter().map(|input| {
        let homes = input.homes.iter().map(|home| {
            option(home.as_ref().map(|home| {
                let register = home.register.map(|(file, first)| (camel(file), number(first)));
                let register =
                    option(register.map(|(file, first)| quote!(Register::new(RegisterFile::#file, #first, 1))));
                let bits = bits(home.bits);
                quote!(Home { register: #register, bits: #bits })
            }))
        });
        let (is_user, enable) = (input.entry.user, camel(&input.entry.enable));
        let [dwords, level] = [input.entry.dwords, input.entry.level].map(|value| number(value.unwrap_or(1)));
        quote!(InputInfo { dwords: #dwords, is_user: #is_user, enable: DescriptorField::#enable, level: #level, homes: &[#(#homes),*] })
    });
    quote! {
        #listed
        pub(super) const INPUTS: &[InputInfo] = &[#(#infos),*];
    }
}

fn hidden_arguments(isa: &Isa) -> TokenStream {
    let mut arguments: Vec<_> = isa.spec.hidden_arguments.iter().collect();
    sort_by_key(&mut arguments, |(_, argument)| argument.offset);
    let variants: Vec<_> = arguments.iter().map(|(name, it)| (camel(name), it.doc.text.clone())).collect();
    let listed =
        listed_enum("HiddenArgument", "A value that the runtime can pass after a kernel's own arguments.", &variants);
    let infos = arguments.iter().map(|(name, argument)| {
        let (kind, offset, size) = (format!("hidden_{name}"), number(argument.offset), number(argument.size));
        quote!(HiddenInfo { value_kind: #kind, offset: #offset, size: #size })
    });
    quote! {
        #listed
        pub(super) const HIDDEN_ARGUMENTS: &[HiddenInfo] = &[#(#infos),*];
    }
}
