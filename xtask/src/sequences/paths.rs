//! The ways through a sequence, each written out as straight-line code.

/// How often a path may take one branch. Two rounds of a loop show how its end affects its start.
const ROUNDS: usize = 2;

/// Each branch becomes `s_nop 0`, which takes the same one wait state.
pub fn paths(statements: &[&str]) -> Vec<Vec<String>> {
    let mut finished = Vec::new();
    let mut open = vec![(0, Vec::new(), Vec::new())];
    while let Some((position, mut path, taken)) = open.pop() {
        let statement = statements[position];
        if let Some((branch, label)) = statement.split_once(" L") {
            path.push("s_nop 0".to_owned());
            if branch != "s_branch" {
                open.push((position + 1, path.clone(), taken.clone()));
            }
            let destination = statements.iter().position(|it| *it == format!("L{label}:"));
            match destination.filter(|_| taken.iter().filter(|&&it| it == position).count() < ROUNDS) {
                Some(destination) => open.push((destination, path, [taken, vec![position]].concat())),
                None => finished.push(path),
            }
            continue;
        }
        path.extend((!statement.ends_with(':')).then(|| statement.to_owned()));
        if position + 1 == statements.len() {
            finished.push(path);
        } else {
            open.push((position + 1, path, taken));
        }
    }
    finished
}

#[cfg(test)]
mod tests {
    use super::paths;

    fn shown(statements: &[&str]) -> Vec<String> {
        let mut all: Vec<_> = paths(statements).iter().map(|path| path.join(" ").replace("s_nop 0", "-")).collect();
        all.sort();
        all
    }

    #[test]
    fn a_conditional_branch_goes_both_ways_and_a_jump_goes_one() {
        assert_eq!(shown(&["a", "s_cbranch_scc1 L1", "b", "L1:", "end"]), ["a - b end", "a - end"]);
        assert_eq!(shown(&["a", "s_branch L1", "b", "L1:", "end"]), ["a - end"]);
    }

    #[test]
    fn an_endless_loop_is_cut_off() {
        assert_eq!(shown(&["L1:", "a", "s_branch L1", "end"]), ["a - a - a -"]);
    }
}
