//! Development commands. Most compare the library with LLVM 22, which must be installed.

mod api;
mod costs;
mod diff;
mod exhaust;
mod facts;
mod idioms;
mod kernels;
mod oracle;
mod peer;
mod release_library;
mod round_trip;
mod sequences;
mod sizes;
mod sources;
mod vectors;
mod workspace;
mod xml;
mod zero_cost;

// Shared with the benchmarks and tests, so that they cannot drift apart.
#[path = "../../benches/support/passes.rs"]
mod passes;
#[path = "../../benches/support/streams.rs"]
mod streams;
#[path = "../../tests/vectors/format.rs"]
mod vector_format;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Compare the public API with its listing in api/
    Api(api::Options),
    /// Measure the build time of a crate that depends on the library
    Costs,
    /// Compare with LLVM on mutated bytes and text, or on which opcodes each processor has
    Diff(diff::Options),
    /// Decode every possible first word, and fail on a panic
    Exhaust(exhaust::Options),
    /// Compare registers and flags with a folder of LLVM's instruction descriptions
    Facts(facts::Options),
    /// Regenerate tests/backend/idioms.tsv: clang's fences, cache policies and occupancy
    Idioms,
    /// Compile benches/kernels into benches/streams
    Kernels,
    /// Time the library and the command-line tool against LLVM
    Peer(peer::Options),
    /// Check how much the library adds to a stripped program
    Sizes,
    /// Compare whole source files with llvm-mc
    #[command(subcommand)]
    Sources(sources::Task),
    /// Compare the checking and insertion of waits and no-ops with LLVM's passes, on random sequences
    Sequences(sequences::Options),
    /// Check that each stream in a folder decodes, encodes back to the same bytes, and parses back
    Streams(round_trip::Options),
    /// Regenerate tests/vectors from LLVM's results
    Vectors(vectors::Options),
    /// Check that compiled code waits for each result on the counter that the library reports
    Waits(facts::waits::Options),
    /// Compare opcode names and numbers with tables made from AMD's XML
    Xml(xml::Options),
    /// Check that typed builders compile to code with no calls or table loads, and that no static is writable
    ZeroCost,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Api(options) => api::run(&options),
        Task::Costs => costs::run(),
        Task::Diff(options) => diff::run(&options),
        Task::Exhaust(options) => workspace::in_profile("checked", || exhaust::run(&options)),
        Task::Facts(options) => facts::run(&options),
        Task::Idioms => idioms::run(),
        Task::Kernels => kernels::run(),
        Task::Peer(options) => workspace::in_profile("release", || peer::run(&options)),
        Task::Sizes => sizes::run(),
        Task::Sources(task) => sources::run(&task),
        Task::Sequences(options) => sequences::run(&options),
        Task::Streams(options) => round_trip::run(&options),
        Task::Vectors(options) => vectors::run(&options),
        Task::Waits(options) => facts::waits::run(&options),
        Task::Xml(options) => xml::run(&options),
        Task::ZeroCost => zero_cost::run(),
    }
}
