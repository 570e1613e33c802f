//! The builder that describes a kernel.

use alloc::{collections::BTreeSet, string::String, vec::Vec};

use super::{
    Argument, CodeObjectError, ErrorKind, HiddenArgument, Input, Kernel, Quantity, argument::Layout, input::EntryState,
};
use crate::{abi, target::Target};

/// A builder for a [`Kernel`], created by [`Kernel::builder`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct KernelBuilder {
    pub(super) target: Target,
    pub(super) name: String,
    pub(super) arguments: Vec<Argument>,
    pub(super) hidden: BTreeSet<HiddenArgument>,
    inputs: BTreeSet<Input>,
    pub(super) workgroup_size: Option<[u32; 3]>,
    pub(super) max_workgroup_size: Option<u32>,
    pub(super) lds_bytes: u32,
    pub(super) scratch_bytes: u32,
    pub(super) has_dynamic_stack: bool,
    pub(super) reserves_scratch: bool,
    /// Whether the scratch memory that it reserves has been given a size, which may be 0.
    pub(super) is_scratch_sized: bool,
    pub(super) preloads_arguments: bool,
    pub(super) named_barriers: u32,
    pub(super) vgprs: Option<u32>,
    pub(super) agprs: Option<u32>,
    pub(super) sgprs: Option<u32>,
    pub(super) modes: Modes,
}

/// The modes in which a kernel differs from the descriptor's defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Modes {
    pub flushes_f32: bool,
    pub flushes_f16_f64: bool,
    pub lacks_ieee_mode: bool,
    pub lacks_dx10_clamp: bool,
    pub is_cu_mode: bool,
}

impl KernelBuilder {
    pub(super) fn new(target: Target, name: String) -> Self {
        Self {
            target,
            name,
            arguments: Vec::new(),
            hidden: BTreeSet::new(),
            inputs: [Input::KernargPointer, Input::WorkgroupIdX, Input::WorkitemIdX].into(),
            workgroup_size: None,
            max_workgroup_size: None,
            lds_bytes: 0,
            scratch_bytes: 0,
            has_dynamic_stack: false,
            reserves_scratch: false,
            is_scratch_sized: false,
            preloads_arguments: false,
            named_barriers: 0,
            vgprs: None,
            agprs: None,
            sgprs: None,
            modes: Modes::default(),
        }
    }

    /// Appends an argument. Its name must be unique or empty.
    pub fn argument(self, argument: Argument) -> Self {
        self.arguments([argument])
    }

    /// Adds several arguments in order.
    pub fn arguments(mut self, arguments: impl IntoIterator<Item = Argument>) -> Self {
        self.arguments.extend(arguments);
        self
    }

    /// Asks the runtime for a hidden argument.
    pub fn hidden_argument(mut self, argument: HiddenArgument) -> Self {
        self.hidden.insert(argument);
        self
    }

    /// Enables an input. The kernarg pointer and the X ids of the work-group and the work-item are always enabled.
    pub fn input(mut self, input: Input) -> Self {
        self.inputs.insert(input);
        // The hardware cannot supply Z without Y.
        self.inputs.extend((input == Input::WorkitemIdZ).then_some(Input::WorkitemIdY));
        self
    }

    /// Requires work-groups of exactly this size along X, Y and Z.
    pub fn workgroup_size(self, size: [u32; 3]) -> Self {
        Self { workgroup_size: Some(size), ..self }
    }

    /// Allows work-groups of up to this many work-items. A required [size](Self::workgroup_size) must not exceed this,
    /// and takes precedence. If neither is set, the limit is as many as the kernel's registers leave room for.
    pub fn max_workgroup_size(self, items: u32) -> Self {
        Self { max_workgroup_size: Some(items), ..self }
    }

    /// Gives each work-group this much LDS, in addition to any that a dispatch adds.
    pub fn lds_bytes(self, bytes: u32) -> Self {
        Self { lds_bytes: bytes, ..self }
    }

    /// Gives each work-item this much scratch memory. This also enables [`Input::PrivateSegmentBuffer`],
    /// [`Input::FlatScratchInit`] and [`Input::ScratchWaveOffset`], on targets that have them.
    pub fn scratch_bytes(self, bytes: u32) -> Self {
        Self { scratch_bytes: bytes, ..self }
    }

    /// Enables the inputs that scratch memory needs, before its size is known. Set the size after register allocation,
    /// with [`Kernel::with_scratch_bytes`]. A code object rejects the kernel until the size is set, even if it is 0.
    pub fn reserve_scratch(self) -> Self {
        Self { reserves_scratch: true, ..self }
    }

    /// Preloads as many of the first arguments as fit into SGPRs at entry. [`Kernel::preloaded`] tells which did. Only
    /// CDNA 2 and later and gfx1250 support preloading, and other targets ignore this.
    pub fn preload_arguments(self) -> Self {
        Self { preloads_arguments: true, ..self }
    }

