//! Input handling for the commands that decode: reading files in batches, filtering, threads and the progress bar.

use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};

use amdgpu_isa::{Target, WaveSize};
use amdgpu_isa_files::code_object::Section;
use amdgpu_isa_files::container::{self, Contents, Entry};
use amdgpu_isa_files::{CodeObject, limits};
use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::arguments::Selection;
use crate::files::{self, Input};
use crate::filter::{self, NameFilter, Skipped, TargetFilter};
use crate::report;

/// Code objects are collected until they total this many bytes, and are then processed in parallel.
const BATCH_BYTES: usize = 32 << 20;

/// The selected code of one code object.
pub struct Code<'a> {
    pub place: &'a str,
    pub target: Target,
    pub sections: Vec<Section<'a>>,
    /// None for raw code.
    pub object: Option<CodeObject<'a>>,
}

/// Calls `process` on batches of the selected code of `paths`, in file order.
pub fn run(
    paths: &[PathBuf],
    selection: &Selection,
    allow_progress_bar: bool,
    process: &mut dyn FnMut(&[Code]) -> Result<()>,
) -> Result<()> {
    run_with_text(paths, selection, allow_progress_bar, process, &mut |name, _, _| {
        bail!("{name}: this is text, not machine code; `asm` reads source, `disasm --lines` hex, and --raw any bytes")
    })
}

/// Takes a text file's name and bytes, and the `--kernel` filter, to which it must show each function's name.
type ProcessText<'a> = dyn FnMut(&str, Vec<u8>, &mut NameFilter) -> Result<()> + 'a;

/// Like `run`, but calls `process_text` for each text file instead of failing.
pub fn run_with_text(
    paths: &[PathBuf],
    selection: &Selection,
    allow_progress_bar: bool,
    process: &mut dyn FnMut(&[Code]) -> Result<()>,
    process_text: &mut ProcessText,
) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(selection.threads.map_or(0, |count| count.get().into()))
        .use_current_thread()
        .build_global()?;
    let mut scan = Scan {
        selection,
        process,
        process_text,
        allow_progress_bar,
        bar: ProgressBar::hidden(),
        batch: Vec::new(),
        batch_bytes: 0,
        targets: TargetFilter::new(selection.target),
        names: NameFilter::new(&selection.kernel),
        skipped: Skipped::default(),
        found_code: false,
    };
    let outcome = paths.iter().try_for_each(|path| scan.read_file(path)).and_then(|()| scan.process_batch());
    scan.bar.finish_and_clear();
    outcome?;
    scan.finish(paths)
}

struct Scan<'a> {
    selection: &'a Selection,
    process: &'a mut dyn FnMut(&[Code]) -> Result<()>,
    process_text: &'a mut ProcessText<'a>,
    allow_progress_bar: bool,
    bar: ProgressBar,
    batch: Vec<Item>,
    batch_bytes: usize,
    targets: TargetFilter,
    names: NameFilter,
    skipped: Skipped,
    found_code: bool,
}

/// Selected code, not yet divided into functions.
struct Item {
    place: String,
    bytes: Vec<u8>,
    target: Target,
    is_raw: bool,
}

/// The state of one pass over a file's entries.
#[derive(Default)]
struct Pass {
    file_size: u64,
    /// The target for code objects whose processor is unknown.
    stand_in: Option<Target>,
    has_known_code: bool,
    has_unknown_code: bool,
    is_raw: bool,
    is_text: bool,
}

