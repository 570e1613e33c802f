//! A kernel's description, once it is fixed.

use alloc::{format, string::String};

use super::{Argument, HiddenArgument, Input, InputRegister, KernelBuilder, argument::Layout, input::EntryState};
use crate::{operand::RegisterFile, target::Target};

/// How a kernel is launched, and so where its code finds its arguments and ids. It cannot be
/// changed, so what it tells the code stays true.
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

    /// What it runs on, and in which wave size.
    pub const fn target(&self) -> Target {
        self.description.target
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// Its own arguments in order, each with its offset in bytes from the kernarg pointer.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = (u32, &Argument)> + Clone {
        self.layout.offsets.iter().copied().zip(&self.description.arguments)
    }

    /// The offset of the argument with that name.
    pub fn argument_offset(&self, name: &str) -> Option<u32> {
        self.arguments().find_map(|(offset, argument)| (argument.name() == name).then_some(offset))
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

    /// The first register of a file that is past every input.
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
