//! Picks the same shape as LLVM for a statement, or for the two statements of a pair.

use super::{ParseError, ParseErrorKind, Result, Statement, bind::Misfit};
use crate::{
    encode::general::{self, Shapes},
    instruction::{Parts, SECOND_HALF},
    isa::{SOURCE_BANKS, rule},
    legality::{EncodeError, OperandRule, depth},
    target::Target,
};

/// Returns the instruction in the first shape that fits. If none fits, returns the error of the one that got furthest.
pub(super) fn resolve(target: &Target, first: &Statement, second: Option<&Statement>) -> Result<Parts> {
    let blank = Parts { partner: second.map(|it| it.mnemonic.opcode), ..Parts::new(first.mnemonic.opcode) };
    let usable = target.shapes(blank.opcode).iter().filter(|shape| {
        first.mnemonic.allows(shape) && !shape.has(rule::SECOND_HALF) && first.mnemonic.is_dual == second.is_some()
    });
    let candidates = usable.filter_map(|shape| match blank.partner {
        Some(partner) => Some((shape, Some(general::second_half(target, partner, shape)?))),
        None => Some((shape, None)),
    });
    // In a pair, `neg` is folded into a constant only if VOPD3, which has bits for it, does not fit.
    let is_wide = |shapes: &Shapes| shapes.0.has(rule::WIDE_PAIR);
    let wide_fits = second.is_some()
        && candidates.clone().filter(is_wide).any(|shapes| {
            attempt(target, blank, shapes, (first, second), false).map_or_else(|it| has_the_classes(&it), |_| true)
        });

    let mut furthest: Option<Misfit> = None;
    for shapes in candidates {
        match attempt(target, blank, shapes, (first, second), !wide_fits) {
            Ok(instruction) => return Ok(instruction),
            // VOPD3 has the same source register banks, so trying it cannot avoid this conflict.
            Err((_, error)) if matches!(broken_rule(&error), Some(OperandRule::Bank { banks }) if banks == SOURCE_BANKS[0]) =>
            {
                return Err(error);
            }
            Err(misfit) if furthest.as_ref().is_none_or(|(depth, _)| misfit.0 > *depth) => furthest = Some(misfit),
            Err(_) => {}
        }
    }
    Err(furthest.map(|(_, error)| error).unwrap_or_else(|| {
        let error = general::no_shape(target, &Parts { form: first.mnemonic.asked_form(), ..blank });
        ParseError { kind: ParseErrorKind::Illegal(error), span: first.name.clone() }
    }))
}

/// Whether the shape accepted the class of every operand, and failed only on a further rule.
fn has_the_classes((reached, error): &Misfit) -> bool {
    *reached >= depth::RULES || broken_rule(error) == Some(OperandRule::SourceModifier)
}

fn broken_rule(error: &ParseError) -> Option<OperandRule> {
    match error.kind {
        ParseErrorKind::Illegal(EncodeError::Operand { rule, .. }) => Some(rule),
        _ => None,
    }
}

fn attempt(
    target: &Target,
    blank: Parts,
    shapes: Shapes,
    (first, second): (&Statement, Option<&Statement>),
    may_absorb: bool,
) -> core::result::Result<Parts, Misfit> {
    let mut instruction = Parts { form: Some(shapes.0.form), ..blank };
    let halves = [Some((first, shapes.0, 0)), second.zip(shapes.1).map(|(half, shape)| (half, shape, SECOND_HALF))];
    for (statement, shape, base) in halves.into_iter().flatten() {
        statement.bind(target, shape, &mut instruction, base, may_absorb)?;
    }
    let Err(failure) = general::encode_in(target, &instruction, shapes) else { return Ok(instruction) };
    let span = match failure.error {
        EncodeError::Operand { index, .. } => {
            let mut tokens = halves.into_iter().flatten().flat_map(|(statement, shape, _)| statement.tokens(shape));
            tokens.nth(index.into()).and_then(|(_, token)| token).map(|token| token.span.clone())
        }
        EncodeError::Modifier { modifier, .. } => second.unwrap_or(first).mention(modifier).map(|it| it.span.clone()),
        _ => None,
    };
    Err((
        failure.depth,
        ParseError { kind: ParseErrorKind::Illegal(failure.error), span: span.unwrap_or(first.name.clone()) },
    ))
}
