//! Picks the shape that LLVM would for a statement, or for a pair of them.

use super::{ParseError, ParseErrorKind, Result, Statement, bind::Misfit};
use crate::{
    encode::general::{self, Shapes},
    instruction::{Parts, SECOND_HALF},
    isa::{SOURCE_BANKS, rule},
    legality::{EncodeError, OperandRule, depth},
    target::Target,
};

/// Takes the first shape that fits, or reports the one that came nearest.
pub(super) fn resolve(target: &Target, first: &Statement, second: Option<&Statement>) -> Result<Parts> {
    let blank = Parts { partner: second.map(|it| it.mnemonic.opcode), ..Parts::new(first.mnemonic.opcode) };
    let usable = target.shapes(blank.opcode).iter().filter(|shape| {
        first.mnemonic.allows(shape) && !shape.has(rule::SECOND_HALF) && first.mnemonic.is_dual == second.is_some()
    });
    let candidates = usable.filter_map(|shape| match blank.partner {
        Some(partner) => Some((shape, Some(general::second_half(target, partner, shape)?))),
        None => Some((shape, None)),
    });
    // A pair takes `neg` into a constant only if its long form, which has bits for it, does not fit.
    let is_wide = |shapes: &Shapes| shapes.0.has(rule::WIDE_PAIR);
    let wide_fits = second.is_some()
        && candidates.clone().filter(is_wide).any(|shapes| {
            attempt(target, blank, shapes, (first, second), false).map_or_else(|it| has_the_classes(&it), |_| true)
        });

    let mut furthest: Option<Misfit> = None;
    for shapes in candidates {
        match attempt(target, blank, shapes, (first, second), !wide_fits) {
            Ok(instruction) => return Ok(instruction),
            // The long form has the same ports for its sources, so it is no way out.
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

/// Whether a shape failed only on a rule, with each operand of a class that it takes.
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
