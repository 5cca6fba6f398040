//! Which desktop there is, if any, and running its programs.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Toast, linux, macos, windows};
use crate::error::{ErrorKind, Result};
use crate::sys::process::run::SearchPath;

/// Short, since whoever awaits a toast waits for two or three programs.
const TIME_LIMIT: Duration = Duration::from_secs(2);
const POWERSHELL_TIME_LIMIT: Duration = Duration::from_secs(5);

/// What the choice of a desktop depends on.
pub struct Environment {
    pub(super) os: &'static str,
    pub(super) variables: HashMap<OsString, OsString>,
    /// D-Bus clients fall back on this socket when no variable names the bus.
    pub(super) has_bus_socket: bool,
    pub(super) cwd: PathBuf,
}

/// A place to show toasts.
pub struct Desktop {
    pub(super) kind: Kind,
    search_path: SearchPath,
    cwd: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    X11,
    Wayland,
    MacOs,
    Windows,
}

impl Environment {
    /// That of this process.
    pub fn current() -> Self {
        let runtime_folder = std::env::var_os("XDG_RUNTIME_DIR");
        Self {
            os: std::env::consts::OS,
            variables: std::env::vars_os().collect(),
            has_bus_socket: runtime_folder
                .is_some_and(|folder| Path::new(&folder).join("bus").exists()),
            cwd: std::env::current_dir().unwrap_or_else(|_| std::env::temp_dir()),
        }
    }

    fn has(&self, name: &str) -> bool {
        self.variables
            .get(OsStr::new(name))
            .is_some_and(|value| !value.is_empty())
    }
}

impl Desktop {
    /// The desktop of the person who started Pi, if it is within reach.
    pub fn detect(environment: Environment) -> Option<Self> {
        let is_remote = environment.has("SSH_CONNECTION");
        let has_bus = environment.has("DBUS_SESSION_BUS_ADDRESS") || environment.has_bus_socket;
        let kind = match environment.os {
            "macos" => (!is_remote).then_some(Kind::MacOs),
            "windows" => (!is_remote).then_some(Kind::Windows),
            // WSLg sets a display too, but has no notification daemon.
            _ if environment.has("WSL_DISTRO_NAME") => Some(Kind::Windows),
            _ if has_bus && environment.has("WAYLAND_DISPLAY") => Some(Kind::Wayland),
            _ if has_bus && environment.has("DISPLAY") => Some(Kind::X11),
            _ => None,
        }?;
        // Windows spells it `Path`.
        let mut variables = environment.variables.into_iter();
        let (_, path) = variables.find(|(name, _)| name.eq_ignore_ascii_case("PATH"))?;
        Some(Self {
            kind,
            search_path: SearchPath::new(&path, &environment.cwd),
            cwd: environment.cwd,
        })
    }

    /// The names of the application that has focus. They are empty if none is known to.
    pub(super) async fn focused_application(&self) -> Result<String> {
        match self.kind {
            Kind::X11 => linux::focused_application(self).await,
            // Wayland keeps focus from its clients, and XWayland knows only its own windows.
            Kind::Wayland => Ok(String::new()),
            Kind::MacOs => self.run("osascript", &macos::FOCUS_ARGUMENTS).await,
            Kind::Windows => {
                self.run("powershell.exe", &windows::focus_arguments())
                    .await
            }
        }
    }

    pub(super) async fn send(&self, toast: &Toast) -> Result<()> {
        let (program, arguments) = match self.kind {
            Kind::X11 | Kind::Wayland => ("notify-send", linux::toast_arguments(toast)),
            Kind::MacOs => ("osascript", macos::toast_arguments(toast)),
            Kind::Windows => ("powershell.exe", windows::toast_arguments(toast)),
        };
        self.run(program, &arguments).await.map(drop)
    }

    /// What `program` prints, if it succeeds.
    pub(super) async fn run(
        &self,
        program: &'static str,
        arguments: &[impl AsRef<str>],
    ) -> Result<String> {
        let Some(command) = self.search_path.find(program).await else {
            return Err(ErrorKind::Spawn.because(format!("{program} is not installed.")));
        };
        let limit = match self.kind {
            Kind::Windows => POWERSHELL_TIME_LIMIT,
            _ => TIME_LIMIT,
        };
        let arguments: Vec<&str> = arguments.iter().map(AsRef::as_ref).collect();
        let outcome = command.run(&arguments, &self.cwd, limit).await?;
        if !outcome.is_success {
            return Err(
                ErrorKind::Exited.because(format!("{program} failed: {}", outcome.complaint()))
            );
        }
        Ok(outcome.stdout)
    }
}
