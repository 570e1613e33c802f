//! Assembles instructions, labels and data into machine code.

mod code;
mod error;
mod far;
mod label;
#[cfg(feature = "text")]
mod listing;
mod mend;
mod replay;

use alloc::{borrow::Cow, string::String, vec::Vec};
use core::ops::Range;

pub use code::{Code, CodeItem};
pub use error::AssembleError;
pub use label::Label;

use self::code::{Incidental, Notes};
use crate::{
    abi,
    facts::ValueType,
    instruction::Instruction,
    legality::EncodeError,
    operand::{Operand, Value, int, kind::Constant, literal},
    sequence::{Kind, Options},
    target::Target,
    wait::Wait,
};

const WORD: usize = 4;

/// The literal that stands in for a distance between labels until they are resolved.
const PLACEHOLDER: u32 = 0x7d15_7a9c;

/// A loader preserves alignment only up to the page size.
const MAX_ALIGNMENT: usize = 4096;

/// Collects instructions and data for one target, and resolves the labels between them.
///
/// A call that fails adds nothing, so another instruction can be tried in its place.
///
/// ```
/// use amdgpu_isa::{Assembler, Target, operand::{int, s}, ops::*};
///
/// let mut asm = Assembler::new(Target::GFX1100);
/// let again = asm.label("again");
/// asm.emit(s_mov_b32(s(0), int(10)))?;
/// asm.bind(again)?;
/// asm.emit(s_sub_u32(s(0), s(0), int(1)))?;
/// asm.branch(s_cbranch_scc0, again)?;
/// asm.emit(s_endpgm())?;
/// assert_eq!(asm.finish()?.as_words(), [0xbe80_008a, 0x8080_8100, 0xbfa1_fffe, 0xbfb0_0000]);
/// # Ok::<(), amdgpu_isa::AssembleError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Assembler {
    code: Code,
    names: Vec<Cow<'static, str>>,
    references: Vec<Reference>,
    /// The position in words that the latest padding reached, and its alignment in bytes.
    last_aligned: (usize, usize),
    marks: Vec<Mark>,
    comments: Vec<Cow<'static, str>>,
    /// The SGPRs that a far branch may overwrite.
    spare_pair: Option<Operand>,
    /// The options of the last call of `mend`, if there was one.
    mended: Option<Options>,
}

/// A call of `bind`, `align` or `comment`. These depend on their position, so they are replayed when code moves.
#[derive(Clone, Debug)]
struct Mark {
    purpose: Purpose,
    /// The words of padding that the call added.
    padding: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Purpose {
    Bind(Label),
    Align(usize),
    /// An index into `Assembler::comments`.
    Comment(usize),
}

/// An instruction that refers to a label, and is encoded again once its labels are bound.
#[derive(Clone, Debug)]
struct Reference {
    /// The instruction's start and end, in words.
    start: usize,
    end: usize,
    instruction: Instruction,
    to: Label,
    /// For a distance between labels: the index of the operand that holds it, and the label that it is measured from.
    distance: Option<(usize, Label)>,
}

impl Assembler {
    /// Creates an empty assembler.
    pub const fn new(target: Target) -> Self {
        Self {
            code: Code::new(target),
            names: Vec::new(),
            references: Vec::new(),
            last_aligned: (0, WORD),
            marks: Vec::new(),
            comments: Vec::new(),
            spare_pair: None,
            mended: None,
        }
    }

    /// The target that instructions are encoded for.
    pub const fn target(&self) -> Target {
        self.code.target
    }

    /// The size of the code so far in bytes, which is the offset of whatever is added next.
    pub const fn offset(&self) -> usize {
        WORD * self.code.words.len()
    }

    /// Adds an instruction.
    ///
    /// # Errors
    /// If the instruction is not legal on the target.
    #[inline]
    pub fn emit(&mut self, instruction: Instruction) -> Result<(), EncodeError> {
        let encoded = self.code.target.encode(&instruction)?;
        self.code.remember(&instruction, &encoded);
        encoded.append_to(&mut self.code.words);
        Ok(())
    }

    /// Adds the instructions of a [`Wait`]. Given a [`Counter`](crate::Counter), it waits for everything that the
    /// counter counts.
    pub fn wait(&mut self, wait: impl Into<Wait>) {
        for instruction in self.target().wait(wait) {
            self.emit(instruction).expect("a target has its own waits");
        }
    }

    /// Adds words that are not instructions, such as a table of constants.
    pub fn data(&mut self, words: &[u32]) {
        let start = self.code.words.len();
        self.code.words.extend_from_slice(words);
        self.code.mark_as_data(start..start + words.len());
    }

