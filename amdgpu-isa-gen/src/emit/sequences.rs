//! The tables of the runtime's `sequence` module. Nothing else refers to them.

use std::{collections::HashMap, fmt::Write};

use super::code::{Code, filled};
use crate::{
    case::{camel_text, upper_text},
    load::Word,
    resolve::{
        Isa, Operation, Place, Register, Requirement, Set, Sizing,
        sequences::{
            Argument, Condition, Definition, Distance, Hazard, Members, Operands, Pattern, Queue, Rules, Subject,
            Template, WaitField, Waiter,
        },
    },
};

pub fn emit(isa: &Isa) -> Code {
    let mut writer =
        Writer { groups: isa.sequences.groups.iter().map(|it| upper_text(it)).collect(), ..Writer::default() };
    let tables = isa.generations.iter().zip(&isa.sequences.generations).map(|(generation, rules)| match rules {
        Some(rules) => writer.tables(isa, generation.index, rules),
        None => "Tables::NONE".into(),
    });
    let tables: Vec<_> = tables.collect();
    let constants = writer.groups.iter().enumerate().map(|(id, name)| format!("    pub const {name}: Group = {id};\n"));
    let groups = format!("pub(crate) mod group {{\n    use super::Group;\n\n{}}}\n", constants.collect::<String>());
    let code = Code(groups).table("pub(crate) static TABLES: &[Tables]", &tables);
    let code = code.then(writer.opcodes(isa)).then(Code(writer.items));
    code.then(Code(modifiers_with_facts(isa))).then(Code(named_registers(isa)))
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    format!("&[{}]", items.into_iter().map(show).collect::<Vec<_>>().join(", "))
}

/// `A | B`, or `0`.
fn union<'n>(module: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("{module}::{}", upper_text(name))).collect();
    if names.is_empty() { "0".into() } else { names.join(" | ") }
}

fn bit_set(positions: &[usize]) -> String {
    format!("{:#b}", positions.iter().fold(0u32, |set, position| set | 1 << position))
}

fn variant(of: &str, name: &str) -> String {
    format!("{of}::{}", camel_text(name))
}

/// A set of distinct values, each identified by its index.
#[derive(Default)]
struct Numbered {
    positions: HashMap<String, usize>,
    rows: Vec<String>,
}

impl Numbered {
    fn position(&mut self, row: String) -> usize {
        *self.positions.entry(row).or_insert_with_key(|row| {
            self.rows.push(row.clone());
            self.rows.len() - 1
        })
    }
}

#[derive(Default)]
struct Writer {
    groups: Vec<String>,
    /// The source of the statics that generations share. `names` maps each static's value to its name.
    items: String,
    names: HashMap<String, String>,
}

impl Writer {
    /// Returns a reference to a static with this value. The static is named after the first generation that uses it.
    fn shared(&mut self, name: &str, generation: &str, of: &str, value: String) -> String {
        let name = self.names.entry(value).or_insert_with_key(|value| {
            let name = upper_text(&format!("{of}_{name}_from_{generation}"));
            _ = writeln!(self.items, "static {name}: {of} = {value};\n");
            name
        });
        format!("&{name}")
    }

    fn tables(&mut self, isa: &Isa, generation: usize, rules: &Rules) -> String {
        let on = isa.generations[generation].name;
        let definitions = list(&rules.definitions, |it| {
            self.shared(&isa.sequences.groups[it.group], on, "Definition", self.definition(it))
        });
        let waiters = list(&rules.waiters, |it| self.shared(it.instruction, on, "Waiter", waiter(it)));
        let queues = list(&rules.queues, |it| self.shared(it.name, on, "Queue", self.queue(it)));
        let hazards = list(&rules.hazards, |it| self.shared(it.name, on, "Rule", self.hazard(it)));
        let counters = list(&rules.counters, |(name, most)| format!("/* {name} */ {most}"));
        let modifiers = list(&rules.wait_modifiers, |(name, it)| format!("({}, {it})", variant("Modifier", name)));
        let states = list(&rules.states, |(set_by, cleared_by)| {
            format!("State {{ set_by: {}, cleared_by: {} }}", self.patterns(set_by), self.members(cleared_by))
        });
        let states = self.shared("all", on, "States", states);
        let passes = list(&rules.passes, |(members, passes, requires)| {
            format!("\n    ({}, {passes}, {})", self.members(members), requirement(requires))
        });
        let passes = self.shared("all", on, "Passes", passes);
        let names = |names: &[Word]| list(names, |name| variant("OperandName", name));
        let banks = list(&rules.banks, |(members, banks)| {
            format!("\n    ({}, [{}])", self.members(members), banks.map(names).join(", "))
        });
        let banks = self.shared("all", on, "Banks", banks);
        let fields = [
            ("counters", counters),
            ("waiters", waiters),
            ("wait_modifiers", modifiers),
            ("queues", queues),
            ("definitions", definitions),
            ("states", states),
            ("passes", passes),
            ("banks", banks),
            ("rules", hazards),
            ("first_ttmp", isa.generations[generation].first_ttmp.to_string()),
        ];
        let fields = fields.map(|(name, value)| format!("    {name}: {},\n", value.replace(", &", ",\n        &")));
        format!("// {on}\nTables {{\n{}}}", fields.concat())
    }

