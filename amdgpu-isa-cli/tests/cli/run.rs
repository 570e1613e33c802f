//! Starts the binary and checks how it ended.

use std::io::Write;
use std::process::{Child, Command, Stdio};

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Prepares to run the binary with `arguments`, which are split at spaces, and with all three streams piped.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_amdgpu-isa"));
    command
        .args(arguments.split_whitespace())
        .env_remove("CLICOLOR_FORCE")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

pub fn run(arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
    finish(command(arguments).spawn().unwrap(), input.as_ref())
}

/// Runs in `folder`, so that arguments can name its files.
pub fn run_in(folder: &tempfile::TempDir, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
    let child = command(arguments).current_dir(folder).spawn().unwrap();
    finish(child, input.as_ref())
}

pub fn finish(mut child: Child, input: &[u8]) -> Outcome {
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The child may rightly exit before it has read everything.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    Outcome { status: output.status.code(), stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
}

impl Outcome {
    /// The output of a run that succeeded.
    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        &self.stdout
    }

    /// The output of a run that succeeded, as text.
    #[track_caller]
    pub fn text(&self) -> &str {
        str::from_utf8(self.bytes()).unwrap()
    }

    /// Returns the lines of a listing without their comments, and omits those that are then empty.
    #[track_caller]
    pub fn code(&self) -> Vec<&str> {
        let lines = self.text().lines();
        lines.map(|line| line.split("//").next().unwrap().trim_end()).filter(|line| !line.is_empty()).collect()
    }

    /// Asserts that the input was refused, with a message that contains `cause`.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert_eq!(self.status, Some(1), "{}", self.stderr);
        assert!(self.stderr.starts_with("error: "), "{}", self.stderr);
        assert!(self.stderr.contains(cause), "{}", self.stderr);
        assert!(self.stdout.is_empty());
    }

    /// Like `assert_refused`, and also asserts that the message is a single line.
    #[track_caller]
    pub fn assert_refused_in_one_line(&self, cause: &str) {
        self.assert_refused(cause);
        assert_eq!(self.stderr.lines().count(), 1, "{}", self.stderr);
    }
}
