//! Gives each input to the library and to LLVM, and compares the answers.
//!
//! LLVM also decodes bytes that are not legal. Bytes count as legal only if LLVM's text for them assembles back to the
//! same bytes.

use amdgpu_isa::Target;
use anyhow::{Error, Result};

use super::{
    disagreement::{Disagreement, Kind},
    explained,
    ours::{Ours, Reading},
};
use crate::{
    oracle::{Accepted, Answer, Oracle},
    vector_format::Processor,
};

pub struct Verdict {
    /// LLVM's result, if LLVM considers the input legal.
    pub legal: Option<Accepted>,
    pub llvm_crashed: bool,
    pub ours: Ours,
    pub disagreement: Option<Disagreement>,
}

pub struct Comparison {
    processor: Processor,
    pub target: Target,
    pub oracle: Oracle,
}

impl Comparison {
    pub fn new(processor: &Processor) -> Result<Self> {
        let target = processor.target().map_err(Error::msg)?;
        Ok(Self { processor: processor.clone(), target, oracle: Oracle::new(processor)? })
    }

    pub fn texts(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Verdict>> {
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let llvm = self.oracle.assemble(&texts)?;
        let ours: Vec<Ours> = texts.iter().map(|text| Ours::assemble(self.target, text)).collect();
        let respelled = self.assemble_some((0..texts.len()).map(|row| {
            let printed = &ours[row].reading().filter(|_| llvm[row].accepted().is_none())?.text;
            explained::in_llvm_spelling(texts[row], printed, llvm[row].message())
        }))?;

        let rows = texts.into_iter().zip(llvm).zip(ours).zip(respelled);
        let verdicts = rows.map(|(((text, llvm), ours), second_opinion)| Verdict {
            legal: llvm.accepted().cloned(),
            llvm_crashed: llvm == Answer::Crashed,
            disagreement: judge_text(&llvm, &ours).map(|kind| Disagreement {
                processor: self.processor.clone(),
                kind,
                input: text.into(),
                text: text.into(),
                llvm,
                ours: ours.clone(),
                second_opinion,
            }),
            ours,
        });
        Ok(verdicts.collect())
    }

    /// Compares the first instruction of each input.
    pub fn bytes(&self, inputs: &[Vec<u8>]) -> Result<Vec<Verdict>> {
        self.compare_bytes(inputs, false)
    }

    /// Like `bytes`, for the output of LLVM's assembler. If LLVM has no disassembler for the processor, these bytes are
    /// assumed to be legal.
    pub fn assembled_bytes(&self, inputs: &[Vec<u8>]) -> Result<Vec<Verdict>> {
        self.compare_bytes(inputs, !self.oracle.has_disassembler()?)
    }

    fn compare_bytes(&self, inputs: &[Vec<u8>], known_legal: bool) -> Result<Vec<Verdict>> {
        let llvm = self.oracle.disassemble(inputs)?;
        let ours: Vec<Ours> = inputs.iter().map(|bytes| Ours::decode(self.target, bytes)).collect();
        let llvm_texts = llvm.iter().map(|answer| Some(answer.accepted()?.text.clone()));
        let reassembled = self.assemble_some(llvm_texts)?;
        let on_our_text = self.assemble_some(ours.iter().zip(&llvm).map(|(ours, llvm)| {
            let text = &ours.reading()?.text;
            llvm.accepted().is_none_or(|decoded| decoded.text != *text).then(|| text.clone())
        }))?;

        let changed = |row: &usize| ours[*row].bytes().is_some_and(|encoded| !inputs[*row].starts_with(encoded));
        let changed_rows: Vec<usize> = (0..inputs.len()).filter(changed).collect();
        let reread = self.oracle.disassemble(changed_rows.iter().filter_map(|row| ours[*row].bytes()))?;

        let verdicts = (0..inputs.len()).map(|row| {
            let evidence = Evidence {
                input: &inputs[row],
                known_legal,
                llvm: &llvm[row],
                reassembled: reassembled[row].as_ref(),
                ours: &ours[row],
                on_our_text: on_our_text[row].as_ref().or(reassembled[row].as_ref()),
                on_our_bytes: changed_rows.binary_search(&row).ok().map(|index| &reread[index]),
            };
            Verdict {
                legal: evidence.round_trip().cloned(),
                llvm_crashed: llvm[row] == Answer::Crashed,
                ours: ours[row].clone(),
                disagreement: evidence.judge(self.target).map(|kind| evidence.record(&self.processor, kind)),
            }
        });
        Ok(verdicts.collect())
    }

    fn assemble_some(&self, texts: impl Iterator<Item = Option<String>>) -> Result<Vec<Option<Answer>>> {
        let texts: Vec<Option<String>> = texts.collect();
        let mut answers = self.oracle.assemble(texts.iter().flatten())?.into_iter();
        Ok(texts.iter().map(|text| text.as_ref().and_then(|_| answers.next())).collect())
    }
}

fn judge_text(llvm: &Answer, ours: &Ours) -> Option<Kind> {
    if let Ours::Panicked(_) = ours {
        return Some(Kind::Panic);
    }
    match (llvm, ours.bytes()) {
        (Answer::Crashed, _) | (Answer::Refused(_), None) => None,
        (Answer::Refused(_), Some(_)) => Some(Kind::WeAccept),
        (Answer::Accepted(_), None) => Some(Kind::WeRefuse),
        (Answer::Accepted(theirs), Some(bytes)) => (theirs.bytes != bytes).then_some(Kind::OtherBytes),
    }
}

/// All the answers from the library and from LLVM about one input of bytes.
struct Evidence<'a> {
    input: &'a [u8],
    known_legal: bool,
    llvm: &'a Answer,
    /// The result of assembling LLVM's text with LLVM.
    reassembled: Option<&'a Answer>,
    ours: &'a Ours,
    /// The result of assembling our text with LLVM.
    on_our_text: Option<&'a Answer>,
    /// The result of disassembling our re-encoded bytes with LLVM, if they differ from the input.
    on_our_bytes: Option<&'a Answer>,
}