    fn members(&self, members: &Members) -> String {
        if members.any.is_empty() {
            return "Members::NONE".into();
        }
        let groups = |groups: &[usize]| list(groups, |&group| self.groups[group].clone());
        format!(
            "Members {{ any: {}, all: {}, none: {} }}",
            groups(&members.any),
            groups(&members.all),
            groups(&members.none)
        )
    }

    fn patterns(&self, patterns: &[Pattern]) -> String {
        list(patterns, |pattern| {
            let operands = match &pattern.operands {
                Operands::All => "All".into(),
                Operands::Explicit => "Explicit".into(),
                Operands::SecondHalf => "SecondHalf".into(),
                Operands::Named(names) => format!("Named({})", list(names, |name| variant("OperandName", name))),
            };
            let [reads, writes] = [&pattern.reads, &pattern.writes].map(|files| union("file", files.iter().copied()));
            let members = self.members(&pattern.members);
            format!(
                "Pattern {{ members: {members}, reads: {reads}, writes: {writes}, operands: Operands::{operands} }}"
            )
        })
    }

    fn definition(&self, definition: &Definition) -> String {
        let (group, members) = (&self.groups[definition.group], self.members(&definition.members));
        let conditions = list(&definition.conditions, condition);
        format!("Definition {{\n    group: {group},\n    members: {members},\n    conditions: {conditions},\n}}")
    }

    fn queue(&self, queue: &Queue) -> String {
        let fields = [
            ("counter", queue.counter.to_string()),
            ("members", self.members(&queue.members)),
            ("is_ordered", queue.is_ordered.to_string()),
            ("stalls_when_full", queue.stalls_when_full.to_string()),
            ("with", bit_set(queue.with.as_slice())),
            ("implied_by", format!("{:?}", queue.implied_by)),
            ("unless", bit_set(queue.unless.as_slice())),
            ("drained_by", self.members(&queue.drained_by)),
        ];
        format!("Queue {{\n{}}}", fields.map(|(name, value)| format!("    {name}: {value},\n")).concat())
    }

    fn hazard(&self, hazard: &Hazard) -> String {
        let option = |value: Option<String>| value.map_or("None".into(), |value| format!("Some({value})"));
        let distance = match &hazard.distance {
            None => "Distance::Unbounded".into(),
            Some(Distance::Fixed(distance)) => format!("Distance::Fixed({distance})"),
            Some(Distance::ByPasses(table)) => format!("Distance::ByPasses(&{table:?})"),
        };
        let fields = [
            ("name", format!("{:?}", hazard.name.text)),
            ("doc", format!("{:?}", hazard.doc)),
            ("advice", format!("{:?}", hazard.advice)),
            ("kind", option((hazard.kind != "other").then(|| variant("Kind", hazard.kind)))),
            ("is_warning", hazard.is_warning.to_string()),
            ("warns_beyond", hazard.warns_beyond.to_string()),
            ("requires", requirement(&hazard.requires)),
            ("chips", list(hazard.chips, |chip| format!("{:?}", chip.text))),
            ("assuming", option(hazard.assuming.as_ref().map(condition))),
            ("during", format!("{:?}", hazard.during)),
            ("first", self.patterns(&hazard.first)),
            ("is_alone", hazard.is_alone.to_string()),
            ("via", self.patterns(&hazard.via)),
            ("second", self.patterns(&hazard.second)),
            ("second_within", if hazard.second.is_empty() { 0 } else { hazard.second_within }.to_string()),
            ("then", self.patterns(&hazard.then)),
            ("overlap", variant("Overlap", hazard.overlap)),
            ("opcodes", variant("Opcodes", hazard.opcode)),
            ("last_vgpr", hazard.last_vgpr.to_string()),
            ("distance", distance),
            ("counts", self.patterns(&hazard.of)),
            ("until", self.patterns(&hazard.until)),
            ("overwritten_by", self.members(&hazard.overwritten_by)),
            ("queues", bit_set(&hazard.queues)),
            ("in_order_with", self.members(&hazard.in_order_with)),
            ("waits_by_itself", self.members(&hazard.waits_by_itself)),
            ("wait", format!("&{:?}", hazard.wait)),
            ("is_in_order", hazard.is_in_order.to_string()),
            ("remedy", list(&hazard.remedy, template)),
            ("swap_with", option(hazard.swap_with.map(|name| variant("Opcode", name)))),
            ("place", variant("Place", hazard.place)),
        ];
        const DEFAULTS: &[&str] = &[
            "None",
            "false",
            "0",
            "0b0",
            "&[]",
            "Members::NONE",
            "Requirement::NONE",
            "Distance::Unbounded",
            "Overlap::Any",
            "Opcodes::Any",
            "Place::Before",
        ];
        let given = fields.iter().filter(|(_, value)| !DEFAULTS.contains(&&**value));
        let given: String = given.map(|(name, value)| format!("    {name}: {value},\n")).collect();
        format!("Rule {{\n{given}    ..Rule::NONE\n}}")
    }

