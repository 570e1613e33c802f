//! Decides what each line of a listing covers. Both passes take the same steps.

use amdgpu_isa::Instruction;
use amdgpu_isa_files::code_object::{Part, Role, Span};

use crate::WORD;

/// What the bytes of one line are.
pub enum Step {
    Instruction(Instruction),
    /// A word that should be an instruction.
    Undecodable,
    /// A word that the symbols mark as data.
    DataWord,
    /// A byte that is not part of a whole, aligned word.
    Byte,
    /// Padding outside any function.
    Zeros,
}

/// The step at `offset` of `section`, which lies in `span`, and its size in bytes.
#[inline(always)]
pub fn step(section: &[u8], part: &Part, span: &Span, offset: usize) -> (Step, usize) {
    let bytes = &section[offset..span.range.end];
    if bytes.len() < WORD || !offset.is_multiple_of(WORD) {
        return (Step::Byte, 1);
    }
    if span.is_data {
        return (Step::DataWord, WORD);
    }
    // Two words of zeros is where `llvm-objdump` starts to leave them out.
    if part.role == Role::Gap && bytes.starts_with(&[0; 2 * WORD]) {
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        return (Step::Zeros, zeros - zeros % WORD);
    }
    match part.target.decode(bytes) {
        Ok((instruction, size)) => (Step::Instruction(instruction), size),
        Err(_) => (Step::Undecodable, WORD),
    }
}

/// The offset that a branch by `words` leads to, given the offset that follows it.
#[inline]
pub fn branch_target(words: i16, next: usize) -> Option<usize> {
    next.checked_add_signed(isize::from(words) * WORD as isize)
}
