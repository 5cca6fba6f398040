//! Desktop notifications, for a person who is looking elsewhere.

mod content;
mod desktop;
mod focus;
mod linux;
mod macos;
mod screen;
#[cfg(test)]
mod tests;
mod windows;

use std::time::Instant;

use parking_lot::Mutex;

pub use self::content::Toast;
pub use self::desktop::{Desktop, Environment};
use self::screen::Screen;

/// Shows toasts. Sessions that share one never repeat each other.
#[derive(Default)]
pub struct Toaster {
    screen: Mutex<Screen>,
    /// What has been warned about.
    problems: Mutex<Vec<&'static str>>,
}

impl Toaster {
    /// Shows `toast` unless there is a reason not to. Returns the warnings that are new.
    pub async fn show(&self, desktop: &Desktop, toast: &Toast) -> Vec<String> {
        if toast.message.is_empty() || !self.screen.lock().reserve(&toast.message, Instant::now()) {
            return Vec::new();
        }

        let focused = desktop.focused_application().await;
        let mut warnings = Vec::new();
        if let Err(error) = &focused {
            let problem = "Could not tell which window has focus, so toasts are sent regardless";
            warnings.extend(self.warn_once(problem, &error.message));
        }

        let mut shown_until = None;
        if !focused.is_ok_and(|names| focus::is_terminal_or_editor(&names)) {
            match desktop.send(toast).await {
                Ok(()) => shown_until = Some(Instant::now() + toast.duration),
                Err(error) => {
                    warnings.extend(self.warn_once("Could not show a toast", &error.message));
                }
            }
        }
        self.screen.lock().settle(&toast.message, shown_until);
        warnings
    }

    fn warn_once(&self, problem: &'static str, cause: &str) -> Option<String> {
        let mut problems = self.problems.lock();
        if problems.contains(&problem) {
            return None;
        }
        problems.push(problem);
        Some(format!("{problem}: {cause}"))
    }
}
