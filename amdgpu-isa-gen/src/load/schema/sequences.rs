//! The entries that say which sequences of instructions are safe. `docs/hazard-spec.md` explains the keys.

use super::*;

entries! {
    Group {
        is: PerGen<Words>,
        when: Option<Word>,
        built_in: bool,
        from_flow: bool,
    }
    Passes {
        is: Words,
        passes: PerGen<u8>,
        requires: Words,
    }
    Banks {
        is: Words,
        src0: Words,
        src1: Words,
        src2: Words,
        dst: Words,
    }
    State {
        set_by: Word,
        cleared_by: Words,
    }
    Queue {
        like: Option<Word>,
        counter: PerGen<Word>,
        is: PerGen<Words>,
        order: Option<Word>,
        with: Option<Word>,
        stalls_when_full: Option<bool>,
        implied_by: Option<Word>,
        unless: Option<Word>,
        drained_by: PerGen<Words>,
    }
    Hazard {
        like: Option<Word>,
        doc: Option<Word>,
        advice: Option<Word>,
        kind: Option<Word>,
        warning: Option<bool>,
        warns_beyond: Option<u8>,
        available: PerGen<()>,
        requires: PerGen<Words>,
        chips: PerGen<Words>,
        assuming: Option<Word>,
        during: Option<Word>,
        first: PerGen<Word>,
        alone: Option<bool>,
        via: PerGen<Word>,
        second: PerGen<Word>,
        second_within: Option<u8>,
        then: PerGen<Word>,
        overlap: Option<Word>,
        opcode: Option<Word>,
        last_vgpr: Option<u8>,
        wait_states: PerGen<Constant>,
        between: PerGen<Constant>,
        of: PerGen<Word>,
        until: PerGen<Word>,
        overwritten_by: PerGen<Words>,
        queues: PerGen<Words>,
        in_order_with: PerGen<Words>,
        waits_by_itself: PerGen<Words>,
        wait: PerGen<Words>,
        in_order: Option<bool>,
        remedy: PerGen<Words>,
        swap_with: Option<Word>,
        place: Option<Word>,
    }
}
