//! Toasts through `notify-send`, and X11's focus through `xprop`.

use super::Desktop;
use super::content::{Sound, TITLE, Toast};
use crate::error::{ErrorKind, Result};

pub async fn focused_application(desktop: &Desktop) -> Result<String> {
    // `_NET_ACTIVE_WINDOW(WINDOW): window id # 0x40000c`, to which Xfce adds `, 0x0`.
    let active = desktop
        .run("xprop", &["-root", "_NET_ACTIVE_WINDOW"])
        .await?;
    match active.split([' ', ',']).find(|word| word.starts_with("0x")) {
        None => Err(ErrorKind::Unsupported.because("no window manager names the active window.")),
        Some("0x0") => Ok(String::new()),
        Some(id) => {
            // `WM_CLASS(STRING) = "instance", "Class"`. A browser's instance may name a site.
            let names = desktop.run("xprop", &["-id", id, "WM_CLASS"]).await?;
            Ok(names.rsplit('"').nth(1).unwrap_or_default().to_owned())
        }
    }
}

pub fn toast_arguments(toast: &Toast) -> Vec<String> {
    let sound = match &toast.sound {
        Sound::Silent => "boolean:suppress-sound:true".to_owned(),
        Sound::Standard => "string:sound-name:message-new-instant".to_owned(),
        Sound::Named(name) => format!("string:sound-name:{name}"),
    };
    let mut arguments = vec![
        format!("--app-name={TITLE}"),
        format!("--expire-time={}", toast.duration.as_millis()),
        format!("--hint={sound}"),
    ];
    arguments.extend(toast.icon.iter().map(|icon| format!("--icon={icon}")));
    arguments.extend(
        toast
            .urgency
            .iter()
            .map(|level| format!("--urgency={level}")),
    );
    arguments.extend(["--".to_owned(), TITLE.to_owned(), escape(&toast.body())]);
    arguments
}

/// `notify-send` reads C escapes in a body, and then the daemon reads markup.
fn escape(body: &str) -> String {
    body.replace('\\', r"\\")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
