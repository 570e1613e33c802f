//! The names that assembly has for the values of modifiers and immediates.

generated!("symbols.rs");