    /// Pads the code with no-ops to a multiple of `bytes`.
    ///
    /// # Errors
    /// If `bytes` is not a power of two, or is more than 4096.
    pub fn align(&mut self, bytes: usize) -> Result<(), AssembleError> {
        if !bytes.is_power_of_two() || bytes > MAX_ALIGNMENT {
            return Err(AssembleError::Alignment { bytes });
        }
        let start = self.code.words.len();
        self.pad_to(self.offset(), bytes);
        self.marks.push(Mark { purpose: Purpose::Align(bytes), padding: start..self.code.words.len() });
        Ok(())
    }

    fn pad_to(&mut self, least: usize, alignment: usize) {
        let end = least.next_multiple_of(alignment) / WORD;
        self.code.words.resize(end, self.code.target.padding_word());
        self.code.alignment = self.code.alignment.max(alignment);
        self.last_aligned = self.last_aligned.max((end, alignment));
    }

    /// Adds a comment to [the listing](Code::listing) at the current offset. It adds no bytes.
    #[cfg_attr(not(feature = "text"), allow(rustdoc::broken_intra_doc_links))]
    pub fn comment(&mut self, text: impl Into<Cow<'static, str>>) {
        let (purpose, here) = (Purpose::Comment(self.comments.len()), self.code.words.len());
        self.comments.push(text.into());
        self.marks.push(Mark { purpose, padding: here..here });
    }

    /// Makes a label, which is not yet bound. The name is for errors and listings, and need not be unique.
    pub fn label(&mut self, name: impl Into<Cow<'static, str>>) -> Label {
        let name = name.into();
        let label = self.code.stamps.0.make_label(&name);
        self.names.push(name);
        self.code.labels.push(None);
        label
    }

    /// Binds a label to the current offset.
    ///
    /// On a chip with [`HasOffset3fBug`](crate::Feature::HasOffset3fBug), padding is added first if a branch to the
    /// label would otherwise have the offset 0x3f.
    ///
    /// # Errors
    /// If the label is already bound, or is from another assembler.
    pub fn bind(&mut self, label: Label) -> Result<(), AssembleError> {
        if self.position(label)?.is_some() {
            return Err(AssembleError::BoundTwice { label: self.name(label) });
        }
        let start = self.code.words.len();
        while self.would_be_faulty(label) {
            let (position, alignment) = self.last_aligned;
            self.pad_to(self.offset() + WORD, if position == self.code.words.len() { alignment } else { WORD });
        }
        self.code.labels[label.index()] = Some(self.code.words.len());
        self.marks.push(Mark { purpose: Purpose::Bind(label), padding: start..self.code.words.len() });
        Ok(())
    }

    fn would_be_faulty(&self, label: Label) -> bool {
        let faulty = abi::faulty_branch_offset(self.target()) as usize;
        let Some(end) = self.code.words.len().checked_sub(faulty).filter(|_| faulty != 0) else { return false };
        let found = self.references.binary_search_by_key(&end, |reference| reference.end);
        found.is_ok_and(|index| self.references[index].to == label && self.references[index].distance.is_none())
    }

    /// Adds a branch or a call to a label. `build` makes the instruction from the operand for its destination. It can
    /// be a builder such as `s_branch`, or a closure such as `|to| s_call_b64(s_range(0, 1), to)`.
    ///
    /// # Errors
    /// If the instruction is not legal on the target, or takes no label.
    pub fn branch(
        &mut self,
        build: impl FnOnce(Operand<Constant>) -> Instruction,
        to: Label,
    ) -> Result<(), AssembleError> {
        self.emit_branch(build(int(0)), to)
    }

    /// Like [`branch`](Self::branch), but takes an existing instruction, such as a decoded one. The label replaces the
    /// instruction's destination.
    ///
    /// # Errors
    /// As for [`branch`](Self::branch).
    pub fn emit_branch(&mut self, instruction: Instruction, to: Label) -> Result<(), AssembleError> {
        if instruction.branch_offset().is_none() {
            return Err(AssembleError::NotABranch { opcode: instruction.opcode() });
        }
        self.refer(instruction, to, None)
    }

