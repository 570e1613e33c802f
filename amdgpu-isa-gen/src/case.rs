//! Converts the spec's names to Rust's naming conventions.

/// Converts `v_add_f32` to `VAddF32`. An underscore is kept only between digits, as in `Mfma4x4x1_16b`.
pub fn camel_text(name: &str) -> String {
    let (mut camel, mut is_start, mut last) = (String::with_capacity(name.len()), true, 0u8);
    for &byte in name.as_bytes() {
        if !byte.is_ascii_alphanumeric() {
            is_start = true;
            continue;
        }
        if is_start && byte.is_ascii_digit() && last.is_ascii_digit() {
            camel.push('_');
        }
        camel.push(char::from(if is_start { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() }));
        (is_start, last) = (false, byte);
    }
    camel
}

/// Converts `vop1 + sdwa` to `VOP1_SDWA`.
pub fn upper_text(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_uppercase()
}
