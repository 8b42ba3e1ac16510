//! Child processes that never outlive their owner.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    thread,
};

use crate::wait_for;

/// How much of its log a process shows when a test fails.
const LAST_LINES: usize = 30;

/// A running program, which is killed when this is dropped.
pub struct Process {
    child: Child,
    /// Kills the child once its input closes, which covers a test process that dies with no chance to clean up.
    watchdog: Child,
    log: PathBuf,
    shows_log_on_panic: bool,
}

impl Process {
    /// Starts `command` with all its output going to the file `log`. A failing test shows the end of that.
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let output = File::create(log).expect("a log file");
        command.stdin(Stdio::null()).stdout(output.try_clone().expect("a log file")).stderr(output);
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut watchdog = shell("read -r _; kill -s KILL $0", &child);
        let watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Self { child, watchdog: watchdog.expect("a shell"), log: log.into(), shows_log_on_panic: true }
    }

    pub(crate) fn quiet(mut self) -> Self {
        self.shows_log_on_panic = false;
        self
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// All that it has written so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into()
    }

    /// Sends a signal, such as `TERM`.
    pub fn signal(&mut self, name: &str) {
        self.assert_running();
        assert!(shell(&format!("kill -s {name} $0"), &self.child).status().expect("a shell").success());
    }

    /// Waits for it to end.
    pub fn wait(&mut self) -> ExitStatus {
        wait_for("a process to end", || self.exit_status())
    }

    /// Panics if it has ended.
    pub fn assert_running(&mut self) {
        if let Some(status) = self.exit_status() {
            self.shows_log_on_panic = true;
            panic!("the process behind {} ended with {status}", self.log.display());
        }
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        // Its id may now go to another process.
        self.child.try_wait().expect("a child of ours").inspect(|_| end(&mut self.watchdog))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        end(&mut self.watchdog);
        end(&mut self.child);
        if thread::panicking() && self.shows_log_on_panic {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("--- {}\n{}", self.log.display(), lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"));
        }
    }
}

/// A script that has the child's id as `$0`.
fn shell(script: &str, child: &Child) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script, &child.id().to_string()]);
    shell
}

fn end(child: &mut Child) {
    let _ = child.kill().and_then(|()| child.wait());
}
