//! Lists the libraries' public API and compares it with `api/` and with the released listing, so that a breaking change
//! cannot go unnoticed.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs,
};

use anyhow::{Context, Result, ensure};

use crate::workspace;

const FILES: [&str; 4] = ["builders.txt", "library.txt", "opcodes.txt", "raw.txt"];

/// The listing of `amdgpu-isa-files`, which has had no release.
const UNRELEASED_FILE: &str = "files.txt";

#[derive(clap::Args)]
pub struct Options {
    /// Rewrite the listing
    #[arg(long)]
    write: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let mut listings: BTreeMap<&str, Vec<String>> = FILES.map(|file| (file, Vec::new())).into();
    for (file, line) in items("amdgpu-isa")?.iter().filter_map(|item| entry(item)) {
        listings.entry(file).or_default().push(line);
    }
    check_released(&listings)?;
    listings.insert(UNRELEASED_FILE, items("amdgpu-isa-files")?.into_iter().filter(|it| !is_implied(it)).collect());
    let (mut lines, mut removed, mut added) = (0, 0, 0);
    for (file, listing) in &listings {
        let path = workspace::path("api").join(file);
        if options.write {
            fs::write(&path, listing.join("\n") + "\n")?;
        }
        let committed = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (old, new): (BTreeSet<&str>, BTreeSet<&str>) =
            (committed.lines().collect(), listing.iter().map(String::as_str).collect());
        removed += old.difference(&new).inspect(|line| println!("{file}: - {line}")).count();
        added += new.difference(&old).inspect(|line| println!("{file}: + {line}")).count();
        lines += listing.len();
    }
    ensure!(
        removed + added == 0,
        "the API lost {removed} lines and gained {added}; a lost line may break users. \
         If the change is meant, run `cargo xtask api --write`",
    );
    println!("{lines} lines of api/ agree with the libraries");
    Ok(())
}

/// Fails if a released item is gone, which regenerating `api/` would otherwise hide.
fn check_released(listings: &BTreeMap<&str, Vec<String>>) -> Result<()> {
    let mut lost = 0;
    for (file, listing) in listings {
        let path = workspace::path("tests/released/api").join(file);
        let released = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let present: HashSet<&str> = listing.iter().map(String::as_str).collect();
        for line in released.lines().filter(|line| !present.contains(line)) {
            println!("{file}: released, and now gone: {line}");
            lost += 1;
        }
    }
    ensure!(lost == 0, "the API lacks {lost} lines of the released listing; put them back");
    Ok(())
}

/// Returns the declaration of each public item once, except for the methods of trait implementations.
fn items(package: &str) -> Result<Vec<String>> {
    let mut rustdoc = workspace::cargo("rustdoc", package, "dev");
    rustdoc.env("RUSTDOC", workspace::path("xtask/rustdoc-json")).args(["--quiet", "--lib", "--all-features", "--"]);
    workspace::output(rustdoc.args(["-Zunstable-options", "--output-format=json", "--deny=warnings"]))?;

    let name = package.replace('-', "_");
    let json = workspace::profile_folder()?.with_file_name("doc").join(&name).with_extension("json");
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build();
    let api = api.context("cannot read rustdoc's JSON; a newer Rust may need a newer `public-api`")?;
    let items: Vec<_> = api.items().map(|item| (item, item.to_string())).collect();
    let impls = items.iter().filter(|(_, text)| text.starts_with("impl") && text.contains(" for "));
    let trait_impls: HashSet<_> = impls.map(|(item, _)| item.id()).collect();
    let kept = items.iter().filter(|(item, text)| {
        !text.starts_with("pub fn") || !item.parent_id().is_some_and(|parent| trait_impls.contains(&parent))
    });
    let mut seen = HashSet::new();
    Ok(kept.map(|(_, text)| shortened(text, &name)).filter(|text| seen.insert(text.clone())).collect())
}

/// Drops the crate's own name from paths. Also drops the modules of other crates' items, because rustdoc names their
/// private modules, which may change.
fn shortened(item: &str, name: &str) -> String {
    let paths = item.split_inclusive(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
    let short = paths.map(|path| match path.split_once("::") {
        Some((first, rest)) if first == name => rest.to_owned(),
        Some(("core" | "alloc" | "std", _)) => path.rsplit("::").next().unwrap_or(path).to_owned(),
        Some((first @ "amdgpu_isa", _)) => format!("{first}::{}", path.rsplit("::").next().unwrap_or(path)),
        _ => path.to_owned(),
    });
    short.collect()
}

/// Whether an item adds nothing to the other lines of the listing: an inherent `impl`, or an implied marker trait.
fn is_implied(item: &str) -> bool {
    const IMPLIED_TRAITS: [&str; 5] = ["Freeze", "StructuralPartialEq", "Unpin", "UnsafeUnpin", "RefUnwindSafe"];
    item.starts_with("impl") && (!item.contains(" for ") || item.split(' ').any(|word| IMPLIED_TRAITS.contains(&word)))
}

/// Returns the listing file and the line for an item of `amdgpu-isa`, or `None` if the item needs no line.
fn entry(item: &str) -> Option<(&'static str, String)> {
    let is_impl = item.starts_with("impl");
    if is_implied(item) {
        None
    } else if let Some(builder) = item.strip_prefix("pub const fn ops::") {
        let short = builder.replace("operand::Operand<impl operand::kind::Is", "").replace(" -> Instruction", "");
        Some(("builders.txt", short.replace('>', "")))
    } else if let Some(opcode) = item.strip_prefix("pub Opcode::") {
        Some(("opcodes.txt", opcode.to_owned()))
    } else if item.contains("raw::") {
        // A field's getter implies its setters, and a format's opcodes have the same names as `Opcode`'s variants.
        let is_implied =
            is_impl || item.starts_with("pub raw::") || item.contains("::with_") || item.contains("::set_");
        (!is_implied).then(|| ("raw.txt", item.replace("pub const fn raw::", "")))
    } else {
        Some(("library.txt", item.to_owned()))
    }
}
