//! The entries of each section, as they are written. `docs/spec-reference.md` explains the keys.

use std::fmt;

use serde_core::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};

use super::{
    Constant, PerGen, Table, Word, Words,
    value::{KeyAmong, read_value},
};

/// Defines the entry structs and their deserializers. Every key is optional here, because `resolve` can better explain
/// why a missing one is needed.
///
/// Serde's derive macro would also accept an array as an entry, and every user of the library would have to compile it.
macro_rules! entries {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Default)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Keys;

                impl<'de> Visitor<'de> for Keys {
                    type Value = $name;

                    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                        f.write_str("a table")
                    }

                    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<$name, A::Error> {
                        let mut entry = $name::default();
                        while let Some(field) = table.next_key_seed(KeyAmong(&[$(stringify!($field)),*]))? {
                            match field {
                                $(stringify!($field) => read_value(&mut table, &mut entry.$field),)*
                                _ => unreachable!("`KeyAmong` gives one of the fields"),
                            }?;
                        }
                        Ok(entry)
                    }
                }

                deserializer.deserialize_map(Keys)
            }
        }
    )*};
}

pub mod idioms;
pub mod sequences;

entries! {
    Generation {
        title: Word,
        parent: Option<Word>,
        sgprs: Option<u8>,
        ttmps: Option<u8>,
        first_ttmp: Option<u8>,
        constant_bus: Option<u8>,
        waves: Option<Vec<u8>>,
    }
    Chip {
        like: Option<Word>,
        generation: Option<Word>,
        elf: Option<u16>,
        aliases: Words,
        features: Words,
        without: Words,
        yields: bool,
    }
    Register {
        code: PerGen<u8>,
        dwords: Option<u8>,
        class: Word,
        common: bool,
        aliases: Words,
        requires: Words,
        doc: Word,
        uses: Words,
        flags: Words,
    }
    Float {
        code: u8,
        f16: u16,
        bf16: u16,
        f32: u32,
        short: Option<Word>,
        requires: Words,
    }
    Operand {
        role: Option<Word>,
        kind: Option<Word>,
        doc: Word,
    }
    Type {
        value: Word,
        dwords: Option<u8>,
        with: Table<u8>,
        sized_by: Option<Word>,
        widths: Vec<u8>,
        half: PerGen<()>,
        modifiers: PerGen<Words>,
        classes: Words,
        syntax: Option<Word>,
        range: PerGen<Word>,
        signed: bool,
    }
    Modifier {
        like: Option<Word>,
        bits: Option<u8>,
        signed: bool,
        syntax: Option<Word>,
        default: Option<u32>,
        required: bool,
        always: Option<bool>,
        range: PerGen<Word>,
        group: Option<Word>,
        available: PerGen<()>,
        requires: PerGen<Words>,
        doc: Word,
        uses: Words,
        flags: Words,
        counters: Words,
        effects: Words,
    }
    Syntax {
        style: Word,
        symbols: Option<Word>,
        parts: Vec<Part>,
        rust: Option<Word>,
        doc: Word,
    }
    Part {
        name: Word,
        bits: PerGen<Word>,
        symbols: Option<Word>,
        rust: Option<Word>,
        first: u8,
        default: Option<u8>,
        requires: Words,
    }
    Symbol {
        value: PerGen<u16>,
        name: PerGen<Word>,
        aliases: PerGen<Words>,
        // `renames` removes these two keys. They are listed so that they can be suggested for a misspelt key.
        before: (),
        since: (),
        requires: PerGen<Words>,
        count: PerGen<u8>,
        rust: Option<Word>,
        of: Option<Words>,
        stream: bool,
        coordinates: Option<u8>,
        gradients: u8,
        msaa: bool,
        split: Option<Words>,
        scopes: Option<Words>,
        argument: Option<Word>,
        lanes: Option<u8>,
        wide: bool,
        mode: Option<Word>,
        fields: Option<Word>,
    }
    Format {
        size: PerGen<u8>,
        r#match: PerGen<u16>,
        key: PerGen<Words>,
        ignored: PerGen<Words>,
        fields: Table<PerGen<Words>>,
    }
    Form {
        suffix: Option<Word>,
        answers_to: Option<Word>,
        dual: Option<Word>,
        requires: Words,
        flags: Words,
        doc: Word,
    }
    Counter {
        counted_by: PerGen<Word>,
        doc: Word,
    }
    Wait {
        counters: Table<PerGen<Word>>,
        syntax: Option<Word>,
        register: Option<Word>,
    }
    AbiValue {
        value: PerGen<u32>,
        with: Table<PerGen<u32>>,
        instruction: PerGen<Word>,
    }
    DescriptorField {
        byte: u8,
        bits: PerGen<Word>,
        default: u32,
        directive: PerGen<Word>,
        directive_default: Option<u32>,
    }
    Input {
        order: u8,
        dwords: Option<u8>,
        user: bool,
        enable: Word,
        level: Option<u8>,
        available: PerGen<()>,
        register: PerGen<Word>,
        bits: PerGen<Word>,
        doc: Word,
    }
    HiddenArgument {
        offset: u8,
        size: u8,
        doc: Word,
    }
    Family {
        unit: Word,
        uses: PerGen<Words>,
        encodings: Vec<Word>,
        counters: PerGen<Words>,
        effects: PerGen<Words>,
    }
    Encoding {
        available: PerGen<()>,
        requires: PerGen<Words>,
        form: Option<Word>,
        suffix: Option<Word>,
        format: PerGen<Word>,
        op: Option<Word>,
        op_offset: PerGen<u16>,
        literal: PerGen<u8>,
        rules: PerGen<Words>,
        with: PerGen<Words>,
        without: PerGen<Words>,
        needs: PerGen<Words>,
        forbids: PerGen<Words>,
        always: PerGen<Words>,
        ignored: PerGen<Words>,
        fixed: Table<PerGen<Constant>>,
        usual: Table<PerGen<Constant>>,
        filler: Table<PerGen<Constant>>,
        modifiers: PerGen<Words>,
        operands: Table<Place>,
    }
    Place {
        field: PerGen<Word>,
        accepts: PerGen<Words>,
        only: PerGen<Word>,
        hidden: PerGen<()>,
        comma: Option<bool>,
        scale: PerGen<u8>,
        dwords: PerGen<u8>,
        list: PerGen<Words>,
        neg: PerGen<Word>,
        abs: PerGen<Word>,
        sext: PerGen<Word>,
        half: PerGen<Word>,
        acc: PerGen<Word>,
        scalar: PerGen<Word>,
    }
    Signature {
        like: Option<Word>,
        operands: PerGen<Word>,
        modifiers: PerGen<Words>,
        needs: PerGen<Words>,
        forbids: PerGen<Words>,
        without: PerGen<Words>,
        rules: PerGen<Words>,
        requires: PerGen<Words>,
        uses: PerGen<Words>,
        defs: PerGen<Words>,
        flags: PerGen<Words>,
        r#in: Table<InForm>,
        counters: PerGen<Words>,
        effects: PerGen<Words>,
    }
    Rule {
        result_banks: Option<u8>,
        source_banks: Option<Vec<u8>>,
        dmasks: Option<Vec<u8>>,
        requires: Option<Words>,
        matrix_formats: Option<Vec<u8>>,
    }
    InForm {
        operands: PerGen<Word>,
        modifiers: PerGen<Words>,
        rules: PerGen<Words>,
        requires: PerGen<Words>,
    }
    Instruction {
        signature: PerGen<Word>,
        op: PerGen<u16>,
        family: PerGen<Word>,
        name: PerGen<Word>,
        aliases: PerGen<Words>,
        // `renames` removes these two keys. They are listed so that they can be suggested for a misspelt key.
        before: (),
        since: (),
        shares: Words,
        requires: PerGen<Words>,
        without: PerGen<Words>,
        bare: PerGen<Words>,
        also: Table<PerGen<u16>>,
        flags: PerGen<Words>,
        uses: PerGen<Words>,
        defs: PerGen<Words>,
        commutes: PerGen<Word>,
        rules: PerGen<Words>,
        counters: PerGen<Words>,
        effects: PerGen<Words>,
        manual_only: PerGen<Words>,
    }
    Meaning {
        instructions: Words,
        is: PerGen<Word>,
        with: Table<PerGen<Word>>,
        modifier: Option<Word>,
        immediate: bool,
        least: Option<u32>,
        hwreg: Option<Word>,
        bits: Option<Word>,
        inline_float: bool,
        except_form: Option<Word>,
    }
    Equivalents {
        instructions: Words,
        settles: Words,
        ways: Vec<Phrasing>,
    }
    Phrasing {
        instruction: Option<Word>,
        available: PerGen<()>,
        modifiers: Table<u32>,
        immediate: Option<u32>,
        swapped: Words,
        nothing: bool,
    }
}
