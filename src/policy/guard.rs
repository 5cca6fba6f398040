//! The verdict on a command line: the user's policies, the built-in rules and protected paths.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::protected::Protection;
use super::shell::limits::Budget;
use super::shell::{self, Callee, Invocation, Options, Word, is_listed, program_name};
use super::{powershell, programs, writes};

const DOWNLOADERS: &str = "curl wget fetch http https xh";

/// The user's additions for one executable.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CommandPolicy {
    /// Arguments to refuse. `--tag` covers `--tag=x`, and `-f` covers `-rf`.
    pub blocked_flags: Vec<String>,
    /// Refuses the program outright.
    pub blocked: bool,
    /// Waives the built-in rules for the program, though not for what it runs in its turn or for
    /// protected paths.
    pub allowed: bool,
}

/// Judges command lines without running them.
pub struct Guard<'a> {
    /// The absolute folder in which the line would start.
    pub cwd: &'a Path,
    /// What `~` and `$HOME` stand for.
    pub home: &'a Path,
    /// Gives the refusal for an absolute, lexically normalized path that a shell must not modify.
    ///
    /// It is asked about folders too, and about names that hold a wildcard or
    /// [`shell::UNKNOWN`], so it should answer for a folder and for everything under it.
    pub protected: &'a dyn Fn(&Path) -> Option<String>,
    /// The user's policies, by the name of the executable.
    pub policies: &'a BTreeMap<String, CommandPolicy>,
}

impl Guard<'_> {
    /// `Some(reason)` refuses. The reason names the offending part and says what to do instead.
    pub fn check_bash(&self, command: &str) -> Option<String> {
        let invocations = match shell::invocations(command, self.cwd, self.home) {
            Ok(invocations) => invocations,
            Err(error) => return Some(error.message),
        };
        let mut protection = Protection::new(self.cwd, self.protected);
        let mut powershell_budget = Budget::default();
        let mut downloads = Vec::new();
        for (place, invocation) in invocations.iter().enumerate() {
            if is_listed(DOWNLOADERS, &invocation.program()) {
                downloads.push(place);
            }
            let refusal = writes::targets(invocation)
                .iter()
                .find_map(|target| protection.check(target, &invocation.folder))
                .or_else(|| self.check_invocation(invocation, &downloads))
                .or_else(|| {
                    let code = powershell::code_given_to(invocation)?;
                    self.check_powershell_in(
                        &invocation.folder,
                        &code,
                        &mut protection,
                        &mut powershell_budget,
                    )
                });
            if refusal.is_some() {
                return refusal;
            }
        }
        None
    }

    /// Like [`Self::check_bash`], but by a short deny-list: PowerShell is not fully parsed.
    pub fn check_powershell(&self, command: &str) -> Option<String> {
        let mut protection = Protection::new(self.cwd, self.protected);
        self.check_powershell_in(self.cwd, command, &mut protection, &mut Budget::default())
    }

    fn check_powershell_in(
        &self,
        folder: &Path,
        command: &str,
        protection: &mut Protection,
        budget: &mut Budget,
    ) -> Option<String> {
        let invocations = match powershell::invocations(command, folder, self.home, budget) {
            Ok(invocations) => invocations,
            Err(error) => return Some(error.message),
        };
        invocations.iter().find_map(|invocation| {
            let built_in =
                || powershell::objection(invocation).or_else(|| programs::objection(invocation));
            powershell::targets(invocation)
                .iter()
                .find_map(|target| protection.check(target, &invocation.folder))
                .or_else(|| self.judge(invocation, built_in))
        })
    }

    /// `downloads` holds the places in the list of the downloads so far, in order.
    fn check_invocation(&self, invocation: &Invocation, downloads: &[usize]) -> Option<String> {
        match invocation.callee {
            Callee::Program => {}
            Callee::ForkOfItself if invocation.arguments().is_empty() => {
                return Some(refusal(invocation, programs::FORKS_FOREVER));
            }
            Callee::Function | Callee::ForkOfItself => return None,
        }
        let code_from = &invocation.code_from;
        let runs_download = downloads
            .get(downloads.partition_point(|&place| place < code_from.start))
            .is_some_and(|place| code_from.contains(place));
        self.judge(invocation, || {
            programs::objection(invocation).or(runs_download.then_some(programs::RUNS_DOWNLOAD))
        })
    }

    /// Applies the user's policy, and then the built-in rules unless the policy waives them.
    fn judge(
        &self,
        invocation: &Invocation,
        built_in: impl FnOnce() -> Option<&'static str>,
    ) -> Option<String> {
        let program = invocation.program();
        let policy = self
            .policies
            .iter()
            .find_map(|(name, policy)| (program_name(name) == program).then_some(policy));
        if let Some(policy) = policy {
            let mut flags = policy.blocked_flags.iter();
            let blocked = if policy.blocked {
                Some(&program)
            } else {
                flags.find(|flag| has_flag(invocation.arguments(), flag))
            };
            if let Some(blocked) = blocked {
                let objection = format!(
                    "the user's command policy blocks `{blocked}`. \
                     Do without it, or ask the user to run it."
                );
                return Some(refusal(invocation, &objection));
            }
            if policy.allowed {
                return None;
            }
        }
        built_in().map(|objection| refusal(invocation, objection))
    }
}

fn refusal(invocation: &Invocation, objection: &str) -> String {
    format!("`{}` is refused: {objection}", invocation.show())
}

fn has_flag(arguments: &[Word], flag: &str) -> bool {
    let is_short = flag.len() == 2 && flag.starts_with('-');
    let is_flag = |argument: &Word| {
        let after = argument.text.strip_prefix(flag);
        after.is_some_and(|after| after.is_empty() || after.starts_with('='))
    };
    arguments.iter().any(is_flag) || (is_short && Options::anywhere(arguments, "").has(flag))
}
