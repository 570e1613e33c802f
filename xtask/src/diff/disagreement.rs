//! One input on which the library and LLVM differ.

use std::fmt;

use amdgpu_isa::{EncodeError, text::ParseErrorKind};

use super::ours::Ours;
use crate::{oracle::Answer, vector_format::Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Panic,

    // The input is text.
    WeRefuse,
    WeAccept,
    OtherBytes,

    // The input is bytes that round-trip in LLVM.
    WeCannotDecode,
    OtherSize,
    OtherText,
    WeCannotEncode,
    EncodesOtherwise,

    // The input is any other bytes that we decode and encode.
    LlvmRefusesOurText,
    LlvmAssemblesOurTextOtherwise,
    OurTextLosesBits,
    WeDropBitsThatLlvmReads,

    // Found by `--opcodes`.
    UnknownProcessor,
    UnconfirmedForm,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Panic => "we panic",
            Self::WeRefuse => "text: we refuse what LLVM accepts",
            Self::WeAccept => "text: we accept what LLVM refuses",
            Self::OtherBytes => "text: we assemble other bytes",
            Self::WeCannotDecode => "legal bytes: we do not decode them",
            Self::OtherSize => "legal bytes: we decode another length",
            Self::OtherText => "legal bytes: we print other text",
            Self::WeCannotEncode => "legal bytes: we decode but do not encode them",
            Self::EncodesOtherwise => "legal bytes: we decode them and encode others",
            Self::LlvmRefusesOurText => "bytes that we encode: LLVM refuses our text",
            Self::LlvmAssemblesOurTextOtherwise => "bytes that we encode: LLVM assembles our text otherwise than we do",
            Self::OurTextLosesBits => "bytes that we encode: our text gives other bytes, here and in LLVM",
            Self::WeDropBitsThatLlvmReads => "bytes that we encode: we drop bits that LLVM reads",
            Self::UnknownProcessor => "we do not know the processor",
            Self::UnconfirmedForm => "we list a form, and LLVM confirms no example of it",
        })
    }
}

#[derive(Clone)]
pub struct Disagreement {
    pub processor: Processor,
    pub kind: Kind,
    /// Text, or bytes in hex.
    pub input: String,
    /// The input if it is text, or else the disassembly of the input.
    pub text: String,
    /// LLVM's answer to the input.
    pub llvm: Answer,
    pub ours: Ours,
    /// LLVM's answer to a second text. If the input is bytes, that text is our disassembly. If the input is text that
    /// only we accept, it is the input rewritten in LLVM's spelling.
    pub second_opinion: Option<Answer>,
}

impl Disagreement {
    /// Returns LLVM's error or warning from the second opinion if there is one, or else from its first answer.
    pub fn llvm_message(&self) -> &str {
        self.second_opinion.as_ref().unwrap_or(&self.llvm).message()
    }

    /// Returns our encoding error, if we refuse the text because it breaks a rule.
    pub fn refusal(&self) -> Option<EncodeError> {
        match self.processor.target().ok()?.parse(&self.text).err()?.kind() {
            ParseErrorKind::Illegal(error) if self.kind == Kind::WeRefuse => Some(error),
            _ => None,
        }
    }

    /// Whether LLVM's bytes encode something other than the instruction that LLVM parsed. This uses our decoder, which
    /// the run also compares with LLVM's on the same bytes.
    pub fn llvm_bytes_differ_from_its_text(&self) -> bool {
        let (Some(theirs), Ok(target)) = (self.llvm.accepted(), self.processor.target()) else { return false };
        let decoded = Ours::decode(target, &theirs.bytes);
        decoded.reading().is_none_or(|it| it.text != theirs.text || it.size != Some(theirs.bytes.len()))
    }

    /// Whether we assemble LLVM's printed text to LLVM's bytes, so that only the input's spelling is in dispute.
    pub fn we_agree_on_llvm_text(&self) -> bool {
        let (Some(theirs), Ok(target)) = (self.llvm.accepted(), self.processor.target()) else { return false };
        Ours::assemble(target, &theirs.text).bytes() == Some(&theirs.bytes)
    }

    /// The message of the side that refused, if one did.
    pub fn cause(&self) -> &str {
        match self.kind {
            Kind::WeAccept | Kind::LlvmRefusesOurText => self.llvm_message(),
            _ => self.ours.message(),
        }
    }

    /// Returns the lines of a report: the input, and then each answer with a label.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("{}  {}", self.processor, self.input)];
        lines.push(format!("LLVM: {}", self.llvm));
        lines.push(format!("ours: {}", self.ours));
        lines.extend(self.second_opinion.as_ref().map(|answer| format!("LLVM on our text: {answer}")));
        lines
    }
}
