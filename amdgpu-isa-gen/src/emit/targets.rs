//! Generations, features, chips and forms.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::{Code, line},
    names::{camel, doc, hex, ident, number, option, upper},
    table::Pool,
};
use crate::resolve::{Chip, Isa, Requirement};

pub struct Requirements(Pool<Requirement>);

impl Requirements {
    pub fn new() -> Self {
        Self(Pool::of_ids(Requirement::default(), "Requirement { with: Features::NONE, without: Features::NONE }"))
    }

    pub fn id(&mut self, requirement: &Requirement) -> TokenStream {
        let name = ident(self.name(requirement));
        quote!(RequirementId::#name)
    }

    /// Returns the name of the requirement's variant of `RequirementId`.
    pub fn name(&mut self, requirement: &Requirement) -> &str {
        self.0.add_text(requirement, || {
            let negated = requirement.without.iter().map(|name| format!("not_{name}"));
            let name: Vec<String> = requirement.with.iter().cloned().chain(negated).collect();
            let [with, without] =
                [&requirement.with, &requirement.without].map(|set| features(set.iter().map(|it| &**it)));
            (name.join("_"), line(quote!(Requirement { with: #with, without: #without })))
        })
    }
}

fn features<'n>(names: impl Iterator<Item = &'n str>) -> TokenStream {
    let (wave64, names): (Vec<_>, Vec<_>) = names.partition(|name| *name == "Wave64");
    let names = names.into_iter().map(ident);
    let wave64 = wave64.first().map(|_| quote!(.union(Features::WAVE64)));
    quote!(Features::of(&[#(Feature::#names),*]) #wave64)
}

/// A set of generations, as a constant expression.
pub fn generation_set(isa: &Isa, indices: &[usize]) -> TokenStream {
    let names: Vec<_> = indices.iter().map(|&index| upper(isa.generations[index].name)).collect();
    match names.len() {
        0 => quote!(0),
        count if count == isa.generations.len() => quote!(EVERY_GENERATION),
        _ => quote!(#(#names)|*),
    }
}

/// A cache of [`generation_set`] as text, keyed by a bit mask of generations. The long tables use it.
#[derive(Default)]
pub struct GenerationSets(HashMap<u32, String>);

impl GenerationSets {
    pub fn text(&mut self, isa: &Isa, set: u32) -> &str {
        self.0.entry(set).or_insert_with(|| {
            let indices: Vec<_> = (0..isa.generations.len()).filter(|index| set >> index & 1 != 0).collect();
            line(generation_set(isa, &indices))
        })
    }
}

pub fn emit(isa: &Isa, mut requirements: Requirements) -> Code {
    let parts = [generations(isa), feature_enum(isa), chips(isa), forms(isa, &mut requirements)];
    let requirements = requirements.0.foldable_table("RequirementId", "Requirement");
    Code::from(quote!(#(#parts)*)).then(requirements)
}

/// Emits a public enum with a constant `ALL` that lists its variants in order.
pub fn listed_enum(name: &str, about: &str, variants: &[(proc_macro2::Ident, String)]) -> TokenStream {
    let (name, about) = (ident(name), doc(about));
    let (names, docs): (Vec<_>, Vec<_>) = variants.iter().map(|(name, text)| (name, doc(text))).unzip();
    quote! {
        #about
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum #name { #(#docs #names),* }

        impl #name {
            /// All the variants. Their order may change between releases.
            pub const ALL: &[Self] = &[#(Self::#names),*];
        }
    }
}

fn generations(isa: &Isa) -> TokenStream {
    let variants: Vec<_> = isa.generations.iter().map(|it| (camel(it.name), format!("{}.", it.title))).collect();
    let listed =
        listed_enum("Generation", "A group of chips that share their encodings. Each has a Cargo feature.", &variants);
    let infos = isa.generations.iter().map(|generation| {
        let column = option(isa.enabled().position(|it| it.index == generation.index).map(number));
        let [sgprs, ttmps, first_ttmp, constant_bus] =
            [generation.sgprs, generation.ttmps, generation.first_ttmp, generation.constant_bus].map(number);
        let waves = generation.waves.iter().map(|lanes| ident(&format!("Wave{lanes}")));
        quote!(GenerationInfo {
            column: #column, sgprs: #sgprs, ttmps: #ttmps, first_ttmp: #first_ttmp,
            constant_bus: #constant_bus, waves: &[#(WaveSize::#waves),*],
        })
    });
    let bits = isa.generations.iter().map(|generation| {
        let (name, variant) = (upper(generation.name), camel(generation.name));
        quote!(pub(crate) const #name: Generations = Generation::#variant.bit();)
    });
    let (names, titles): (Vec<_>, Vec<_>) = isa.generations.iter().map(|it| (&it.name.text, it.title)).unzip();
    let (count, enabled) = (number(isa.generations.len()), number(isa.enabled().count()));
    quote! {
        #listed
        pub(crate) const GENERATIONS: &[GenerationInfo; #count] = &[#(#infos),*];
        pub(crate) static GENERATION_NAMES: [(&str, &str); #count] = [#((#names, #titles)),*];
        pub(crate) const ENABLED_GENERATIONS: usize = #enabled;
        #(#bits)*
    }
}

fn feature_enum(isa: &Isa) -> TokenStream {
    let variants: Vec<_> = isa.spec.features.iter().map(|(name, about)| (ident(name), about.text.clone())).collect();
    let listed = listed_enum("Feature", "A capability of a chip. The names are those of LLVM's predicates.", &variants);
    let (names, descriptions): (Vec<_>, Vec<_>) =
        isa.spec.features.iter().map(|(name, it)| (&name.text, &it.text)).unzip();
    quote! {
        #listed
        pub(crate) static FEATURE_NAMES: &[&str] = &[#(#names),*];
        pub(crate) static FEATURE_DESCRIPTIONS: &[&str] = &[#(#descriptions),*];
    }
}

fn chips(isa: &Isa) -> TokenStream {
    let (enabled, disabled): (Vec<&Chip>, Vec<_>) =
        isa.chips.iter().partition(|it| isa.generations[it.generation].is_enabled);
    let infos = enabled.iter().map(|chip| {
        let (name, aliases) = (&chip.name.text, chip.aliases.iter().map(|alias| &alias.text));
        let (generation, elf) = (camel(isa.generations[chip.generation].name), hex(chip.elf));
        let features = features(chip.features.iter().copied());
        quote!(ChipInfo {
            name: #name, aliases: &[#(#aliases),*], generation: Generation::#generation, elf_machine: #elf, features: #features,
        })
    });
    let names: Vec<_> = enabled.iter().map(|chip| upper(chip.name)).collect();
    let docs: Vec<_> = enabled.iter().map(|chip| about_chip(isa, chip)).collect();
    let indices = (0..enabled.len()).map(number);
    let disabled = disabled.iter().flat_map(|chip| {
        let generation = camel(isa.generations[chip.generation].name);
        let names = [chip.name].into_iter().chain(chip.aliases).map(|name| &name.text);
        names.map(move |name| quote!((#name, Generation::#generation)))
    });
    quote! {
        pub(crate) static CHIPS: &[ChipInfo] = &[#(#infos),*];
        pub(crate) const DISABLED_CHIPS: &[(&str, Generation)] = &[#(#disabled),*];

        impl Chip {
            /// Every chip whose generation is enabled by its Cargo feature.
            pub const ALL: &[Self] = &[#(Self::#names),*];
            #(#docs pub const #names: Self = Self::at(#indices);)*
        }
    }
}

fn about_chip(isa: &Isa, chip: &Chip) -> TokenStream {
    doc(&format!("`{}`, of {}.", chip.name, isa.generations[chip.generation].title))
}

/// Emits a `Target` constant for each chip.
pub fn constants(isa: &Isa) -> TokenStream {
    let enabled = isa.chips.iter().filter(|chip| isa.generations[chip.generation].is_enabled);
    let (docs, names): (Vec<_>, Vec<_>) = enabled.map(|chip| (about_chip(isa, chip), upper(chip.name))).unzip();
    quote! {
        impl Target {
            #(#docs pub const #names: Self = Self::new(Chip::#names);)*
        }
    }
}

fn forms(isa: &Isa, requirements: &mut Requirements) -> TokenStream {
    let variants: Vec<_> = isa.spec.forms.iter().map(|(name, form)| (camel(name), form.doc.text.clone())).collect();
    let listed = listed_enum("Form", "One of the ways in which an instruction can be encoded.", &variants);
    let infos = isa.spec.forms.iter().zip(&isa.forms).map(|((name, form), requires)| {
        let (name, requires) = (&name.text, requirements.id(requires));
        let suffix = form.suffix.as_deref().unwrap_or_default();
        let answers_to = form.answers_to.as_deref().unwrap_or(suffix);
        let dual = option(form.dual.as_deref());
        quote!(FormInfo { name: #name, suffix: #suffix, answers_to: #answers_to, dual: #dual, requires: #requires })
    });
    quote! {
        #listed
        pub(crate) const FORMS: &[FormInfo] = &[#(#infos),*];
    }
}