    /// Declares that the stack may grow past [`scratch_bytes`](Self::scratch_bytes), so that the runtime adds more.
    pub fn dynamic_stack(self, is_on: bool) -> Self {
        Self { has_dynamic_stack: is_on, ..self }
    }

    /// Gives each work-group this many named barriers.
    pub fn named_barriers(self, count: u32) -> Self {
        Self { named_barriers: count, ..self }
    }

    /// Declares that the kernel uses `count` VGPRs, starting at `v0`. This is needed only if the count cannot be
    /// derived from the code, as with indexed moves. It must cover every VGPR that the code names.
    pub fn vgprs(self, count: u32) -> Self {
        Self { vgprs: Some(count), ..self }
    }

    /// Like [`vgprs`](Self::vgprs), for accumulation registers.
    pub fn agprs(self, count: u32) -> Self {
        Self { agprs: Some(count), ..self }
    }

    /// Like [`vgprs`](Self::vgprs), for numbered SGPRs. Room for special registers such as `vcc` is added to `count`.
    pub fn sgprs(self, count: u32) -> Self {
        Self { sgprs: Some(count), ..self }
    }

    /// Starts with single-precision denormals flushed to zero. By default they are kept.
    pub fn flush_f32_denormals(mut self, is_on: bool) -> Self {
        self.modes.flushes_f32 = is_on;
        self
    }

    /// Starts with half- and double-precision denormals flushed to zero. By default they are kept.
    pub fn flush_f16_f64_denormals(mut self, is_on: bool) -> Self {
        self.modes.flushes_f16_f64 = is_on;
        self
    }

    /// Sets whether signalling NaNs follow IEEE 754, which is the default. GFX12 has no such mode, and ignores this.
    pub fn ieee_mode(mut self, is_on: bool) -> Self {
        self.modes.lacks_ieee_mode = !is_on;
        self
    }

    /// Sets whether `clamp` turns NaN into 0, which is the default. GFX12 has no such mode, and ignores this.
    pub fn dx10_clamp(mut self, is_on: bool) -> Self {
        self.modes.lacks_dx10_clamp = !is_on;
        self
    }

    /// Keeps each work-group on one compute unit. By default it may use both units of a work-group processor.
    pub fn cu_mode(mut self, is_on: bool) -> Self {
        self.modes.is_cu_mode = is_on;
        self
    }

    /// Builds the kernel, which fixes the offsets of its arguments and the registers of its inputs.
    ///
    /// # Errors
    /// If a name or an argument is malformed, or the kernel needs more than the target has.
    pub fn build(mut self) -> Result<Kernel, CodeObjectError> {
        if self.has_scratch_inputs() {
            let inputs = [Input::PrivateSegmentBuffer, Input::FlatScratchInit, Input::ScratchWaveOffset];
            self.inputs.extend(inputs.into_iter().filter(|&input| self.target.has_input(input)));
        }
        let named = |kind| CodeObjectError::of_kernel(&self.name, kind);
        self.check().map_err(named)?;
        let layout = Layout::new(self.target, &self.arguments, !self.hidden.is_empty()).map_err(named)?;
        let ends = layout.offsets.iter().zip(&self.arguments).map(|(offset, argument)| offset + argument.size);
        let ends: Vec<_> = ends.filter(|_| self.preloads_arguments).collect();
        let entry = EntryState::new(self.target, &self.inputs, &ends).map_err(named)?;
        Ok(Kernel { description: self, layout, entry })
    }

    pub(super) fn has_scratch(&self) -> bool {
        self.scratch_bytes > 0 || self.has_dynamic_stack
    }

    pub(super) fn has_scratch_inputs(&self) -> bool {
        self.has_scratch() || self.reserves_scratch
    }

    /// The required work-group size in work-items, or else the maximum size, if either was set.
    pub(super) fn stated_workgroup_size(&self) -> Option<u32> {
        self.workgroup_size.map(|size| size.iter().product()).or(self.max_workgroup_size)
    }

    fn check(&self) -> Result<(), ErrorKind> {
        let target = self.target;
        if self.name.is_empty() || self.name.contains(char::is_control) {
            return Err(ErrorKind::Name);
        }
        let most_scratch = abi::most_scratch_bytes_per_wave(target) / target.wave_size().lanes();
        Quantity::ScratchBytes.limit(self.scratch_bytes, most_scratch)?;
        Quantity::LdsBytes.limit(self.lds_bytes, abi::most_lds_bytes(target))?;
        Quantity::NamedBarriers.limit(self.named_barriers, abi::most_named_barriers(target))?;

        let required = self.workgroup_size.map(|size| size.into_iter().map(u64::from).fold(1, u64::saturating_mul));
        let mut most = abi::most_workgroup_size(target);
        for items in self.max_workgroup_size.map(u64::from).into_iter().chain(required) {
            most = Quantity::WorkgroupSize.limit(items, most)?;
        }
        if most == 0 { Err(ErrorKind::EmptyWorkgroup) } else { Ok(()) }
    }
}
