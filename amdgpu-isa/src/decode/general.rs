//! The general path. It finds the opcode, and decodes with the first of the opcode's shapes that the bits fit.

use super::{DecodeError, decoder::Decoder, generated::decode_in, opcode_table::OpcodeTable};
use crate::{
    encode::MAX_WORDS,
    instruction::Parts,
    isa::{Frame, Opcode, Shape, Words, rule},
    operand::packed::Dialect,
    target::Target,
};

#[inline(never)]
pub(crate) const fn decode(target: &Target, bytes: &[u8]) -> Result<(Parts, usize), DecodeError> {
    let mut words = Words::ZERO;
    let (chunks, _) = bytes.as_chunks::<4>();
    let available = if chunks.len() < MAX_WORDS { chunks.len() } else { MAX_WORDS };
    each!(index < available => { words.0[index] = u32::from_le_bytes(chunks[index]) });
    if available == 0 {
        return Err(DecodeError::Truncated { needs: 4 });
    }
    let input = Input { target, words, available };
    let (first, shape, literal_words) = tri!(input.half(None));
    let (parts, _, literal_words) =
        if shape.is_dual() { tri!(input.half(Some((first, literal_words)))) } else { (first, shape, literal_words) };
    Ok((parts, 4 * (shape.frame.get().words as usize + literal_words)))
}

struct Input<'a> {
    target: &'a Target,
    /// The input, padded with zeros after the first `available` words.
    words: Words,
    available: usize,
}

/// The instruction so far, the last shape that was decoded, and the number of literal words.
type Decoded = (Parts, &'static Shape, usize);

impl Input<'_> {
    /// Decodes an instruction, or adds the second half to the first half of a pair.
    const fn half(&self, first: Option<(Parts, usize)>) -> Result<Decoded, DecodeError> {
        let mut error = DecodeError::UnknownOpcode { word: self.words.0[0] };
        let table = OpcodeTable::of(self.target, self.words.0[0]);
        let table = if first.is_some() { table.second_half.get() } else { table };
        let key = table.key.get(&self.words) as usize;
        if let Some((opcode, _)) = table.get(key) {
            if let Some(decoded) = self.try_opcode(opcode, first, &mut error) {
                return Ok(decoded);
            }
            each!(&(its_key, rival) in table.rivals => {
                if its_key as usize == key && let Some(decoded) = self.try_opcode(rival, first, &mut error) {
                    return Ok(decoded);
                }
            });
        }
        Err(error)
    }

    const fn try_opcode(
        &self,
        opcode: Opcode,
        first: Option<(Parts, usize)>,
        error: &mut DecodeError,
    ) -> Option<Decoded> {
        let (entry, bits) = (self.target.entry(opcode), self.words.bits());
        let known = if self.available < 4 { (1 << (32 * self.available)) - 1 } else { u128::MAX };
        each!(shape in self.target.shapes(opcode) => {
            let frame = shape.frame.get();
            if (bits ^ frame.bits) & frame.fixed & known != 0 || shape.has(rule::SECOND_HALF) != first.is_some() {
                continue;
            }
            let identity = frame.fixed | frame.op.spread(u64::MAX);
            if (bits ^ frame.bits_with(entry.op())) & identity & known != 0 || !self.target.meets(shape.requires) {
                continue;
            }
            let (parts, literal_words) = match first {
                Some((first, words)) => (Parts { partner: Some(opcode), ..first }, words),
                None => (Parts { form: Some(shape.form), dialect: self.filling(frame), ..Parts::new(opcode) }, 0),
            };
            match self.try_shape(Decoder::new(self.target, &self.words, shape, parts, literal_words)) {
                Ok(decoded) => return Some(decoded),
                // A later shape, such as DPP, is more specific, so its error replaces any but a truncation error.
                Err(_) if matches!(error, DecodeError::Truncated { .. }) => {}
                Err(latest) => *error = latest,
            }
        });
        None
    }

    /// Returns the dialect that records the contents of the unused fields, if they are what other targets would write.
    const fn filling(&self, frame: &Frame) -> Dialect {
        let found = self.words.bits() as u64 & frame.filled;
        match self.target.fills {
            _ if frame.filler == 0 => Dialect::RAW,
            true if found == 0 => Dialect::UNFILLED,
            false if found == frame.filler => Dialect::FILLED,
            _ => Dialect::RAW,
        }
    }

    const fn try_shape(&self, mut decoder: Decoder) -> Result<Decoded, DecodeError> {
        tri!(self.check_size(&decoder));
        decode_in(decoder.shape.encoding, &mut decoder, &self.words);
        tri!(decoder.finish());
        tri!(self.check_size(&decoder));
        Ok((decoder.parts, decoder.shape, decoder.literal_words))
    }

    const fn check_size(&self, decoder: &Decoder) -> Result<(), DecodeError> {
        let words = decoder.shape.frame.get().words as usize + decoder.literal_words;
        if words > self.available { Err(DecodeError::Truncated { needs: 4 * words as u8 }) } else { Ok(()) }
    }
}
