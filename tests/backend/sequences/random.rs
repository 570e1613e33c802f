//! Seeded random sequences, with branches and loops.

use amdgpu_isa::{Target, WaveSize};
use fastrand::Rng;

use super::text::SEPARATOR;

/// A chip for each set of rules.
pub const CHIPS: &str =
    "gfx600 gfx700 gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1150 gfx1200 gfx1250";

const BRANCHES: [&str; 5] = ["s_cbranch_scc1", "s_cbranch_scc0", "s_cbranch_vccz", "s_cbranch_execz", "s_branch"];

/// Each of some chips, in each wave size that it has.
pub fn targets(chips: &str) -> Vec<Target> {
    let chips =
        chips.split([' ', ',']).map(|name| name.parse::<Target>().unwrap_or_else(|error| panic!("{name}: {error}")));
    let sizes = |chip: Target| [WaveSize::Wave32, WaveSize::Wave64].map(|size| chip.with_wave_size(size).ok());
    chips.flat_map(sizes).flatten().collect()
}

pub struct Generator {
    target: Target,
    rng: Rng,
    templates: Vec<&'static str>,
}

impl Generator {
    pub fn new(target: Target, seed: u64) -> Self {
        let mut generator = Self { target, rng: Rng::with_seed(seed), templates: Vec::new() };
        let lines = include_str!("templates.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        // GFX12 takes the old wait, but as a wait for everything.
        let has_own_waits = target.parse("s_wait_loadcnt 0").is_ok();
        let lines = lines.filter(|line| !(has_own_waits && line.starts_with("s_waitcnt ")));
        generator.templates = lines.filter(|line| generator.instruction(line).is_some()).collect();
        generator
    }

    /// Generates a sequence from only a few kinds of instruction, so that they interact in many ways.
    pub fn sequence(&mut self, longest: usize) -> String {
        let kinds: Vec<_> =
            (0..self.rng.usize(2..=6)).filter_map(|_| self.rng.choice(self.templates.iter().copied())).collect();
        let mut statements = Vec::new();
        for _ in 0..self.rng.usize(2..=longest) {
            let template = kinds[self.rng.usize(..kinds.len())];
            statements.extend(self.instruction(template));
        }
        for label in 1..=self.rng.usize(..=longest / 4) {
            let branch = BRANCHES[self.rng.usize(..BRANCHES.len())];
            statements.insert(self.rng.usize(..=statements.len()), format!("L{label}:"));
            let position = self.rng.usize(..=statements.len());
            statements.insert(position, format!("{branch} L{label}"));
            // LLVM skips unreachable code, so the code after a jump must be made reachable.
            if branch == "s_branch" {
                statements[position] += &format!("{SEPARATOR}L{label}000:");
                statements.insert(self.rng.usize(..=position), format!("s_cbranch_scc1 L{label}000"));
            }
        }
        statements.push("s_endpgm".into());
        statements.join(SEPARATOR)
    }

    fn instruction(&mut self, template: &str) -> Option<String> {
        const TRIES: usize = 8;
        (0..TRIES).find_map(|_| {
            let text = self.fill(template);
            self.target.parse(&text).is_ok_and(|it| self.target.encode(&it).is_ok()).then_some(text)
        })
    }

    fn fill(&mut self, template: &str) -> String {
        let mut text = String::new();
        for piece in template.split('{') {
            match piece.split_once('}') {
                Some((hole, rest)) => text += &(self.operand(hole) + rest),
                None => text += piece,
            }
        }
        text
    }

    fn operand(&mut self, hole: &str) -> String {
        let is_wide = self.target.wave_size() == WaveSize::Wave64;
        let by_wave = |wide: &str, narrow: &str| String::from(if is_wide { wide } else { narrow });
        if let Some((least, most)) = hole.split_once('-') {
            return self.rng.u32(least.parse().unwrap_or(0)..=most.parse().unwrap_or(0)).to_string();
        }
        match hole {
            "b" => by_wave("64", "32"),
            "exec" => by_wave("exec", "exec_lo"),
            "m" if self.rng.bool() => by_wave("vcc", "vcc_lo"),
            "m" => self.operand(&by_wave("s2", "s")),
            _ => {
                let (file, count) = hole.split_at(1);
                let count: u32 = count.parse().unwrap_or(1);
                let (file, pool) = if file == "w" { ("v", 16) } else { (file, 8.max(count)) };
                let first = count * self.rng.u32(..pool / count);
                if count == 1 { format!("{file}{first}") } else { format!("{file}[{first}:{}]", first + count - 1) }
            }
        }
    }
}
