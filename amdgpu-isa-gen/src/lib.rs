//! Generates Rust from the TOML spec.
