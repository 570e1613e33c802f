//! Remakes `tests/vectors` from the oracle's sweep.
//!
//! Every expected value is LLVM's. The library is asked only so that the rows on which it differs
//! on purpose can be left out.

mod variety;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    fs,
};

use anyhow::{Result, ensure};

use crate::{
    diff::{compare::Comparison, explained::explanation},
    oracle::{Accepted, Answer, Sweep},
    vector_format::{self, Expected, Processor, Row},
    workspace,
};

/// One processor of each distinct instruction set, oldest first.
pub const PROCESSORS: [&str; 15] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030",
    "gfx1100", "gfx1150", "gfx1200", "gfx1250",
];
const WITH_BOTH_WAVE_SIZES: [&str; 5] = ["gfx1010", "gfx1030", "gfx1100", "gfx1150", "gfx1200"];

const CANDIDATES_PER_FORM: u32 = 16;
const SWEEP_PATIENCE: u32 = 2000;
const ROWS_PER_FORM: usize = 3;
/// One image form stands for every count of data and address registers.
const ROWS_PER_IMAGE_FORM: usize = 6;
const REFUSALS_PER_MESSAGE: usize = 8;
const REFUSALS_FROM_OTHER_CHIPS: usize = 300;
const MAX_TOTAL_BYTES: usize = 10_000_000;

/// Each row, and the processors that it holds for.
type Pool = BTreeMap<Row, Vec<Processor>>;

#[derive(clap::Args)]
pub struct Options {
    /// Remake only these processors' rows, separated by commas, and keep the rest [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PROCESSORS)]
    targets: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let is_remade = |name: &str| options.targets.is_empty() || options.targets.iter().any(|target| target == name);
    let mut pool = Pool::new();
    for mut section in vector_format::read(&workspace::path("tests/vectors"))? {
        section.processors.retain(|processor| !is_remade(&processor.name));
        if !section.processors.is_empty() {
            pool.extend(section.rows.into_iter().map(|row| (row, section.processors.clone())));
        }
    }
    for name in PROCESSORS.into_iter().filter(|name| is_remade(name)) {
        add_processor(&mut pool, &name.into())?;
        if WITH_BOTH_WAVE_SIZES.contains(&name) {
            add_processor(&mut pool, &Processor { name: name.into(), wave64: true })?;
        }
    }
    pool.values_mut().for_each(|processors| processors.sort_by_key(age_rank));
    write(&pool)
}

fn add_processor(pool: &mut Pool, processor: &Processor) -> Result<()> {
    let comparison = Comparison::new(processor)?;
    let decodes = comparison.oracle.has_disassembler()?;
    let mut sweep = comparison.oracle.sweep(CANDIDATES_PER_FORM * if decodes { 1 } else { 3 }, SWEEP_PATIENCE)?;
    drop_deliberate_differences(&mut sweep, &comparison, decodes)?;
    let mut reusable = reusable_rows(pool, &comparison, decodes)?;

    let (mut forms, mut rows) = (0, Vec::new());
    for (form, examples) in &sweep.examples {
        let mut chosen = reusable.remove(form).unwrap_or_default();
        let quota = if examples[0].is_image() { ROWS_PER_IMAGE_FORM } else { ROWS_PER_FORM };
        // Wave64 needs rows only where the wave size shows in the text.
        let holds_in_wave32 = |row: &&Row| pool[*row].iter().any(|other| other.name == processor.name);
        if processor.wave64 && chosen.iter().filter(holds_in_wave32).count() >= quota.min(examples.len()) {
            continue;
        }
        // The newest rows are the likeliest to be shared with the processors that follow.
        chosen.sort_by_key(|row| std::cmp::Reverse(pool[row].last().and_then(age_rank)));
        chosen.truncate(quota);
        variety::fill(&mut chosen, examples.iter().map(|example| row(example, decodes)).collect(), quota);
        forms += 1;
        rows.extend(chosen);
    }
    let legal = rows.len();
    rows.extend(refusals(pool, &sweep, &comparison)?);
    let (refused, left_out) = (rows.len() - legal, deliberate_differences(&rows, &comparison)?);
    println!("{processor:<16}{forms:>5} forms,{legal:>6} rows,{refused:>4} refusals; {} left out", left_out.len());

    for row in rows.into_iter().filter(|row| !left_out.contains(&row.text)) {
        pool.entry(row).or_default().push(processor.clone());
    }
    Ok(())
}

/// Drops the examples on which we differ on purpose before any are chosen, so that a form keeps the others.
fn drop_deliberate_differences(sweep: &mut Sweep, comparison: &Comparison, decodes: bool) -> Result<()> {
    let texts: Vec<&String> = sweep.examples.values().flatten().map(|example| &example.text).collect();
    let mut verdicts = comparison.texts(&texts)?.into_iter();
    for (form, examples) in &mut sweep.examples {
        examples.retain(|_| verdicts.next().and_then(|it| explanation(&it.disagreement?)).is_none());
        // Without a disassembler, most examples of some forms hold a value that LLVM truncates.
        ensure!(decodes || !examples.is_empty(), "no example of {form} is left");
    }
    sweep.examples.retain(|_, examples| !examples.is_empty());
    Ok(())
}

fn age_rank(processor: &Processor) -> Option<usize> {
    PROCESSORS.iter().position(|name| *name == processor.name)
}

