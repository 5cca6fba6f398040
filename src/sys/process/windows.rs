//! Process trees on Windows: a job object, which the system ends when our handle closes.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::Command;

use super::{Pipes, Program, take_pipes};

/// The process creation flag that keeps a console window from opening.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub struct Tree {
    job: Box<dyn ChildWrapper>,
    pid: u32,
}

/// npm installs programs as `.cmd` files, which `CreateProcess` does not look for.
pub fn resolve(program: &Program<'_>) -> io::Result<PathBuf> {
    let mut overrides = program.env.iter();
    let own_path = overrides.find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let path = own_path.map(|(_, value)| OsString::from(value));
    which::which_in(
        program.command,
        path.or(std::env::var_os("PATH")),
        program.cwd,
    )
    .map_err(|error| io::Error::new(io::ErrorKind::NotFound, error))
}

impl Tree {
    pub fn spawn(command: Command, _id: String) -> io::Result<(Self, Pipes)> {
        let mut job = CommandWrap::from(command)
            .wrap(CreationFlags(CREATE_NO_WINDOW))
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()?;
        let pid = job.id().expect("a child has an id until it is awaited");
        let pipes = take_pipes(job.as_mut());
        Ok((Self { job, pid }, pipes))
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub async fn exited(&mut self) -> Option<ExitStatus> {
        self.job.inner_mut().wait().await.ok()
    }

    pub async fn end(mut self, grace: Duration) -> Option<ExitStatus> {
        // There is no SIGTERM. The closed stdin is the request to stop.
        let status = tokio::time::timeout(grace, self.exited()).await;
        self.job.start_kill().ok();
        status.ok().flatten()
    }
}