    /// Emits each opcode's *history*: its profile on each generation. There are few distinct profiles and histories, so
    /// an opcode needs only a two-byte index.
    fn opcodes(&self, isa: &Isa) -> Code {
        let [mut memberships, mut profiles, mut histories]: [Numbered; 3] = Default::default();
        let mut known = HashMap::new();
        profiles.position(format!("Profile {{ membership: {}, ..Profile::NONE }}", memberships.position("&[]".into())));
        let rows = isa.operations.iter().enumerate().map(|(index, operation)| {
            let history = isa.sequences.generations.iter().enumerate().map(|(generation, rules)| {
                let (Some(rules), Some(variant)) = (rules, &operation.variants[generation]) else { return 0 };
                let groups = &rules.memberships[index];
                let traits = &variant.traits;
                *known.entry((groups, variant.shapes, &traits.uses, &traits.defs, &traits.effects)).or_insert_with(
                    || {
                        let membership = memberships.position(list(groups, |&group| self.groups[group].clone()));
                        profiles.position(profile(isa, operation, generation, membership))
                    },
                )
            });
            histories.position(format!("{:?}", history.collect::<Vec<_>>())).to_string()
        });
        let rows = filled(&rows.collect::<Vec<_>>(), 1);
        Code::default()
            .table("/// Each opcode's index in `HISTORIES`.\npub(crate) static OPCODES: &[u16]", &rows)
            .table(
                &format!(
                    "/// For each generation, an index into `PROFILES`.\npub(crate) static HISTORIES: &[[u16; {}]]",
                    isa.generations.len()
                ),
                &histories.rows,
            )
            .table("pub(crate) static PROFILES: &[Profile]", &profiles.rows)
            .table("pub(crate) static MEMBERSHIPS: &[&[Group]]", &memberships.rows)
    }
}

fn profile(isa: &Isa, operation: &Operation, generation: usize, membership: usize) -> String {
    let variant = operation.variants[generation].as_ref().expect("the generation has it");
    let places = isa.shape_lists[variant.shapes].shapes.first().map_or(&[][..], |shape| &shape.operands);
    let having = |roles: &[&str]| {
        let positions: Vec<_> = (0..places.len()).filter(|&index| roles.contains(&places[index].role)).collect();
        bit_set(&positions)
    };
    let (read, written) = (having(&["use", "tied", "returns"]), having(&["def", "tied"]));
    let implicit = |set: &Set| union("file", set.iter().copied().filter(|it| *it != "mode"));
    let (uses, defs) = (implicit(&variant.traits.uses), implicit(&variant.traits.defs));
    let is_irregular = |place: &Place| {
        let is_image = matches!(place.sizing, Sizing::ImageData | Sizing::ImageAddress | Sizing::Ray(_));
        is_image || place.role == "returns" || place.accepts.contains("list")
    };
    let needs_facts = !variant.traits.effects.is_empty() || places.iter().any(is_irregular);
    format!(
        "Profile {{ membership: {membership}, read: {read}, written: {written}, uses: {uses}, defs: {defs}, needs_facts: {needs_facts} }}"
    )
}

