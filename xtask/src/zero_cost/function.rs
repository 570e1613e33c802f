//! The control flow of one function of x86-64 assembly.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

/// A function's instructions and labels, in order.
pub struct Function<'a>(Vec<&'a str>);

impl<'a> Function<'a> {
    pub fn find(assembly: &'a str, name: &str) -> Result<Self> {
        let (_, rest) = assembly.split_once(&format!("\n{name}:\n")).with_context(|| format!("no function {name}"))?;
        let lines = rest.lines().map(str::trim).take_while(|line| !line.starts_with(".Lfunc_end"));
        Ok(Self(lines.filter(|line| !line.starts_with('.') || line.ends_with(':')).collect()))
    }

    pub fn instructions(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().copied().filter(|line| !line.ends_with(':'))
    }

    /// Returns every instruction that lies on a call-free path from the entry to `ret`.
    pub fn without_calls(&self) -> Vec<&'a str> {
        let returns = |start| self.reachable(start).iter().any(|&index| self.0[index] == "ret");
        let kept = self.reachable(0).into_iter().filter(|&index| returns(index));
        kept.map(|index| self.0[index]).filter(|line| !line.ends_with(':')).collect()
    }

    fn reachable(&self, start: usize) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(index) = pending.pop() {
            if index < self.0.len() && seen.insert(index) {
                pending.extend(self.successors(index).into_iter().flatten());
            }
        }
        seen
    }

    /// Calls, jumps out of the function and jumps through a table all have no successor.
    fn successors(&self, index: usize) -> [Option<usize>; 2] {
        let (mnemonic, operand) = self.0[index].split_once('\t').unwrap_or((self.0[index], ""));
        let label = || self.0.iter().position(|line| line.strip_suffix(':') == Some(operand));
        match mnemonic {
            "call" | "ret" | "ud2" => [None, None],
            "jmp" => [label(), None],
            _ if mnemonic.starts_with('j') => [label(), Some(index + 1)],
            _ => [Some(index + 1), None],
        }
    }
}
