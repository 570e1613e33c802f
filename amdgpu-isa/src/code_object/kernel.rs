//! The finished description of a kernel.

use alloc::{format, string::String};

use super::{
    Argument, CodeObjectError, ErrorKind, HiddenArgument, Input, InputRegister, KernelBuilder, argument::Layout,
    input::EntryState,
};
use crate::{
    operand::{Register, RegisterFile},
    target::Target,
};

/// Describes how a kernel is launched, and so where its code finds its arguments and ids. Those locations never change
/// once the kernel is built, so code can rely on them.
///
/// ```
/// use amdgpu_isa::{Target, code_object::{Argument, Input, Kernel}};
///
/// let kernel = Kernel::builder(Target::GFX90A, "scale")
///     .arguments([Argument::value("factor", 4), Argument::buffer("image")])
///     .input(Input::WorkitemIdY)
///     .build()?;
/// assert_eq!(kernel.argument_offset("image"), Some(8));
/// assert_eq!(kernel.workgroup_id_x().register().to_string(), "s2");
///
/// let y = kernel.input(Input::WorkitemIdY).unwrap();
/// assert_eq!((y.register().to_string(), y.bits()), ("v0".into(), Some(10..20)));
/// # Ok::<(), amdgpu_isa::code_object::CodeObjectError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub(super) description: KernelBuilder,
    pub(super) layout: Layout,
    pub(super) entry: EntryState,
}

impl Kernel {
    /// Starts to describe a kernel. The host finds it by `name`.
    pub fn builder(target: Target, name: impl Into<String>) -> KernelBuilder {
        KernelBuilder::new(target, name.into())
    }

    /// The target that the kernel runs on, which includes its wave size.
    pub const fn target(&self) -> Target {
        self.description.target
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// The explicit arguments in order, each with its offset in bytes from the kernarg pointer.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = (u32, &Argument)> + Clone {
        self.layout.offsets.iter().copied().zip(&self.description.arguments)
    }

    /// The offset of the argument with that name.
    pub fn argument_offset(&self, name: &str) -> Option<u32> {
        self.arguments().find_map(|(offset, argument)| (argument.name() == name).then_some(offset))
    }

    /// The SGPRs that hold an argument at entry, if it is [preloaded](KernelBuilder::preload_arguments). They hold
    /// every word that the argument overlaps, so small arguments may share an SGPR, and a pair may be misaligned.
    pub fn preloaded(&self, name: &str) -> Option<Register> {
        let (offset, argument) = self.arguments().find(|(_, argument)| argument.name() == name)?;
        let (sgprs, words) = (&self.entry.preloaded, offset / 4..(offset + argument.size).div_ceil(4));
        let register = Register::new(RegisterFile::Sgpr, sgprs.start + words.start, words.end - words.start);
        (sgprs.start + words.end <= sgprs.end).then_some(register)
    }

    /// The same kernel with this much scratch memory for each work-item. Its inputs stay where they are.
    ///
    /// # Errors
    /// If `bytes` is over the limit, or is not 0 and the kernel was built with no
    /// [scratch memory](KernelBuilder::reserve_scratch).
    pub fn with_scratch_bytes(&self, bytes: u32) -> Result<Self, CodeObjectError> {
        let reserves_scratch = self.has_scratch_inputs();
        if bytes > 0 && !reserves_scratch {
            return Err(CodeObjectError::of_kernel(self.name(), ErrorKind::ScratchNotReserved));
        }
        let mut description = self.description.clone().scratch_bytes(bytes);
        description.reserves_scratch = reserves_scratch;
        description.is_scratch_sized = true;
        description.build()
    }

    #[cfg(feature = "backend")]
    pub(crate) const fn scratch_bytes(&self) -> u32 {
        self.description.scratch_bytes
    }

    pub(crate) fn has_scratch_inputs(&self) -> bool {
        self.description.has_scratch_inputs()
    }

    /// The offset of a hidden argument, if it was asked for.
    pub fn hidden_argument_offset(&self, argument: HiddenArgument) -> Option<u32> {
        self.description.hidden.contains(&argument).then_some(self.layout.hidden_start + argument.info().offset)
    }

    /// The size in bytes of all its arguments, hidden ones included.
    pub const fn kernarg_size(&self) -> u32 {
        self.layout.size
    }

    /// Where an input is at entry, if it was asked for.
    pub fn input(&self, input: Input) -> Option<InputRegister> {
        self.entry.inputs.iter().find_map(|&(found, register)| (found == input).then_some(register))
    }

    /// The pair of SGPRs that holds the address of its arguments at entry.
    pub fn kernarg_pointer(&self) -> InputRegister {
        self.standing(Input::KernargPointer)
    }

    /// Where the work-group's X id is at entry.
    pub fn workgroup_id_x(&self) -> InputRegister {
        self.standing(Input::WorkgroupIdX)
    }

    /// Where the work-item's X id is at entry.
    pub fn workitem_id_x(&self) -> InputRegister {
        self.standing(Input::WorkitemIdX)
    }

    /// The number of the first register in `file` that comes after all inputs and preloaded arguments.
    pub fn first_free(&self, file: RegisterFile) -> u32 {
        self.entry.end_of(file)
    }

    fn standing(&self, input: Input) -> InputRegister {
        self.input(input).expect("every kernel has this input")
    }

    /// The symbols of its code and of its descriptor.
    pub(super) fn symbols(&self) -> [String; 2] {
        [self.name().into(), format!("{}.kd", self.name())]
    }
}
