//! Names the items that generated code shares, each after the first instruction or generation that uses it.

use crate::{
    lower::{Lowered, ShapeIndex},
    resolve::Isa,
};

#[derive(Clone, Copy)]
pub struct Labels<'l, 'i, 's> {
    pub isa: &'i Isa<'s>,
    pub lowered: &'l Lowered<'i, 's>,
}

impl Labels<'_, '_, '_> {
    /// Names a shape list, as in `v_add_f32_on_gfx11`.
    pub fn list(self, list: usize) -> String {
        let owner = self.lowered.owners[list];
        format!("{}_on_{}", self.isa.operations[owner.operation].key, self.isa.generations[owner.generation].name)
    }

    /// Names a shape, as in `v_add_f32_e64_on_gfx11`. A later shape of the same form adds those parts of its `way` that
    /// the first shape lacks.
    pub fn shape(self, (list, position): ShapeIndex) -> String {
        let (owner, shapes) = (self.lowered.owners[list], &self.isa.shape_lists[list].shapes);
        let shape = &shapes[position];
        let mut words = vec![&**self.isa.operations[owner.operation].key];
        words.extend(Some(shape.form).filter(|form| *form != "standard"));
        if let Some(first) = shapes[..position].iter().find(|earlier| earlier.form == shape.form) {
            let mut known: Vec<_> = parts(first.way).collect();
            let mut is_new =
                |part: &&str| known.iter().position(|it| it == part).map(|index| known.remove(index)).is_none();
            words.extend(parts(shape.way).filter(&mut is_new).map(|part| without_prefix(part, shape.form)));
        }
        words.extend(["on", self.isa.generations[owner.generation].name]);
        words.join("_")
    }

    /// Names an encoding after its formats and its first generation, as in `vop3_on_gfx10`. If an earlier encoding has
    /// that name, the last part of the first entry in `ways` is added.
    pub fn encoding(self, index: usize) -> String {
        let all = &self.lowered.encodings.all;
        let plain = |index: usize| {
            let mut names: Vec<&str> = all[index].formats.iter().map(|(layout, _)| &**layout.name).collect();
            names.dedup();
            (names, all[index].generations.trailing_zeros() as usize)
        };
        let (mut words, generation) = plain(index);
        let is_twin = |earlier: &usize| plain(*earlier) == plain(index);
        let twins: Vec<_> = (0..index).filter(is_twin).collect();
        let last_part = |index: usize| parts(all[index].ways[0]).last().unwrap_or_default();
        let repeats = twins.iter().skip(1).filter(|twin| last_part(**twin) == last_part(index)).count();
        let format = words[words.len() - 1];
        words.extend(twins.first().map(|_| without_prefix(last_part(index), format)));
        words.extend(std::iter::repeat_n("again", repeats));
        words.extend(["on", self.isa.generations[generation].name]);
        words.join("_")
    }
}

/// Strips a repeated prefix, so that `vopd_y` after `vopd` becomes `y`.
fn without_prefix<'p>(part: &'p str, prefix: &str) -> &'p str {
    part.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('_')).unwrap_or(part)
}

fn parts(way: &str) -> impl Iterator<Item = &str> {
    way.split('+').map(str::trim)
}