impl Evidence<'_> {
    fn round_trip(&self) -> Option<&Accepted> {
        let (decoded, again) = (self.llvm.accepted()?, self.reassembled?.accepted()?);
        // LLVM prints a reserved value as a comment, which its assembler then skips.
        let is_clean = again.warning.is_empty() && !decoded.text.contains("/*");
        (is_clean && again.bytes == decoded.bytes).then_some(decoded)
    }

    fn judge(&self, target: Target) -> Option<Kind> {
        if let Ours::Panicked(_) = self.ours {
            Some(Kind::Panic)
        } else if let Some(truth) = self.round_trip() {
            judge_legal(&truth.bytes, Some(&truth.text), self.ours)
        } else {
            let as_legal = self.known_legal.then(|| judge_legal(self.input, None, self.ours));
            as_legal.flatten().or_else(|| self.judge_our_claim(target, self.ours.reading()?))
        }
    }

    /// If we can encode the decoded instruction, we claim that it is legal, so LLVM should assemble our text for it.
    fn judge_our_claim(&self, target: Target, reading: &Reading) -> Option<Kind> {
        let encoded = reading.bytes.as_deref().ok()?;
        let theirs = match self.on_our_text? {
            Answer::Crashed => return None,
            Answer::Refused(_) => return Some(Kind::LlvmRefusesOurText),
            Answer::Accepted(theirs) => theirs,
        };
        if theirs.bytes != encoded {
            let parsers_agree = Ours::assemble(target, &reading.text).bytes() == Some(&theirs.bytes);
            return Some(if parsers_agree { Kind::OurTextLosesBits } else { Kind::LlvmAssemblesOurTextOtherwise });
        }
        let (before, after) = (self.llvm.accepted()?, self.on_our_bytes?.accepted());
        let llvm_means = self.reassembled?.accepted()?;
        let reads_otherwise = after.is_none_or(|after| after.text != before.text);
        (reads_otherwise && llvm_means.bytes != encoded && llvm_means.text != theirs.text)
            .then_some(Kind::WeDropBitsThatLlvmReads)
    }

    fn record(&self, processor: &Processor, kind: Kind) -> Disagreement {
        let (theirs, ours) = (self.llvm.accepted(), self.ours.reading());
        let size = theirs.map(|decoded| decoded.bytes.len()).max(ours.and_then(|reading| reading.size));
        let text = ours.map(|reading| &reading.text).or(theirs.map(|decoded| &decoded.text));
        Disagreement {
            processor: processor.clone(),
            kind,
            input: hex::encode(size.and_then(|size| self.input.get(..size)).unwrap_or(self.input)),
            text: text.cloned().unwrap_or_default(),
            llvm: self.llvm.clone(),
            ours: self.ours.clone(),
            second_opinion: self.on_our_text.filter(|answer| ours.is_some() && *answer != self.llvm).cloned(),
        }
    }
}

