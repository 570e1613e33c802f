//! Encodes and decodes AMD GPU instructions.
#![no_std]
#![forbid(unsafe_code)]
