//! Register allocation. Nothing is spilled: an expression that needs too many registers is an error.

use amdgpu_isa::{
    code_object::Kernel,
    operand::{Register, RegisterFile},
};

use crate::Result;

/// The registers of one file.
pub struct Pool {
    file: RegisterFile,
    /// For each register, how many more times its value will be read. A free one has 0.
    readers: Vec<usize>,
}

impl Pool {
    /// The registers that hold the kernel's inputs start out taken.
    pub fn new(kernel: &Kernel, file: RegisterFile) -> Self {
        let mut readers = vec![0; kernel.target().register_count(file) as usize];
        readers[..kernel.first_free(file) as usize].fill(1);
        Self { file, readers }
    }

    /// The lowest `count` free registers that are aligned as a tuple, for one reader.
    pub fn take(&mut self, count: usize) -> Result<Register> {
        let mut tuples = (0..).step_by(count).zip(self.readers.chunks_exact_mut(count));
        let Some((first, readers)) = tuples.find(|(_, readers)| readers.iter().all(|&it| it == 0)) else {
            return Err(format!("the expression needs more `{}` registers than there are", self.file.prefix()).into());
        };
        readers.fill(1);
        Ok(Register::new(self.file, first, count as u32))
    }

    pub fn set_readers(&mut self, register: Register, count: usize) {
        self.readers_of(register).fill(count);
    }

    /// Counts one read. After the last, the register is free.
    pub fn release(&mut self, register: Register) {
        self.readers_of(register).iter_mut().for_each(|readers| *readers -= 1);
    }

    fn readers_of(&mut self, register: Register) -> &mut [usize] {
        &mut self.readers[register.first() as usize..][..register.count() as usize]
    }
}
