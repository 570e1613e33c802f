//! Text from a spec reaches Rust only as escaped literals, comments and checked identifiers.

use proc_macro2::{TokenStream, TokenTree};

use crate::{SMALL, layers, overlaid};

/// Text that would break out of a string, a comment or an identifier if it were pasted in unescaped.
const PAYLOADS: &[&str] = &[
    r#"\"; fn injected() {} //"#,
    r#"\\\"; fn injected() {} //"#,
    " */ fn injected() {} /*",
    r"\nfn injected() {}",
    r"\rfn injected() {}",
    r"\u2028 injected",
    r"\u202e injected",
    r"\u001b[2J injected",
    "() {} fn injected",
];

fn has_injected(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_injected(group.stream()),
        TokenTree::Ident(name) => name == "injected",
        _ => false,
    })
}

/// Asserts that no payload escapes into code or error messages. Returns whether the generator accepts the spec.
fn assert_inert(generator: &amdgpu_isa_gen::Generator, about: &str) -> bool {
    let is_plain = |text: &str| !text.contains(['\r', '\u{1b}', '\u{202e}']);
    let result = generator.generate(&|_| true);
    match &result {
        Ok(output) => {
            for (name, rust) in output.files().filter(|(_, rust)| rust.contains("injected")) {
                assert!(syn::parse_file(rust).is_ok(), "{about} breaks {name}");
                assert!(is_plain(rust) && !has_injected(rust.parse().unwrap()), "{about} escapes in {name}");
            }
        }
        Err(errors) => assert!(is_plain(&errors.to_string()), "{about} reaches the terminal"),
    }
    result.is_ok()
}

#[test]
fn no_string_escapes() {
    let ends = SMALL.match_indices('"').skip(1).step_by(2).map(|(at, _)| at);
    let mut accepted = 0;
    for (index, end) in ends.enumerate() {
        let with = |payload| {
            let text = [&SMALL[..end], payload, &SMALL[end..]].concat();
            assert_inert(&layers(&[&text]), &format!("{payload} after {}", &SMALL[end - 20..end]))
        };
        // Try every payload in a string that accepts free text, and just one in any other string.
        if with(" injected") {
            accepted += PAYLOADS.iter().filter(|payload| with(payload)).count();
        } else {
            with(PAYLOADS[index % PAYLOADS.len()]);
        }
    }
    assert!(accepted > 50, "only {accepted} reached the output");
}

#[test]
fn no_name_escapes() {
    let entries = [
        "generations.\"gfx3@\" = { parent = 'gfx2' }\nchips.gfx300 = { generation = \"gfx3@\", elf = 1 }",
        "features.\"Has@\" = 'A.'",
        "chips.\"gfx3@\" = { like = 'gfx100', elf = 1 }",
        "registers.\"r@\" = { code = 107, class = 'vcc' }",
        "selectors.\"s@\" = 1",
        "floats.\"1@\" = { code = 241, f32 = 0x41980000 }",
        "operands.\"o@\" = { kind = 'scalar' }",
        "modifiers.\"m@\" = {}",
        "syntaxes.\"s@\" = { style = 'hex' }",
        "symbols.\"t@\".A = 1",
        "symbols.scope.\"A@\" = 2",
        "formats.\"f@\".size = 4",
        "formats.extra.fields.\"f@\" = '9'",
        "forms.\"f@\" = {}",
        "flags.\"F@\" = 'A.'",
        "counters.\"c@\".counted_by = false",
        "abi.\"a@\".value = 1",
        "descriptor.\"d@\" = { byte = 8, bits = '0' }",
        "inputs.\"i@\".enable = 'enable_id'",
        "hidden_arguments.\"h@\" = { offset = 4, size = 4 }",
        "encodings.\"e@\" = {}",
        "signatures.\"s@\".like = 'unary'",
        "instructions.scalar.\"s@\" = { signature = 'unary', op = 9 }",
        "families.\"f@\" = { unit = 'scalar', encodings = ['scalar'] }\ninstructions.scalar.s_add.family = \"f@\"",
        "types.\"t@\".value = 'int32'\nsignatures.unary.operands = \"dst: t@\"",
        "classes.\"c@\" = 'sgpr'\nsignatures.unary.operands = \"dst: b32 c@\"",
    ];
    for entry in entries {
        assert!(assert_inert(&overlaid(&entry.replace('@', "9")), entry), "{entry} is wrong by itself");
        for payload in PAYLOADS {
            assert_inert(&overlaid(&entry.replace('@', payload)), &format!("{payload} in {entry}"));
        }
    }
}

#[test]
fn no_file_name_escapes() {
    for name in ["a\nfn injected() {}", "a\rfn injected() {}", "a` */ injected \u{202e}"] {
        let mut generator = amdgpu_isa_gen::Generator::new();
        generator.add_files([(name, SMALL)]).unwrap();
        assert!(assert_inert(&generator, name));
    }
}
