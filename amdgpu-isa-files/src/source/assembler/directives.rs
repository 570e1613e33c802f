//! Dispatches each directive to its handler, and implements the directives that only report a message.

use object::elf;

use super::Assembler;
use super::conditions::is_condition;
use super::data::Unit;
use crate::source::fault::{Fault, FaultKind, Result};
use crate::source::read::cursor::Cursor;
use crate::source::section::Content::{Data, Numbers};

impl<'a> Assembler<'a> {
    /// Executes the directive statement `text`. `at` is the directive's name.
    pub(super) fn directive(&mut self, at: &'a str, text: &'a str, mut cursor: Cursor<'a>) -> Result<'a> {
        let lower_case = at.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| at.to_ascii_lowercase());
        let name = lower_case.as_deref().unwrap_or(at);
        let rest = &mut cursor;
        let mut data = |content, emit: &dyn Fn(&mut Self, &mut Cursor<'a>) -> Result<'a>| {
            self.data_directive(text, content, rest, emit)
        };
        match name {
            ".long" | ".int" | ".4byte" => data(Numbers, &|this, rest| this.integers(4, text, rest)),
            ".byte" => data(Numbers, &|this, rest| this.integers(1, text, rest)),
            ".short" | ".2byte" | ".value" => data(Numbers, &|this, rest| this.integers(2, text, rest)),
            ".quad" | ".8byte" => data(Numbers, &|this, rest| this.integers(8, text, rest)),
            ".float" | ".single" => data(Data, &|this, rest| this.floats(rest, f32::to_le_bytes)),
            ".double" => data(Data, &|this, rest| this.floats(rest, f64::to_le_bytes)),
            ".ascii" => data(Data, &|this, rest| this.strings(rest, b"")),
            ".asciz" | ".string" => data(Data, &|this, rest| this.strings(rest, b"\0")),
            ".uleb128" | ".sleb128" => data(Data, &|this, rest| this.leb128s(rest, name == ".sleb128")),
            ".zero" | ".space" | ".skip" => data(Data, &Self::space),
            ".fill" => data(Numbers, &Self::fill_directive),
            ".org" => data(Data, &Self::origin),
            ".incbin" => data(Data, &Self::include_bytes),
            ".p2align" => self.align_directive(text, rest, Unit::Exponent, 1),
            ".p2alignw" => self.align_directive(text, rest, Unit::Exponent, 2),
            ".p2alignl" => self.align_directive(text, rest, Unit::Exponent, 4),
            ".align" | ".balign" => self.align_directive(text, rest, Unit::Bytes, 1),
            ".balignw" => self.align_directive(text, rest, Unit::Bytes, 2),
            ".balignl" => self.align_directive(text, rest, Unit::Bytes, 4),
            ".set" | ".equ" | ".equiv" => self.set_directive(at, rest, name == ".equiv"),
            ".text" => self.named_section(".text", at),

            ".macro" => self.define_macro(at, rest),
            ".purgem" => self.purge_macro(rest),
            ".exitm" => self.exit_macro(at),
            ".altmacro" | ".noaltmacro" => self.set_altmacro(name == ".altmacro"),
            ".rept" | ".rep" => self.repeat(at, rest),
            ".irp" | ".irpc" => self.repeat_for_each(at, rest, name == ".irpc"),
            ".endm" | ".endmacro" => self.exit_macro(at),
            ".endr" => Err(Fault::new(at, "there is no `.rept`, `.irp` or `.irpc` for this to end")),
            ".else" | ".elseif" => self.end_taken_branch(at, rest, name == ".else"),
            ".endif" => self.end_condition(at),
            _ if is_condition(name) => self.begin_condition(name, at, rest),
            ".include" => self.include(at, rest),
            ".end" => self.end_source(),

            ".error" | ".err" | ".abort" => self.message(at, rest, FaultKind::Error),
            ".warning" => self.message(at, rest, FaultKind::Warning),
            ".print" => self.message(at, rest, FaultKind::Print),
            _ => self.object_directive(name, at, rest),
        }?;
        cursor.expect_end()
    }

    /// Handles the directives whose effect only an ELF file can represent, and reports unknown directives.
    fn object_directive(&mut self, name: &str, at: &'a str, rest: &mut Cursor<'a>) -> Result<'a> {
        self.is_plain = false;
        match name {
            ".section" => self.section_directive(rest),
            ".pushsection" => self.push_section(rest),
            ".popsection" => self.sections.pop(at),
            ".previous" => self.sections.go_back(at),
            ".data" => self.named_section(".data", at),
            ".rodata" => self.named_section(".rodata", at),
            ".bss" => self.named_section(".bss", at),

            ".globl" | ".global" => self.declare(rest, |it| it.binding = Some(elf::STB_GLOBAL)),
            ".weak" => self.declare(rest, |it| it.binding = Some(elf::STB_WEAK)),
            ".local" => self.declare(rest, |it| it.binding = Some(elf::STB_LOCAL)),
            ".protected" => self.declare(rest, |it| it.visibility = elf::STV_PROTECTED),
            ".hidden" => self.declare(rest, |it| it.visibility = elf::STV_HIDDEN),
            ".internal" => self.declare(rest, |it| it.visibility = elf::STV_INTERNAL),
            ".extern" => self.declare(rest, |_| ()),
            ".type" => self.type_directive(rest),
            ".size" => self.size_directive(rest),
            ".comm" | ".common" | ".lcomm" => self.common(rest, name == ".lcomm"),
            ".amdgpu_lds" => self.lds(rest),
            ".ident" => self.ident(at, rest),
            ".addrsig" | ".addrsig_sym" => self.address_significance(rest),

            ".amdgcn_target" => self.target_directive(rest).map_err(Fault::fatal),
            ".amdhsa_code_object_version" => self.version_directive(rest),
            ".amdhsa_kernel" => self.emitting(at, Data, |this| this.kernel(at, rest)),
            ".amdgpu_metadata" => self.metadata(at),
            ".amd_kernel_code_t"
            | ".amdgpu_hsa_kernel"
            | ".hsa_code_object_version"
            | ".hsa_code_object_isa"
            | ".amd_amdgpu_hsa_metadata" => {
                let message = format_args!(
                    "`{at}` belongs to code object version 2, which LLVM no longer writes for HSA; use `.amdhsa_kernel`"
                );
                Err(Fault::new(at, message).fatal())
            }
            ".amd_amdgpu_isa" | ".amdgpu_pal_metadata" | ".amd_amdgpu_pal_metadata" => Err(Fault::new(
                at,
                format_args!("`{at}` is for graphics shaders, and only HSA code objects are written"),
            )
            .fatal()),

            // With no number, `.file` only names the source.
            ".file" if rest.peek() == b'"' => rest.string().map(drop),
            _ if matches!(name, ".file" | ".loc" | ".loc_label") || name.starts_with(".cfi_") => {
                self.drop_debug_information(at);
                rest.take_rest();
                Ok(())
            }
            _ if name.starts_with(".amdhsa_") || name == ".end_amdhsa_kernel" => {
                Err(Fault::new(at, "this belongs in an `.amdhsa_kernel` block").of_kind(FaultKind::Widespread))
            }
            _ => Err(Fault::new(at, format_args!("unsupported directive `{at}`")).of_kind(FaultKind::Widespread)),
        }
    }

    pub(super) fn drop_debug_information(&mut self, at: &'a str) {
        if !std::mem::replace(&mut self.has_dropped_debug_information, true) {
            self.warn(at, "debug information is dropped");
        }
    }

    fn message(&mut self, at: &'a str, rest: &mut Cursor<'a>, kind: FaultKind) -> Result<'a> {
        let text = if rest.peek() == b'"' || kind == FaultKind::Print { rest.quoted()? } else { rest.take_rest() };
        let message = if text.is_empty() && kind != FaultKind::Print {
            format!("the source has `{at}` here")
        } else {
            text.to_owned()
        };
        self.report(Fault::new(at, message).of_kind(kind));
        Ok(())
    }

    fn end_source(&mut self) -> Result<'a> {
        self.conditions.clear();
        self.reader.stop();
        // A source that ends early after an `.error` may leave symbols undefined, so do not try to resolve them.
        self.is_stopped = self.has_errors();
        Ok(())
    }
}