    /// Adds an instruction whose 32-bit literal is the distance in bytes from one label to another,
    /// in two's complement.
    ///
    /// To get the address of a label, use [`emit_address`](Self::emit_address). Code that computes it by hand must add
    /// -1 to the high word if the label is at a lower address, and on GFX12 must first sign-extend the program counter.
    ///
    /// ```
    /// use amdgpu_isa::{Assembler, Target, operand::s, ops::*};
    ///
    /// let mut asm = Assembler::new(Target::GFX900);
    /// let (start, end) = (asm.label("table"), asm.label("end of table"));
    /// asm.emit_with_distance(|size| s_mov_b32(s(0), size), start, end)?;
    /// asm.emit(s_endpgm())?;
    /// asm.bind(start)?;
    /// asm.data(&[2, 3, 5, 7]);
    /// asm.bind(end)?;
    /// assert_eq!(asm.finish()?.as_words()[1], 16);
    /// # Ok::<(), amdgpu_isa::AssembleError>(())
    /// ```
    ///
    /// # Errors
    /// If the instruction is not legal on the target, or does not use the operand passed to `build` exactly once.
    pub fn emit_with_distance(
        &mut self,
        build: impl FnOnce(Operand<Constant>) -> Instruction,
        from: Label,
        to: Label,
    ) -> Result<(), AssembleError> {
        self.position(from)?;
        let instruction = build(literal(PLACEHOLDER));
        let mut places = instruction.operands().enumerate().filter(|(_, it)| it.value() == Value::Literal(PLACEHOLDER));
        match (places.next(), places.next()) {
            (Some((index, _)), None) => self.refer(instruction, to, Some((index, from))),
            _ => Err(AssembleError::NoPlaceForDistance { opcode: instruction.opcode() }),
        }
    }

    fn refer(
        &mut self,
        instruction: Instruction,
        to: Label,
        distance: Option<(usize, Label)>,
    ) -> Result<(), AssembleError> {
        self.position(to)?;
        let start = self.code.words.len();
        self.emit(instruction)?;
        self.references.push(Reference { start, end: self.code.words.len(), instruction, to, distance });
        Ok(())
    }

    /// Resolves the labels and returns the code. If [far branches](Self::allow_far_branches) are allowed, it first
    /// expands the branches that are out of range.
    ///
    /// # Errors
    /// If a label is used but not bound or is out of a branch's range, or if a distance does not fit its operand.
    pub fn finish(mut self) -> Result<Code, AssembleError> {
        let mut rounds = 0;
        while self.expand_far_branches(&mut rounds)? {
            // Ignore the findings: anything that cannot be followed was there before, and the rest is still mended.
            self.mend_once(&self.mended.unwrap_or(Options::new().only(Kind::Hazards)))?;
        }
        self.resolve_references()?;
        let Self { code, names, comments, marks, references, .. } = self;
        Ok(Code { notes: Incidental(Notes { names, comments, marks, references }), ..code })
    }

    fn resolve_references(&mut self) -> Result<(), AssembleError> {
        for reference in &self.references {
            let encoded = self.target().encode(&self.resolve(reference)?)?;
            self.code.words[reference.start..reference.end].copy_from_slice(encoded.as_words());
        }
        Ok(())
    }

    fn resolve(&self, reference: &Reference) -> Result<Instruction, AssembleError> {
        let &Reference { instruction, to, .. } = reference;
        let offset = WORD * reference.start;
        let bound = |label| match self.position(label)? {
            Some(position) => Ok(position as i64),
            None => Err(AssembleError::Unbound { label: self.name(label), offset }),
        };
        let Some((index, from)) = reference.distance else {
            let words = bound(to)? - reference.end as i64;
            let too_far = |_| AssembleError::BranchTooFar { label: self.name(to), offset, words };
            return Ok(instruction.with_branch_offset(words.try_into().map_err(too_far)?));
        };
        let too_far = |_| AssembleError::DistanceTooFar { label: self.name(to), offset };
        let bytes = i32::try_from((bound(to)? - bound(from)?) * WORD as i64).map_err(too_far)?;
        if !self.reads_back(&instruction, index, bytes)? {
            return Err(AssembleError::DistanceDoesNotFit { label: self.name(to), offset, bytes });
        }
        let placeholder = instruction.operand(index).expect("the placeholder was found there");
        Ok(instruction.with_operand(index, placeholder.with_value(Value::Literal(bytes.cast_unsigned()))))
    }

    /// Whether the operand would read a literal that holds `number` as that same signed value.
    fn reads_back(&self, instruction: &Instruction, index: usize, number: i32) -> Result<bool, EncodeError> {
        // The operands of both halves of a dual-issue pair take a full 32-bit literal.
        if instruction.partner().is_some() {
            return Ok(true);
        }
        let form = self.target().form_facts(instruction.opcode(), self.target().facts(instruction)?.form());
        Ok(match form.and_then(|form| form.operand(index)).map(|operand| operand.value_type()) {
            Some(ValueType::B32 | ValueType::F32 | ValueType::I64) => true,
            // The literal is zero-extended.
            Some(ValueType::B64) => number >= 0,
            Some(ValueType::B16) => i16::try_from(number).is_ok(),
            _ => false,
        })
    }

    fn position(&self, label: Label) -> Result<Option<usize>, AssembleError> {
        self.code.stamps.0.has(label).then(|| self.code.labels[label.index()]).ok_or(AssembleError::ForeignLabel)
    }

    fn name(&self, label: Label) -> String {
        self.names[label.index()].as_ref().into()
    }
}