fn row(example: &Accepted, llvm_decodes: bool) -> Row {
    // An early image instruction's bytes do not give its address width, and only LLVM's
    // disassembler could say which width to print. Its assembler also echoes the sign of a 16-bit
    // immediate and some modifiers of a division's scaling, which the bytes do not keep.
    let text = &example.text;
    let has_idle_modifier = text.starts_with("v_div_scale") && (text.contains('|') || text.contains("clamp"));
    let is_echo = example.is_image() || has_negative_immediate(example) || has_idle_modifier;
    let expected = if !llvm_decodes && is_echo { Expected::Assembles } else { Expected::RoundTrips };
    Row { text: example.text.clone(), expected: expected(example.bytes.clone()) }
}

fn has_negative_immediate(example: &Accepted) -> bool {
    let last = example.text.rsplit(' ').next().and_then(|word| word.parse::<i16>().ok());
    last.is_some_and(|value| value < 0 && example.bytes.len() == 4 && example.bytes.starts_with(&value.to_le_bytes()))
}

fn legal_rows(pool: &Pool) -> impl Iterator<Item = (&Row, &[u8])> {
    pool.keys().filter_map(|row| match &row.expected {
        Expected::RoundTrips(bytes) | Expected::Assembles(bytes) => Some((row, bytes.as_slice())),
        Expected::Refused => None,
    })
}

/// The rows of earlier processors that hold for this one too, by form.
fn reusable_rows(pool: &Pool, comparison: &Comparison, decodes: bool) -> Result<BTreeMap<String, Vec<Row>>> {
    let confirms = |old: &Row, answer: &Answer| answer.accepted().is_some_and(|it| row(it, decodes) == *old);
    let mut candidates: Vec<(&Row, &[u8])> = legal_rows(pool).collect();
    if decodes {
        let mut decoded = comparison.oracle.disassemble(candidates.iter().map(|(_, bytes)| bytes))?.into_iter();
        candidates.retain(|(old, _)| decoded.next().is_some_and(|answer| confirms(old, &answer)));
    }
    let assembled = comparison.oracle.assemble(candidates.iter().map(|(old, _)| &old.text))?;
    let mut by_form = BTreeMap::<String, Vec<Row>>::new();
    for ((old, bytes), answer) in candidates.into_iter().zip(&assembled) {
        if let Some(accepted) = answer.accepted().filter(|it| it.bytes == bytes && (decodes || confirms(old, answer))) {
            by_form.entry(accepted.form.clone()).or_default().push(old.clone());
        }
    }
    Ok(by_form)
}

/// Some text for each of LLVM's messages, and some that is legal only on earlier processors.
fn refusals(pool: &Pool, sweep: &Sweep, comparison: &Comparison) -> Result<Vec<Row>> {
    let elsewhere: Vec<&String> = legal_rows(pool).map(|(row, _)| &row.text).collect();
    let mut texts: BTreeSet<&String> = spread(&elsewhere, REFUSALS_FROM_OTHER_CHIPS).copied().collect();
    texts.extend(sweep.refusals.values().flat_map(|texts| spread(texts, REFUSALS_PER_MESSAGE)));
    let answers = comparison.oracle.assemble(&texts)?;
    let refused = texts.into_iter().zip(answers).filter(|(_, answer)| matches!(answer, Answer::Refused(_)));
    Ok(refused.map(|(text, _)| Row { text: text.clone(), expected: Expected::Refused }).collect())
}

/// At most `count` items, evenly spaced.
fn spread<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(count).max(1))
}

/// The texts of the rows on which we differ on purpose, in either direction.
fn deliberate_differences(rows: &[Row], comparison: &Comparison) -> Result<BTreeSet<String>> {
    let texts: Vec<&String> = rows.iter().map(|row| &row.text).collect();
    let from_text = comparison.texts(&texts)?;
    let (legal_texts, bytes): (Vec<&String>, Vec<Vec<u8>>) = texts
        .iter()
        .zip(&from_text)
        .filter_map(|(text, verdict)| Some((*text, verdict.legal.as_ref()?.bytes.clone())))
        .unzip();
    let from_bytes = comparison.assembled_bytes(&bytes)?;
    let verdicts = texts.into_iter().zip(from_text).chain(legal_texts.into_iter().zip(from_bytes));
    let explained = verdicts.filter(|(_, verdict)| verdict.disagreement.as_ref().and_then(explanation).is_some());
    Ok(explained.map(|(text, _)| text.clone()).collect())
}

/// Puts each row in the file of the first processor that it holds for.
fn write(pool: &Pool) -> Result<()> {
    let mut sections = BTreeMap::<&[Processor], Vec<&Row>>::new();
    for (row, processors) in pool {
        sections.entry(processors).or_default().push(row);
    }
    let header = "# LLVM 22's answers, written by `cargo xtask vectors`. format.rs explains the rows.\n";
    let mut files = BTreeMap::<&str, String>::new();
    for (processors, rows) in sections {
        let file = files.entry(&processors[0].name).or_insert_with(|| header.into());
        let labels: Vec<String> = processors.iter().map(Processor::to_string).collect();
        writeln!(file, "\n@ {}", labels.join(" "))?;
        rows.iter().try_for_each(|row| writeln!(file, "{row}"))?;
    }
    let total: usize = files.values().map(String::len).sum();
    ensure!(total <= MAX_TOTAL_BYTES, "the vectors would take {total} bytes, and the limit is {MAX_TOTAL_BYTES}");

    let folder = workspace::path("tests/vectors");
    workspace::files(&folder, &["tsv"])?.iter().try_for_each(fs::remove_file)?;
    for (name, contents) in &files {
        fs::write(folder.join(format!("{name}.tsv")), contents)?;
    }
    println!("{} rows in {total} bytes", pool.len());
    Ok(())
}
