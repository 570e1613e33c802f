//! Where LLVM's result waits longer than the code that it was given.

use std::{collections::BTreeMap, fmt};

use amdgpu_isa::{Code, Target, sequence::Options};
use anyhow::Result;

use super::{llvm::Llvm, text};

/// The waits, nops and other remedies that stand before one instruction or label.
#[derive(Clone, Default)]
pub struct Gap {
    pub remedies: Vec<String>,
    pub next: String,
}

/// A gap that LLVM has made stricter.
pub struct Addition {
    pub target: Target,
    /// All of our gaps, and the position of this one.
    pub ours: Vec<Gap>,
    pub position: usize,
    pub theirs: Gap,
}

/// Mends each sequence, and gives what LLVM's passes add to the result.
pub fn to_mended(llvm: &Llvm, target: Target, sequences: &[String]) -> Result<Vec<Vec<Addition>>> {
    let ours = sequences.iter().map(|sequence| mended(target, sequence)).collect::<Result<Vec<_>>>()?;
    let theirs = llvm.mend(target, None, &ours.iter().map(text::show).collect::<Vec<_>>())?;
    Ok(ours.iter().zip(&theirs).map(|(ours, theirs)| additions(ours, theirs)).collect())
}

pub fn mended(target: Target, sequence: &str) -> Result<Code> {
    let mut asm = text::assemble(target, sequence);
    asm.mend(&Options::new())?;
    Ok(asm.finish()?)
}

pub fn additions(ours: &Code, theirs: &Code) -> Vec<Addition> {
    let (target, ours) = (ours.target(), gaps(ours));
    let mut additions = Vec::new();
    for (position, (our, their)) in ours.iter().zip(gaps(theirs)).enumerate() {
        let is_rewritten = our.operation() != their.operation();
        if is_rewritten || !their.stricter_counters(our).is_empty() || their.wait_states() > our.wait_states() {
            additions.push(Addition { target, ours: ours.clone(), position, theirs: their });
        }
        // The rest no longer lines up.
        if is_rewritten {
            break;
        }
    }
    additions
}

fn gaps(code: &Code) -> Vec<Gap> {
    let mut gaps = vec![Gap::default()];
    for statement in text::show(code).split(text::SEPARATOR) {
        let last = gaps.len() - 1;
        if is_remedy(statement) {
            gaps[last].remedies.push(statement.into());
        } else {
            gaps[last].next = statement.into();
            gaps.push(Gap::default());
        }
    }
    gaps
}

fn is_remedy(statement: &str) -> bool {
    let operands = statement.split_once(' ').and_then(|(_, operands)| operands.split_once(", "));
    let moves_nothing = statement.contains("_mov_b") && operands.is_some_and(|(to, from)| to == from || to == "null");
    moves_nothing || ["s_wait", "s_nop", "v_nop", "s_dcache_wb"].iter().any(|start| statement.starts_with(start))
}

impl Addition {
    pub fn our_gap(&self) -> &Gap {
        &self.ours[self.position]
    }

    /// The counters that LLVM waits for more strictly.
    pub fn counters(&self) -> Vec<&str> {
        self.theirs.stricter_counters(self.our_gap())
    }

    /// The remedies that LLVM has more of than we do.
    pub fn added(&self) -> Vec<&str> {
        let mut added: Vec<_> = self.theirs.remedies.iter().map(String::as_str).collect();
        for remedy in &self.our_gap().remedies {
            added.iter().position(|it| it == remedy).map(|position| added.remove(position));
        }
        added
    }

    /// The whole of our sequence.
    pub fn statements(&self) -> Vec<&str> {
        let statements = self.ours.iter().flat_map(|gap| gap.remedies.iter().chain([&gap.next]));
        statements.map(String::as_str).filter(|it| !it.is_empty()).collect()
    }

    /// Whether both are stricter in the same counters before the same instruction, whatever its label's number.
    pub fn is_like(&self, other: &Self) -> bool {
        let [this, that] = [self, other].map(|it| it.our_gap().operation().split(" L").next());
        this == that && self.counters() == other.counters()
    }
}

impl Gap {
    /// The next instruction, less its own waits.
    fn operation(&self) -> &str {
        self.next.split(" wait_").next().unwrap_or_default()
    }

    pub fn wait_states(&self) -> u32 {
        let extra = |remedy: &String| remedy.strip_prefix("s_nop ").and_then(number).unwrap_or(0);
        self.remedies.iter().map(|remedy| 1 + extra(remedy)).sum()
    }

    /// What it brings each counter down to.
    pub fn counts(&self) -> BTreeMap<&str, u32> {
        let own_waits = self.next.split(' ').filter_map(|word| word.strip_prefix("wait_")?.split_once(':'));
        let mut all: Vec<_> = own_waits.map(|(name, count)| (name, number(count))).collect();
        for (mnemonic, operands) in self.remedies.iter().filter_map(|remedy| remedy.split_once(' ')) {
            let named = operands.split(' ').filter_map(|word| word.strip_suffix(')')?.split_once('('));
            all.extend(named.map(|(name, count)| (name.trim_start_matches("depctr_"), number(count))));
            // The mnemonic names the counters, and each has a byte of the immediate.
            let names = mnemonic.strip_prefix("s_wait").unwrap_or_default().rsplit('_').filter(|name| name.len() > 3);
            let bits = operands.rsplit(' ').next().and_then(number);
            all.extend((0..).zip(names).map(|(byte, name)| (name, bits.map(|bits| bits >> (8 * byte) & 0xff))));
        }
        let mut counts = BTreeMap::new();
        for (name, count) in all.into_iter().filter_map(|(name, count)| Some((name, count?))) {
            counts.entry(name).and_modify(|known: &mut u32| *known = count.min(*known)).or_insert(count);
        }
        counts
    }

    pub fn stricter_counters(&self, other: &Self) -> Vec<&str> {
        let others = other.counts();
        let stricter = self.counts().into_iter().filter(|(name, count)| others.get(name).is_none_or(|it| count < it));
        stricter.map(|(name, _)| name).collect()
    }
}

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}

impl fmt::Display for Addition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ours, theirs) = (&self.ours[self.position], &self.theirs);
        write!(f, "{:?} `{}` for our {:?} `{}`", theirs.remedies, theirs.next, ours.remedies, ours.next)
    }
}
