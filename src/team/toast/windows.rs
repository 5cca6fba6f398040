//! Toasts and focus through Windows PowerShell, which WSL can run too.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::content::{Sound, TITLE, Toast};

/// An encoded command would otherwise report its errors as XML.
const REPORT_ERRORS: &str = r#"$ErrorActionPreference = 'Stop'; trap { "ERROR $_"; exit 1 }"#;

const FOCUS_SCRIPT: &str = r#"
Add-Type -Namespace Bosun -Name User32 -MemberDefinition '
    [DllImport("user32.dll")] public static extern IntPtr GetForegroundWindow();
    [DllImport("user32.dll")] public static extern int GetWindowThreadProcessId(IntPtr window, out int id);'
$id = 0
[void][Bosun.User32]::GetWindowThreadProcessId([Bosun.User32]::GetForegroundWindow(), [ref]$id)
(Get-Process -Id $id).ProcessName"#;

/// Windows shows toasts only for a registered application, so this goes out as PowerShell's.
const TOAST_SCRIPT: &str = r"
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$xml = $manager::GetTemplateContent('ToastText02')
$xml.GetElementsByTagName('text').Item(0).InnerText = $title
$xml.GetElementsByTagName('text').Item(1).InnerText = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($body))
$audio = $xml.CreateElement('audio')
$audio.SetAttribute('silent', $silent)
[void]$xml.DocumentElement.AppendChild($audio)
$application = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager::CreateToastNotifier($application).Show([Windows.UI.Notifications.ToastNotification]::new($xml))";

pub fn focus_arguments() -> Vec<String> {
    arguments(FOCUS_SCRIPT)
}

pub fn toast_arguments(toast: &Toast) -> Vec<String> {
    // Base64 has nothing that could end a string. Variables would not cross from WSL.
    let body = BASE64_STANDARD.encode(toast.body());
    let is_silent = matches!(toast.sound, Sound::Silent);
    arguments(&format!(
        "$title = '{TITLE}'; $body = '{body}'; $silent = '{is_silent}'{TOAST_SCRIPT}"
    ))
}

fn arguments(script: &str) -> Vec<String> {
    let script = format!("{REPORT_ERRORS}\n{script}");
    let utf16: Vec<u8> = script.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let encoded = BASE64_STANDARD.encode(utf16);
    let arguments = [
        "-NoProfile",
        "-NonInteractive",
        "-InputFormat",
        "None",
        "-EncodedCommand",
        &encoded,
    ];
    arguments.map(str::to_owned).into()
}