fn judge_legal(bytes: &[u8], text: Option<&str>, ours: &Ours) -> Option<Kind> {
    let Some(reading) = ours.reading() else { return Some(Kind::WeCannotDecode) };
    if reading.size != Some(bytes.len()) {
        return Some(Kind::OtherSize);
    }
    if text.is_some_and(|text| text != reading.text) {
        return Some(Kind::OtherText);
    }
    match &reading.bytes {
        Ok(encoded) => (encoded != bytes).then_some(Kind::EncodesOtherwise),
        Err(_) => Some(Kind::WeCannotEncode),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TARGET: Target = Target::GFX1100;
    const ADD: (&str, &str) = ("01040006", "v_add_f32_e32 v0, s1, v2");
    const SUBTRACT: (&str, &str) = ("01040008", "v_sub_f32_e32 v0, s1, v2");

    fn accepts((bytes, text): (&str, &str)) -> Answer {
        format!("ok\t{bytes}\t{text}\tFORM\t").parse().unwrap()
    }

    fn refuses() -> Answer {
        Answer::Refused("no".into())
    }

    /// Judges our decoding of `input`, given LLVM's decoding, its reassembly, and its answer to our text.
    fn judge(input: &str, [llvm, reassembled, on_our_text]: [Answer; 3]) -> Option<Kind> {
        let input = &hex::decode(input).unwrap();
        let ours = &Ours::decode(TARGET, input);
        let (reassembled, on_our_text) = (Some(&reassembled), Some(&on_our_text));
        let on_our_bytes = None;
        Evidence { input, known_legal: false, llvm: &llvm, reassembled, ours, on_our_text, on_our_bytes }.judge(TARGET)
    }

    #[test]
    fn text_is_judged_in_both_directions() {
        let [legal, illegal] = [ADD.1, "nonsense"].map(|text| Ours::assemble(TARGET, text));
        assert_eq!(judge_text(&accepts(ADD), &legal), None);
        assert_eq!(judge_text(&refuses(), &illegal), None);
        assert_eq!(judge_text(&Answer::Crashed, &legal), None);
        assert_eq!(judge_text(&accepts(SUBTRACT), &legal), Some(Kind::OtherBytes));
        assert_eq!(judge_text(&accepts(ADD), &illegal), Some(Kind::WeRefuse));
        assert_eq!(judge_text(&refuses(), &legal), Some(Kind::WeAccept));
    }

    #[test]
    fn bytes_that_round_trip_are_the_truth() {
        let round_trip = |row| [accepts(row), accepts(row), accepts(row)];
        assert_eq!(judge(ADD.0, round_trip(ADD)), None);
        assert_eq!(judge(ADD.0, round_trip((ADD.0, SUBTRACT.1))), Some(Kind::OtherText));
        assert_eq!(judge("ffffffff", round_trip(("ffffffff", ADD.1))), Some(Kind::WeCannotDecode));
    }

    #[test]
    fn bits_may_be_dropped_only_if_llvm_reads_the_same_without_them() {
        // The third source field is not 0.
        let (input, encoded) = ("000003d501040400", ("000003d501040000", "v_add_f32_e64 v0, s1, s2"));
        let (ours, same) = (&Ours::decode(TARGET, &hex::decode(input).unwrap()), &accepts(encoded));
        let judge = |llvm_text| {
            let (input, llvm) = (&hex::decode(input).unwrap(), &accepts(("000003d501040400", llvm_text)));
            let (reassembled, on_our_text, on_our_bytes) = (Some(&accepts(SUBTRACT)), Some(same), Some(same));
            Evidence { input, known_legal: false, llvm, reassembled, ours, on_our_text, on_our_bytes }.judge(TARGET)
        };
        assert_eq!(judge(encoded.1), None);
        assert_eq!(judge("v_add_f32_e64 v0, s1, s2 other"), Some(Kind::WeDropBitsThatLlvmReads));
    }

    #[test]
    fn other_bytes_bind_us_only_if_we_encode_them() {
        assert_eq!(judge("ffffffff", [accepts(("ffffffff", ADD.1)), refuses(), refuses()]), None);
        assert_eq!(judge(ADD.0, [refuses(), refuses(), accepts(ADD)]), None);
        assert_eq!(judge(ADD.0, [refuses(), refuses(), refuses()]), Some(Kind::LlvmRefusesOurText));
        let otherwise = judge(ADD.0, [refuses(), refuses(), accepts(SUBTRACT)]);
        assert_eq!(otherwise, Some(Kind::LlvmAssemblesOurTextOtherwise));
    }
}
