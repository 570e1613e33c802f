//! An overlay's modifiers become methods of `Instruction`, and the parts of its syntaxes become methods of `Operand`.
//! An overlay may use any name that a release left free, so the library must never add a method to these types.

use std::collections::BTreeSet;

use amdgpu_isa_gen::Generator;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::{SMALL, assert_same, files_under, generate, layers, overlaid};

const TYPES: [&str; 2] = ["Instruction", "Operand"];
const ADVICE: &str = "an overlay may have a method of this name; make it a free function, or a method of another type";

/// The methods and traits that some Rust code adds to `TYPES`, including private, feature-gated and macro-defined ones.
#[derive(Default)]
struct Additions {
    /// Each method as `Type::name`. A macro call inside an `impl` could define any name, so it is listed as `name!`.
    methods: BTreeSet<String>,
    traits_implemented: BTreeSet<String>,
    traits_defined: BTreeSet<String>,
}

impl Additions {
    fn of<'t>(texts: impl IntoIterator<Item = &'t str>) -> Self {
        let mut additions = Self::default();
        texts.into_iter().for_each(|text| additions.scan(text.parse().unwrap()));
        additions
    }

    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Ident(word) if word == "trait" => {
                    self.traits_defined.extend(tokens.get(index + 1).map(TokenTree::to_string));
                }
                TokenTree::Ident(word) if word == "impl" && starts_item(&tokens[..index]) => {
                    self.block(&tokens[index..])
                }
                _ => {}
            }
        }
    }

    fn block(&mut self, tokens: &[TokenTree]) {
        // Collect the identifiers in the `impl` header, without the generics.
        let (mut words, mut depth) = (Vec::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(mark) => depth += i32::from(mark.as_char() == '<') - i32::from(mark.as_char() == '>'),
                TokenTree::Ident(word) if depth == 0 => words.push(word.to_string()),
                TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                    let heading = words.split(|word| word == "where").next().unwrap();
                    let Some(name) = heading.last().filter(|name| TYPES.contains(&name.as_str())) else { return };
                    return match heading.iter().position(|word| word == "for") {
                        Some(at) => self.traits_implemented.extend([heading[at - 1].clone()]),
                        None => self.methods.extend(items(body.stream()).map(|item| format!("{name}::{item}"))),
                    };
                }
                _ => {}
            }
        }
    }
}

/// Whether an `impl` after these tokens starts an item, and not a type as in `-> impl Iterator`.
fn starts_item(before: &[TokenTree]) -> bool {
    !matches!(before.last(), Some(TokenTree::Punct(mark)) if mark.as_char() != ';' && mark.as_char() != '*')
}

fn items(body: TokenStream) -> impl Iterator<Item = String> {
    let words: Vec<_> =
        body.into_iter().map(|it| if let TokenTree::Group(_) = it { "()".into() } else { it.to_string() }).collect();
    let items = words.windows(3).filter_map(|words| match [&*words[0], &*words[1], &*words[2]] {
        ["fn", name, _] => Some(name.into()),
        [name, "!", "()"] => Some(format!("{name}!")),
        _ => None,
    });
    items.collect::<Vec<_>>().into_iter()
}

fn runtime() -> Additions {
    Additions::of(files_under("../amdgpu-isa/src".as_ref()).iter().map(|(_, text)| text.as_str()))
}

/// Reads the released methods from API listing lines such as `pub const fn operand::Operand<Kind>::abs(self) -> Self`.
fn released_methods() -> BTreeSet<String> {
    let listing = files_under("../tests/released/api/library.txt".as_ref()).remove(0).1;
    let method = |line: &str| {
        let path = line.split_once("fn ")?.1.split('(').next()?.trim_start_matches("operand::");
        let name = TYPES.iter().find(|name| path.split(['<', ':']).next() == Some(name))?;
        let method = path.split_once(">::").or(path.split_once("::"))?.1.split('<').next()?;
        Some(format!("{name}::{method}"))
    };
    listing.lines().filter_map(method).collect()
}

