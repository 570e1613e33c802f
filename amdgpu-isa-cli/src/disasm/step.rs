//! Decides which bytes each line of a listing covers. Both passes use this, so they agree on the lines.

use amdgpu_isa::Instruction;
use amdgpu_isa_files::code_object::{Part, Role, Span};

use crate::WORD;

/// The contents of one line of a listing.
pub enum Step {
    Instruction(Instruction),
    /// A word in code that does not decode.
    Undecodable,
    /// A word that the symbols mark as data.
    DataWord,
    /// A byte that is not part of a whole, aligned word.
    Byte,
    /// Padding outside any function.
    Zeros,
}

/// Returns the step at `offset` in `section`, and its size in bytes. The offset must be within `span`.
#[inline(always)]
pub fn step(section: &[u8], part: &Part, span: &Span, offset: usize) -> (Step, usize) {
    let bytes = &section[offset..span.range.end];
    if bytes.len() < WORD || !offset.is_multiple_of(WORD) {
        return (Step::Byte, 1);
    }
    if span.is_data {
        return (Step::DataWord, WORD);
    }
    // Like `llvm-objdump`, collapse a run of zeros only if it is at least two words long.
    if part.role == Role::Gap && bytes.starts_with(&[0; 2 * WORD]) {
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        return (Step::Zeros, zeros - zeros % WORD);
    }
    match part.target.decode(bytes) {
        Ok((instruction, size)) => (Step::Instruction(instruction), size),
        Err(_) => (Step::Undecodable, WORD),
    }
}

/// Returns the offset of a branch's target. `words` is its signed distance, and `next` is the offset after it.
#[inline]
pub fn branch_target(words: i16, next: usize) -> Option<usize> {
    next.checked_add_signed(isize::from(words) * WORD as isize)
}
