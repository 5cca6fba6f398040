//! Toasts and focus through `osascript`.

use super::content::{Sound, TITLE, Toast};

/// Asks AppKit, since System Events would prompt for a permission.
const FOCUS_SCRIPT: &str = "
ObjC.import('AppKit');
const application = $.NSWorkspace.sharedWorkspace.frontmostApplication;
`${application.localizedName.js} ${application.bundleIdentifier.js}`";

const TOAST_SCRIPT: &str = r#"
on run {theTitle, theSubtitle, theMessage, theSound}
    if theSound is "" then
        display notification theMessage with title theTitle subtitle theSubtitle
    else
        display notification theMessage with title theTitle subtitle theSubtitle sound name theSound
    end if
end run"#;

pub const FOCUS_ARGUMENTS: [&str; 4] = ["-l", "JavaScript", "-e", FOCUS_SCRIPT];

pub fn toast_arguments(toast: &Toast) -> Vec<String> {
    let subtitle = toast.subtitle.as_deref().unwrap_or_default();
    let sound = match &toast.sound {
        Sound::Silent => "",
        Sound::Standard => "Bottle",
        Sound::Named(name) => name,
    };
    let arguments = [
        "-e",
        TOAST_SCRIPT,
        "--",
        TITLE,
        subtitle,
        &toast.message,
        sound,
    ];
    arguments.map(str::to_owned).into()
}
