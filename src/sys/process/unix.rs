//! Process trees on Unix: a session of their own, and a watchdog for when we die first.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep};

use super::{Pipes, Program, take_pipes};

/// Blocks on a pipe that only we hold, so it wakes when we die, even by SIGKILL.
/// `PR_SET_PDEATHSIG` would reach the direct child alone, which is often just `npx`.
const WATCHDOG_SCRIPT: &str = r#"
read -r line
for signal in TERM KILL; do
    kill -s $signal -- "-$1" $(grep -lsF "$2" /proc/[0-9]*/environ | cut -d / -f 3)
    [ $signal = KILL ] || sleep 1
done
"#;

/// How long SIGKILL gets. Only a process stuck in the kernel outlasts it.
const KILL_WAIT: Duration = Duration::from_secs(1);

pub struct Tree {
    leader: Box<dyn ChildWrapper>,
    group: Pid,
    id: String,
    /// A second handle on the tree's stdin, to see whether anything still reads it.
    stdin: OwnedFd,
    watchdog: Child,
}

pub fn resolve<'a>(program: &Program<'a>) -> io::Result<&'a str> {
    Ok(program.command)
}

impl Tree {
    pub fn spawn(command: Command, id: String) -> io::Result<(Self, Pipes)> {
        // A session, not just a group: without our terminal, no tool can draw over Pi.
        let mut leader = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
        let pid = leader.id().and_then(|pid| Pid::from_raw(pid.cast_signed()));
        let group = pid.expect("a child has an id until it is awaited");
        let pipes = take_pipes(leader.as_mut());
        let guards = pipes.stdin.as_fd().try_clone_to_owned().and_then(|stdin| {
            let watchdog = spawn_watchdog(group, &id)?;
            Ok((stdin, watchdog))
        });
        let (stdin, watchdog) = guards.inspect_err(|_| drop(leader.start_kill()))?;
        let tree = Self {
            leader,
            group,
            id,
            stdin,
            watchdog,
        };
        Ok((tree, pipes))
    }

    pub fn pid(&self) -> u32 {
        self.group.as_raw_pid().cast_unsigned()
    }

    pub async fn exited(&mut self) -> Option<ExitStatus> {
        let status = self.leader.inner_mut().wait().await.ok()?;
        // A launcher may hand its pipes to the real program and leave.
        while status.success() && has_reader(&self.stdin) {
            sleep(Duration::from_millis(100)).await;
        }
        Some(status)
    }

    pub async fn end(mut self, grace: Duration) -> Option<ExitStatus> {
        drop(self.stdin);
        for (signal, patience) in [(Signal::TERM, grace), (Signal::KILL, KILL_WAIT)] {
            let deadline = Instant::now() + patience;
            kill_process_group(self.group, signal).ok();
            let mut signalled = Vec::new();
            let mut pause = Duration::from_millis(1);
            while Instant::now() < deadline {
                self.leader.inner_mut().try_wait().ok();
                let survivors = survivors(self.group, &self.id).await;
                if survivors.is_empty() {
                    self.watchdog.kill().await.ok();
                    return self.leader.inner_mut().try_wait().ok().flatten();
                }
                for stray in survivors.into_iter().filter_map(Survivor::stray) {
                    if !signalled.contains(&stray) {
                        kill_process(stray, signal).ok();
                        signalled.push(stray);
                    }
                }
                sleep(pause).await;
                pause = (pause + pause / 2).min(Duration::from_millis(50));
            }
        }
        self.leader.inner_mut().try_wait().ok().flatten()
    }
}

/// A live process of a tree.
#[derive(Clone, Copy)]
enum Survivor {
    /// In the group, so the group's signal reached it.
    Member,
    /// Outside the group, as the shell commands of many agents are.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "needs /proc"))]
    Stray(Pid),
}

impl Survivor {
    fn stray(self) -> Option<Pid> {
        match self {
            Self::Member => None,
            Self::Stray(pid) => Some(pid),
        }
    }
}

#[cfg(target_os = "linux")]
async fn survivors(group: Pid, id: &str) -> Vec<Survivor> {
    let id = id.to_owned();
    let scan = tokio::task::spawn_blocking(move || {
        all_pids()
            .filter_map(|pid| classify(pid, group, &id))
            .collect()
    });
    scan.await.unwrap_or_default()
}

#[cfg(target_os = "linux")]
fn classify(pid: Pid, group: Pid, id: &str) -> Option<Survivor> {
    let stat = std::fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    // proc_pid_stat(5): `pid (name) state parent group session …`, where the name may hold anything.
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').take(4).collect();
    let [state, _parent, its_group, its_session] = fields[..] else {
        return None;
    };
    let leader = group.as_raw_pid().to_string();
    // Where nothing reaps orphans, as in many containers, a zombie stays for good.
    if state == "Z" {
        None
    } else if its_group == leader {
        Some(Survivor::Member)
    } else if its_session == leader {
        Some(Survivor::Stray(pid))
    } else {
        has_mark(pid, id).then_some(Survivor::Stray(pid))
    }
}

#[cfg(target_os = "linux")]
pub fn kill_marked(mark: &str) {
    // One that is killed may have just started another.
    for _ in 0..10 {
        let marked = all_pids().filter(|pid| has_mark(*pid, mark));
        if marked
            .filter(|pid| kill_process(*pid, Signal::KILL).is_ok())
            .count()
            == 0
        {
            return;
        }
    }
}

#[cfg(target_os = "linux")]
fn all_pids() -> impl Iterator<Item = Pid> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

#[cfg(target_os = "linux")]
fn has_mark(pid: Pid, mark: &str) -> bool {
    let environment = std::fs::read(format!("/proc/{}/environ", pid.as_raw_pid()));
    environment.is_ok_and(|bytes| memchr::memmem::find(&bytes, mark.as_bytes()).is_some())
}

#[cfg(not(target_os = "linux"))]
async fn survivors(group: Pid, _id: &str) -> Vec<Survivor> {
    let is_alive = rustix::process::test_kill_process_group(group).is_ok();
    is_alive.then_some(Survivor::Member).into_iter().collect()
}

fn has_reader(pipe: &OwnedFd) -> bool {
    let mut watched = [PollFd::new(pipe, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).ok();
    !watched[0]
        .revents()
        .intersects(PollFlags::ERR | PollFlags::HUP)
}

fn spawn_watchdog(group: Pid, id: &str) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", WATCHDOG_SCRIPT, "pi-bosun-watchdog"])
        .args([&group.as_raw_pid().to_string(), id])
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        // Out of our group, so that Ctrl+C in the terminal does not take it along.
        .process_group(0)
        .spawn()
}