fn requirement(requirement: &Requirement) -> String {
    if requirement.with.is_empty() && requirement.without.is_empty() {
        return "Requirement::NONE".into();
    }
    let sets = [&requirement.with, &requirement.without];
    let [with, without] = sets.map(|set| list(set.iter().filter(|it| *it != "Wave64"), |it| format!("Feature::{it}")));
    let wave64 = sets.iter().position(|set| set.contains("Wave64")).map(|position| position == 0);
    format!("Requirement {{ with: {with}, without: {without}, wave64: {wave64:?} }}")
}

fn condition(condition: &Condition) -> String {
    let subject = match &condition.subject {
        Subject::Plain(name) => name.clone(),
        Subject::Named(subject, "Feature", name) => format!("{subject}(Feature::{name})"),
        Subject::Named(subject, of, name) => format!("{subject}({})", variant(of, name)),
        Subject::Forms(forms) => format!("Form({})", list(forms, |form| variant("Form", form))),
        Subject::Waits(counter) => format!("Waits({counter})"),
        Subject::WritesSgpr(number) => format!("WritesSgpr({number})"),
    };
    let Condition { mask, values, is_negated, .. } = condition;
    format!(
        "Condition {{ subject: Subject::{subject}, mask: {mask:#x}, values: &{values:?}, is_negated: {is_negated} }}"
    )
}

fn waiter(waiter: &Waiter) -> String {
    let fields = list(&waiter.fields, |WaitField { counter, pieces, requires }| {
        format!("\n    WaitField {{ counter: {counter}, pieces: &{pieces:?}, requires: {} }}", requirement(requires))
    });
    let register = waiter.register.map_or("None".into(), |name| format!("Some({})", variant("NamedRegister", name)));
    let (opcode, may_leave_out) = (variant("Opcode", waiter.instruction), waiter.may_leave_out);
    format!("Waiter {{ opcode: {opcode}, register: {register}, may_leave_out: {may_leave_out}, fields: {fields} }}")
}

fn template(template: &Template) -> String {
    let operands = list(&template.operands, |argument| match argument {
        Argument::Number(number) => format!("Argument::Number({number})"),
        Argument::Named(name) => format!("Argument::Named({})", variant("NamedRegister", name)),
        Argument::Registers(file, first, count) => {
            format!("Argument::Registers(RegisterFile::{file}, {first}, {count})")
        }
        Argument::Copied(name) => format!("Argument::Copied({})", variant("OperandName", name)),
    });
    let modifiers = list(&template.modifiers, |(name, value)| format!("({}, {value})", variant("Modifier", name)));
    let opcode = variant("Opcode", &template.instruction);
    format!("Template {{ opcode: {opcode}, operands: {operands}, modifiers: {modifiers} }}")
}

fn modifiers_with_facts(isa: &Isa) -> String {
    let is_base = |name: &Word| isa.spec.modifiers[name].like.is_none();
    let modifiers = isa.additions.modifiers.iter().filter(|(name, _)| is_base(name));
    let modifiers = list(modifiers, |(name, _)| variant("Modifier", name));
    format!(
        "/// These change what an instruction reads or writes.\npub(crate) const MODIFIERS_WITH_FACTS: &[Modifier] = {modifiers};\n"
    )
}

/// Emits a function that maps a named register to its scalar registers. A value that the hardware supplies maps to the
/// registers that it is derived from.
fn named_registers(isa: &Isa) -> String {
    let arm = |register: &Register| {
        let name = variant("NamedRegister", register.name);
        let is_stored = ["sgpr", "vcc", "exec", "exec_hi", "m0"].contains(&register.class);
        if !is_stored {
            let files =
                register.entry.uses.iter().map(|it| &**it).filter(|it| ["exec", "vcc", "scc", "m0"].contains(it));
            return format!("        {name} => Named::Derived({}),\n", union("file", files));
        }
        let file = union("file", [register.class.trim_end_matches("_hi")]);
        let codes = list(&register.codes, |code| format!("{code:?}"));
        format!("        {name} => Named::Stored {{ file: {file}, count: {}, selectors: {codes} }},\n", register.dwords)
    };
    let arms: String = isa.registers.iter().map(arm).collect();
    format!("pub(crate) const fn named(register: NamedRegister) -> Named {{\n    match register {{\n{arms}    }}\n}}\n")
}