impl Scan<'_> {
    fn read_file(&mut self, path: &Path) -> Result<()> {
        let name = files::name(path);
        let mut input = files::open(path).with_context(|| name.clone())?;
        let file_size = input.seek(SeekFrom::End(0)).with_context(|| name.clone())?;
        self.bar.finish_and_clear();
        self.bar = ProgressBar::hidden();

        let mut pass = Pass { file_size, is_raw: self.selection.raw, ..Pass::default() };
        if !pass.is_raw {
            container::read(&mut input, &name, |entry| self.consider(entry, &mut pass))?;
        }
        // Read code for an unknown processor as `--target` only if the file has no code for a known one.
        if pass.has_unknown_code && !pass.has_known_code && self.selection.target.is_some() {
            pass.stand_in = self.selection.assumed_target();
            container::read(&mut input, &name, |entry| self.consider(entry, &mut pass))?;
        }
        if pass.is_text {
            let bytes = read_whole(&mut input, file_size).with_context(|| name.clone())?;
            self.process_batch()?;
            self.found_code = true;
            (self.process_text)(&name, bytes, &mut self.names)?;
        } else if pass.is_raw {
            let Some(target) = self.selection.assumed_target() else {
                bail!("{name}: this is in no known format; for raw code, name the processor with --target");
            };
            let bytes = read_whole(&mut input, file_size).with_context(|| name.clone())?;
            self.add(Item { place: name, bytes, target, is_raw: true }, None)?;
        }
        Ok(())
    }

    fn consider(&mut self, entry: Entry, pass: &mut Pass) -> Result<()> {
        match entry.contents {
            Contents::CodeObject(bytes) => {
                let target = self.select(&bytes, &entry.name, pass).with_context(|| entry.place.clone())?;
                if let Some(target) = target {
                    let item = Item { place: entry.place, bytes, target, is_raw: false };
                    self.add(item, Some((entry.progress, pass.file_size)))?;
                }
            }
            Contents::Text => pass.is_text = true,
            Contents::Other(what) => self.skipped.add(&entry.name, what),
            _ => pass.is_raw = true,
        }
        Ok(())
    }

    /// Returns the target with which to decode a code object, or `None` if the object is left out.
    fn select(&mut self, bytes: &[u8], name: &str, pass: &mut Pass) -> Result<Option<Target>> {
        let object = CodeObject::parse(bytes)?;
        let Some(target) = object.target() else {
            pass.has_unknown_code = true;
            return self.select_unknown(&object, name, pass.stand_in);
        };
        pass.has_known_code = true;
        let wide = target.with_wave_size(WaveSize::Wave64).ok().filter(|_| self.selection.wave64);
        Ok(self.targets.keeps(&object).then_some(wide.unwrap_or(target)))
    }

    fn select_unknown(&mut self, object: &CodeObject, name: &str, stand_in: Option<Target>) -> Result<Option<Target>> {
        let (processor, names_one) = (filter::processor(object), object.machine() != 0);
        match (self.selection.target, stand_in) {
            (None, _) if names_one => self.skipped.add(name, format!("code for {processor}, which needs --target")),
            (None, _) => bail!("its e_flags name no processor; give one with --target"),
            (Some(_), None) if names_one => _ = self.targets.keeps(object),
            (Some(_), None) => return Ok(self.selection.assumed_target()),
            (Some(_), Some(target)) if names_one => {
                report::warning(format_args!("{name}: reading code for {processor} as {target}"));
                return Ok(stand_in);
            }
            // The object names no processor, so the first pass has already selected it.
            (Some(_), Some(_)) => {}
        }
        Ok(None)
    }

    /// Adds an item to the batch, and processes the batch if it is full. Only then is the run long enough to show a
    /// progress bar. `progress` is the position in the file and the file's length.
    fn add(&mut self, item: Item, progress: Option<(u64, u64)>) -> Result<()> {
        self.found_code = true;
        self.batch_bytes += item.bytes.len() + item.place.len();
        self.batch.push(item);
        if self.batch_bytes < BATCH_BYTES {
            return Ok(());
        }
        if let Some((position, length)) = progress.filter(|_| self.allow_progress_bar) {
            if self.bar.length().is_none() {
                let template = "{wide_bar} {bytes}/{total_bytes}, {eta} left";
                self.bar = ProgressBar::new(length).with_style(ProgressStyle::with_template(template)?);
            }
            self.bar.set_position(position);
        }
        self.process_batch()
    }

    fn process_batch(&mut self) -> Result<()> {
        let items = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let mut codes = Vec::new();
        for item in &items {
            let code = item.open().with_context(|| item.place.clone())?;
            codes.extend(self.keep_selected_functions(code));
        }
        (self.process)(&codes)
    }

    fn keep_selected_functions<'i>(&mut self, mut code: Code<'i>) -> Option<Code<'i>> {
        if self.names.keeps_all() {
            return Some(code);
        }
        code.sections.retain_mut(|section| {
            section.parts.retain(|part| self.names.keeps(&part.spans[0].names));
            !section.parts.is_empty()
        });
        (!code.sections.is_empty()).then_some(code)
    }

    /// Fails if the selection found nothing, and otherwise says what was left out.
    fn finish(self, paths: &[PathBuf]) -> Result<()> {
        let files = match paths {
            [path] => files::name(path),
            _ => format!("{} files", paths.len()),
        };
        if !self.found_code {
            self.targets.explain_nothing(&files)?;
            self.skipped.explain_nothing(&files)?;
        }
        self.names.finish(&files, "function")?;
        self.skipped.warn();
        Ok(())
    }
}

impl Item {
    fn open(&self) -> Result<Code<'_>> {
        let (object, sections) = if self.is_raw {
            (None, vec![Section::raw(&self.bytes, self.target)?])
        } else {
            let object = CodeObject::parse(&self.bytes)?.assuming(self.target);
            (Some(object), object.sections()?)
        };
        Ok(Code { place: &self.place, target: self.target, sections, object })
    }
}

fn read_whole(input: &mut dyn Input, size: u64) -> Result<Vec<u8>> {
    ensure!(size > 0, "the file is empty");
    ensure!(size <= limits::WHOLE_BYTES, "it has {size} bytes, over the limit of {}", limits::WHOLE_BYTES);
    let mut bytes = vec![0; size as usize];
    input.rewind()?;
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
