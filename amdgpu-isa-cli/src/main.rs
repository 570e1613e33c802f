//! The `amdgpu-isa` binary.

fn main() -> std::process::ExitCode {
    amdgpu_isa_cli::main()
}
