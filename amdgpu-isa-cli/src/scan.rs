//! What `disasm` and `census` share: reading files in batches, filtering, threads and progress.

use std::collections::BTreeSet;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};

use amdgpu_isa::{Target, WaveSize};
use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use wildmatch::WildMatch;

use crate::arguments::Selection;
use crate::code_object::{Elf, Part, Section, TargetId};
use crate::container::{self, Item, Kind};
use crate::{files, report};

/// Code objects are gathered until they hold this much, and then shared out among the threads.
const BATCH_BYTES: usize = 32 << 20;

/// The selected code of one code object.
pub struct Code<'a> {
    pub place: &'a str,
    pub id: TargetId,
    pub sections: Vec<Section<'a>>,
}

/// Calls `process` on batches of the selected code of `paths`, in file order.
pub fn run(
    paths: &[PathBuf],
    selection: &Selection,
    allow_progress_bar: bool,
    process: &mut dyn FnMut(&[Code]) -> Result<()>,
) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(selection.threads.map_or(0, |count| count.get().into()))
        .use_current_thread()
        .build_global()?;
    let patterns = selection.kernel.iter();
    let mut scan = Scan {
        selection,
        patterns: patterns.map(|name| (WildMatch::new(name), false)).collect(),
        process,
        bar: ProgressBar::hidden(),
        batch: Vec::new(),
        batch_bytes: 0,
        other_targets: BTreeSet::new(),
        skipped: BTreeSet::new(),
        found_target: false,
    };
    let outcome =
        paths.iter().try_for_each(|path| scan.read_file(path, allow_progress_bar)).and_then(|()| scan.process_batch());
    scan.bar.finish_and_clear();
    outcome?;
    scan.finish(paths)
}

struct Scan<'a> {
    selection: &'a Selection,
    /// Each `--kernel`, and whether it has matched.
    patterns: Vec<(WildMatch, bool)>,
    process: &'a mut dyn FnMut(&[Code]) -> Result<()>,
    bar: ProgressBar,
    batch: Vec<Item>,
    batch_bytes: usize,
    /// The targets that `--target` left out.
    other_targets: BTreeSet<String>,
    /// The kinds of code that we cannot read.
    skipped: BTreeSet<String>,
    found_target: bool,
}

impl Scan<'_> {
    fn read_file(&mut self, path: &Path, allow_progress_bar: bool) -> Result<()> {
        let name = files::name(path);
        let mut input = files::open(path).with_context(|| name.clone())?;
        let size = input.seek(SeekFrom::End(0)).with_context(|| name.clone())?;
        self.bar.finish_and_clear();
        self.bar = ProgressBar::hidden();
        if self.selection.raw {
            return self.add(container::read_raw(&mut input, &name)?, None);
        }
        container::read(&mut input, &name, &mut |item| self.add(item, allow_progress_bar.then_some(size)))
    }

    /// Adds to the batch. A run that fills one is long enough for a bar, up to `file_size`.
    fn add(&mut self, item: Item, file_size: Option<u64>) -> Result<()> {
        let progress = item.progress;
        self.batch_bytes += item.bytes.len() + item.place.len();
        self.batch.push(item);
        if self.batch_bytes < BATCH_BYTES {
            return Ok(());
        }
        if let (Some(size), None) = (file_size, self.bar.length()) {
            let template = "{wide_bar} {bytes}/{total_bytes}, {eta} left";
            self.bar = ProgressBar::new(size).with_style(ProgressStyle::with_template(template)?);
        }
        self.bar.set_position(progress);
        self.process_batch()
    }

    fn process_batch(&mut self) -> Result<()> {
        let items = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let mut codes = Vec::new();
        for item in &items {
            let code = self.open(item).with_context(|| item.place.clone())?;
            self.found_target |= code.is_some();
            codes.extend(code.and_then(|code| self.keep_selected_functions(code)));
        }
        (self.process)(&codes)
    }

    /// The code of an item, unless it is for another target or cannot be decoded.
    fn open<'i>(&mut self, item: &'i Item) -> Result<Option<Code<'i>>> {
        let (id, sections) = match item.kind {
            Kind::Foreign => {
                let entry = item.place.rsplit(": ").next().unwrap_or_default();
                let reason = format!("{entry}, which is not AMD GPU machine code");
                self.skipped.insert(reason);
                return Ok(None);
            }
            Kind::Raw => {
                let target = self.selection.assumed_target().context(
                    "not an ELF file, an archive or an offload bundle; \
                     for raw code, name the processor with --target",
                )?;
                (target.into(), vec![Section::raw(&item.bytes, target)?])
            }
            Kind::CodeObject => {
                let elf = Elf::parse(&item.bytes)?;
                let Some(id) = self.selected_id(&elf)? else {
                    return Ok(None);
                };
                let mut target = Target::new(id.chip);
                if self.selection.wave64 {
                    target = target.with_wave_size(WaveSize::Wave64).unwrap_or(target);
                }
                (id, elf.sections(target)?)
            }
        };
        Ok(Some(Code { place: &item.place, id, sections }))
    }

    fn selected_id(&mut self, elf: &Elf) -> Result<Option<TargetId>> {
        match (elf.target_id(), self.selection.target) {
            (Some(id), Some(wanted)) if !id.runs_on(wanted) => {
                self.other_targets.insert(id.to_string());
                Ok(None)
            }
            (Some(id), _) => Ok(Some(id)),
            (None, wanted) if elf.machine() == 0 => wanted
                .map(|target| Some(target.into()))
                .context("its e_flags name no processor; give one with --target"),
            (None, wanted) => {
                let processor = format!("an unknown processor ({:#x} in e_flags)", elf.machine());
                match wanted {
                    Some(_) => self.other_targets.insert(processor),
                    None => self.skipped.insert(format!("code for {processor}")),
                };
                Ok(None)
            }
        }
    }

    fn keep_selected_functions<'i>(&mut self, mut code: Code<'i>) -> Option<Code<'i>> {
        if self.patterns.is_empty() {
            return Some(code);
        }
        code.sections.retain_mut(|section| {
            section.parts.retain(|part| self.selects(part));
            !section.parts.is_empty()
        });
        (!code.sections.is_empty()).then_some(code)
    }

    fn selects(&mut self, part: &Part) -> bool {
        let mut selected = false;
        for name in &part.spans[0].names {
            let name = String::from_utf8_lossy(name);
            for (pattern, matched) in &mut self.patterns {
                if pattern.matches(&name) {
                    (*matched, selected) = (true, true);
                }
            }
        }
        selected
    }

    /// Fails if the selection found nothing, and otherwise says what was left out.
    fn finish(self, paths: &[PathBuf]) -> Result<()> {
        let join = |set: BTreeSet<String>, separator| Vec::from_iter(set).join(separator);
        let files = match paths {
            [path] => files::name(path),
            _ => format!("{} files", paths.len()),
        };
        if !self.found_target {
            if let (Some(target), false) = (self.selection.target, self.other_targets.is_empty()) {
                let (wanted, others) = (TargetId::from(target), join(self.other_targets, ", "));
                bail!("{files}: no code for {wanted}, only for {others}");
            }
            ensure!(!self.skipped.is_empty(), "{files}: no AMD GPU code");
            bail!("{files}: found only {}", join(self.skipped, "; "));
        }
        if let Some((pattern, _)) = self.patterns.iter().find(|(_, matched)| !matched) {
            bail!("{files}: no function is named `{pattern}`; match part of a name as '*part*'");
        }
        for reason in self.skipped {
            report::warning(format_args!("skipped {reason}"));
        }
        Ok(())
    }
}
