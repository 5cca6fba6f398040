//! Keeping an agent from changing the project, while planning or in a role that only reads.
//!
//! What an agent asks for passes the guards. But most do much without asking, so they are put in
//! a mode that changes nothing, and the project is watched in case that is not enough.

use super::conversation::{Conversation, Link};
use super::preferences::Preferences;
use crate::acp::choices::Setting;
use crate::error::Result;

/// Modes in which agents change nothing, best first.
const READ_ONLY_MODES: [&str; 3] = ["read-only", "ask", "plan"];

#[derive(Default)]
pub struct Restraint {
    /// Whether the session is in a mode of our choosing. Its own is in the preferences.
    pub is_in_force: bool,
    has_warned: bool,
}

/// The agent's mode that changes nothing, if it has one.
pub fn read_only_mode(link: &Link) -> Option<&'static str> {
    link.session.with_state(|state| {
        let modes = state.modes.as_ref()?;
        READ_ONLY_MODES
            .into_iter()
            .find(|mode| modes.find(mode).is_some())
    })
}

/// The mode in which the agent changes nothing unasked, and can still call our tools.
pub fn restricted_mode(link: &Link) -> Option<&'static str> {
    match link.client.info().is_gemini() {
        // Its plan mode denies every MCP tool that may write. In this one it asks for each change.
        true => Some("default"),
        false => read_only_mode(link),
    }
}

impl Conversation {
    /// Puts the session in its restricted mode or back in its own, as the assignment has it now.
    pub async fn follow_assignment(&self, link: &Link) -> Result<()> {
        let _switching = self.switching.lock().await;
        let assignment = self.assignment();
        if !assignment.is_restricted() {
            return self.lift_restraint(link).await;
        }
        let Some(mode) = restricted_mode(link) else {
            self.warn_if_unrestrained(link);
            return Ok(());
        };
        let own_mode = link.session.with_state(Preferences::of).mode;
        {
            let mut memory = self.memory.lock();
            if !std::mem::replace(&mut memory.restraint.is_in_force, true) {
                // An agent may keep our mode across a restart, so its own has to be saved.
                memory.preferences.mode = own_mode;
                memory.has_unsaved_preferences = true;
            }
        }
        link.session.select(Setting::Mode, mode).await
    }

    /// Whether the agent has left the mode that we put it in.
    pub fn has_slipped(&self, link: &Link) -> bool {
        let is_in = |mode| {
            link.session.with_state(|state| {
                let modes = state.modes.as_ref();
                modes.is_some_and(|modes| modes.find(mode).is_some_and(|it| it.id == modes.current))
            })
        };
        let is_in_force = self.memory.lock().restraint.is_in_force;
        is_in_force && restricted_mode(link).is_some_and(|mode| !is_in(mode))
    }

    /// The session's mode and options, as they would be with no restraint.
    pub fn own_preferences(&self, link: &Link) -> Preferences {
        let mut own = link.session.with_state(Preferences::of);
        let memory = self.memory.lock();
        if memory.restraint.is_in_force {
            own.mode.clone_from(&memory.preferences.mode);
        }
        own
    }

    /// Tells the user, once, if the agent has to be restrained and cannot be.
    pub fn warn_if_unrestrained(&self, link: &Link) {
        let assignment = self.assignment();
        if !assignment.is_restricted()
            || restricted_mode(link).is_some()
            || std::mem::replace(&mut self.memory.lock().restraint.has_warned, true)
        {
            return;
        }
        self.user.warn(format!(
            "{} has no read-only mode, so it can change files without asking {}. \
             You will be told of any that change.",
            self.agent.launch.name,
            match assignment.is_planning {
                true => "before the plan is approved",
                false => "though its role only reads",
            }
        ));
    }

    async fn lift_restraint(&self, link: &Link) -> Result<()> {
        let own_mode = {
            let mut memory = self.memory.lock();
            memory.restraint.has_warned = false;
            let own_mode = memory.preferences.mode.clone();
            own_mode.filter(|_| memory.restraint.is_in_force)
        };
        let restored = match own_mode {
            Some(mode) => link.session.select(Setting::Mode, &mode).await,
            None => Ok(()),
        };
        self.memory.lock().restraint.is_in_force = false;
        restored
    }
}
