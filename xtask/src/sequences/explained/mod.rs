//! The differences from LLVM that `docs/hazards.md` lists. Each excuse must show that a case is of its kind.

mod additions;
mod faults;
#[cfg(test)]
mod tests;

pub use additions::{Reduced, local_addition, reduced_addition};
pub use faults::{Fault, fault};

type Excuse<T> = (&'static str, fn(&T) -> bool);

fn first_fit<T>(excuses: &[Excuse<T>], case: &T) -> Option<&'static str> {
    excuses.iter().find(|(_, fits)| fits(case)).map(|(name, _)| *name)
}

fn is_transcendental(statement: &str) -> bool {
    ["v_s_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_", "v_sin_", "v_cos_"]
        .iter()
        .any(|it| statement.starts_with(it))
}
