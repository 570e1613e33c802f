//! Wildcard patterns that match the keys of instructions.

/// Whether a name matches a pattern in which `*` stands for any text.
pub(super) fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let Some(mut rest) = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(end)) else { return false };
    middle.split('*').all(|piece| rest.split_once(piece).map(|(_, after)| rest = after).is_some())
}