#[test]
fn the_scan_finds_a_method_however_it_is_written() {
    let found = Additions::of(["
        impl Instruction { pub const fn public(self) -> impl Sized { fn nested() {} } }
        mod inner { #[cfg(any())] impl crate::Instruction { fn private<T>() {} more!(); } }
        macro_rules! add { () => { impl<Kind: Copy> Operand<Kind> where Kind: Eq { fn in_macro() {} } } }
        trait Extra {} impl self::Extra for Instruction { fn of_trait() {} }
        impl From<Instruction> for Parts { fn from() {} } impl Parts { fn other() {} }"]);
    let expected = ["Instruction::more!", "Instruction::private", "Instruction::public", "Operand::in_macro"];
    assert_eq!(Vec::from_iter(&found.methods), expected);
    assert_eq!([found.traits_defined, found.traits_implemented].map(Vec::from_iter), [["Extra"]; 2]);
}

#[test]
fn the_runtime_has_only_the_methods_that_were_released() {
    let (runtime, released) = (runtime(), released_methods());
    assert!(runtime.methods.contains("Instruction::encode") && runtime.methods.contains("Operand::abs"));
    assert_eq!(Vec::from_iter(runtime.methods.difference(&released)), [""; 0], "{ADVICE}");
    // The library must not add methods through its own traits either, since an overlay's method would shadow them.
    let own_traits = runtime.traits_implemented.intersection(&runtime.traits_defined);
    assert_eq!(Vec::from_iter(own_traits), [""; 0], "{ADVICE}");
}

#[test]
fn generated_code_has_no_methods_but_those_that_the_spec_names() {
    let mut generator = Generator::new();
    generator.add_folder("../spec").unwrap();
    let output = generator.generate(&|name| name == "gfx6").unwrap();
    let is_from_spec = |(name, _): &(&str, &str)| ["modifier_methods.rs", "operands.rs"].contains(name);
    let others = output.files().filter(|file| !is_from_spec(file) && file.1.contains("impl"));
    assert_eq!(Vec::from_iter(Additions::of(others.map(|(_, rust)| rust)).methods), [""; 0], "{ADVICE}");

    let small = generate(&layers(&[SMALL]));
    let methods = Additions::of(small.files().filter(is_from_spec).map(|(_, rust)| rust)).methods;
    assert_eq!(
        Vec::from_iter(methods),
        ["Instruction::clamp", "Instruction::mul", "Instruction::scope", "Operand::loads"]
    );
}

/// If a method's name were not reserved, an overlay that used it would get a rustc error in the generated code.
#[test]
fn the_runtimes_own_methods_are_reserved() {
    let is_free = |method: &String| {
        let overlay = match method.split_once("::").unwrap() {
            ("Instruction", name) => format!("modifiers.{name} = {{}}"),
            (_, name) => format!(
                "syntaxes.wait.parts = [{{ name = 'loads', bits = '3:0' }}, {{ name = '{name}', bits = '4' }}]
                counters.more.counted_by = '{name}'"
            ),
        };
        overlaid(&overlay).generate(&|_| false).is_ok()
    };
    assert!(TYPES.iter().all(|name| is_free(&format!("{name}::harmless"))));
    assert_eq!(Vec::from_iter(runtime().methods.into_iter().filter(is_free)), [""; 0], "see check/reserved.rs");
}

const MODIFIER: &str = "version = 1
    modifiers.ordered.doc = 'Keeps the order.'
    formats.extra.fields.ordered = '6'
    encodings.long.modifiers = '+ordered'";

#[test]
fn an_overlays_modifier_keeps_its_method_when_the_spec_gains_such_a_keyword() {
    let newer = SMALL.replace("\"mul:2\" = 1", "\"mul:2\" = 1, \"ordered:2\" = 2");
    let methods = |texts: &[&str]| {
        let output = generate(&layers(texts));
        let (_, rust) = output.files().find(|(name, _)| *name == "modifier_methods.rs").unwrap();
        ["fn ordered(self, by: u32)", "fn ordered(self)"].map(|method| rust.matches(method).count())
    };
    assert_eq!(methods(&[&newer]), [1, 0]);
    assert_eq!(methods(&[&newer, MODIFIER]), [0, 1]);
}

#[test]
fn an_overlays_modifier_still_loads_when_the_spec_gains_it() {
    assert_same(&generate(&layers(&[SMALL, MODIFIER, MODIFIER])), &generate(&layers(&[SMALL, MODIFIER])));
}
