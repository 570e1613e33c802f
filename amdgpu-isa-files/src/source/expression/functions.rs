//! The functions that LLVM allows in expressions. Clang uses them to compute a kernel's register counts.

use amdgpu_isa::Target;
use amdgpu_isa::abi::values as abi;

use crate::source::descriptor::special_sgprs;

#[derive(Clone, Copy)]
pub enum Function {
    Max,
    Or,
    AlignTo,
    ExtraSgprs,
    TotalVgprs,
    Occupancy,
}

impl Function {
    /// Looks up a function by name, and returns it with its number of arguments if that is fixed.
    pub fn named(name: &str) -> Option<(Self, Option<usize>)> {
        Some(match name {
            "max" => (Self::Max, None),
            "or" => (Self::Or, None),
            "alignto" => (Self::AlignTo, Some(2)),
            "extrasgprs" => (Self::ExtraSgprs, Some(3)),
            "totalnumvgprs" => (Self::TotalVgprs, Some(2)),
            "occupancy" => (Self::Occupancy, Some(7)),
            _ => return None,
        })
    }

    /// Evaluates the function. Returns `None` on division by zero.
    pub fn apply(self, target: Target, arguments: &[i64]) -> Option<i64> {
        match (self, arguments) {
            (Self::Max, _) => arguments.iter().copied().max(),
            (Self::Or, _) => arguments.iter().copied().reduce(|all, next| all | next),
            (Self::AlignTo, &[value, alignment]) => align(value, alignment),
            (Self::ExtraSgprs, &[vcc, flat_scratch, xnack]) => {
                Some(special_sgprs(target, vcc != 0, flat_scratch != 0, xnack != 0).into())
            }
            (Self::TotalVgprs, &[agprs, vgprs]) => match abi::accum_granule(target) {
                granule @ 1.. if agprs != 0 => Some(align(vgprs, granule.into())?.wrapping_add(agprs)),
                _ => Some(vgprs.max(agprs)),
            },
            (Self::Occupancy, &[most, granule, all_vgprs, generation, start, sgprs, vgprs]) => {
                let by_sgprs = if sgprs == 0 { start } else { waves_by_sgprs(sgprs, generation).unwrap_or(most) };
                let by_vgprs = match vgprs {
                    0 => start,
                    _ if vgprs < granule => most,
                    _ => all_vgprs.checked_div(align(vgprs, granule)?)?.max(1).min(most),
                };
                Some(start.min(by_sgprs).min(by_vgprs))
            }
            _ => None,
        }
    }
}

fn align(value: i64, alignment: i64) -> Option<i64> {
    value.cast_unsigned().checked_next_multiple_of(alignment.cast_unsigned()).map(u64::cast_signed)
}

/// Returns the SGPR limit on waves as LLVM's `occupancy` function defines it, or `None` if there is no limit.
/// It ignores the target: `generation` is an argument of that function, in LLVM's own numbering.
fn waves_by_sgprs(sgprs: i64, generation: i64) -> Option<i64> {
    const GFX8: i64 = 7;
    const GFX10: i64 = 9;
    const MOST_WAVES: i64 = 10;
    let steps: &[i64] = match generation {
        GFX10.. => return None,
        GFX8.. => &[80, 88, 100],
        _ => &[48, 56, 64, 72, 80],
    };
    Some(MOST_WAVES - steps.partition_point(|&step| step < sgprs) as i64)
}
