//! The entries that define the idioms for each generation. `docs/idiom-spec.md` explains the keys.

use super::*;

entries! {
    Idiom {
        operands: Words,
        temporaries: Words,
        instead_of: Option<Word>,
        code: PerGen<Word>,
    }
    Counterpart {
        of: Words,
        is: Words,
    }
}
