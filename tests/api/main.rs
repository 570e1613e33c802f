//! The three layers of the API, as another crate sees them.

mod allocation;
mod editing;
#[allow(dead_code, reason = "the vector tests use the rest")]
#[path = "../vectors/format.rs"]
mod format;
mod layers;
mod random;
mod raw;
mod runs;
mod sample;
#[path = "../../benches/support/streams.rs"]
mod streams;
mod strictness;
mod translation;

use streams::{MEASURED_TARGETS, Stream};

fn compiled_kernels() -> [Stream; 4] {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/streams");
    MEASURED_TARGETS.map(|name| Stream::read(folder.as_ref(), name).unwrap())
}
