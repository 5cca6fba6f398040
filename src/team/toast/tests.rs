use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::desktop::Kind;
use super::*;

const AWKWARD: &str = r#"-e "a" 'b' ’c’ $(d) <e> \n"#;

fn toast(message: &str, options: Value) -> Toast {
    Toast::new(message, &options, &Value::Null)
}

#[test]
fn the_environment_chooses_the_desktop() {
    let cases = [
        ("linux", "", true, None),
        ("linux", "DISPLAY", false, None),
        ("linux", "DISPLAY", true, Some(Kind::X11)),
        (
            "linux",
            "DISPLAY DBUS_SESSION_BUS_ADDRESS",
            false,
            Some(Kind::X11),
        ),
        ("linux", "WAYLAND_DISPLAY", false, None),
        (
            "linux",
            "DISPLAY WAYLAND_DISPLAY",
            true,
            Some(Kind::Wayland),
        ),
        (
            "linux",
            "DISPLAY WSL_DISTRO_NAME",
            true,
            Some(Kind::Windows),
        ),
        ("macos", "DISPLAY", false, Some(Kind::MacOs)),
        ("macos", "SSH_CONNECTION", false, None),
        ("windows", "", false, Some(Kind::Windows)),
        ("windows", "SSH_CONNECTION", false, None),
    ];
    for (os, names, has_bus_socket, expected) in cases {
        let all_names = names.split(' ').chain(["Path"]);
        let desktop = Desktop::detect(Environment {
            os,
            variables: all_names.map(|name| (name.into(), "set".into())).collect(),
            has_bus_socket,
            cwd: "/".into(),
        });
        assert_eq!(
            desktop.map(|desktop| desktop.kind),
            expected,
            "{os} {names}"
        );
    }
}

#[test]
fn terminals_and_editors_are_known_by_whole_words() {
    for names in [
        "Gnome-terminal",
        "st-256color",
        "Терминал com.apple.Terminal",
        "WindowsTerminal",
        "Code",
    ] {
        assert!(focus::is_terminal_or_editor(names), "{names}");
    }
    for names in ["", "Steam", "Barcode", "Safari com.apple.Safari"] {
        assert!(!focus::is_terminal_or_editor(names), "{names}");
    }
}

#[test]
fn placeholders_are_filled_once_and_unknown_ones_stay() {
    let fields = json!({ "name": "[depth] $1", "depth": 0, "parent": null });
    let toast = Toast::new("[[name]] [depth] [parent] [other] [", &Value::Null, &fields);
    assert_eq!(toast.message, "[[depth] $1] 0 [parent] [other] [");
}

#[test]
fn a_message_fits_in_an_argument() {
    assert_eq!(toast("a\0b", Value::Null).message, "ab");
    assert_eq!(
        toast(&"é".repeat(200_000), Value::Null).message,
        "é".repeat(500) + "…"
    );
}

#[test]
fn unusable_options_are_ignored() {
    let plain = linux::toast_arguments(&toast("a", Value::Null));
    let odd = json!({ "timeout": -1, "urgency": "now", "icon": 3, "sound": [], "subtitle": " " });
    assert_eq!(linux::toast_arguments(&toast("a", odd)), plain);
    assert_eq!(
        toast("a", json!({ "timeout": 1e300 })).duration.as_secs(),
        60
    );
}

#[test]
fn a_message_holds_its_place_until_it_expires() {
    let start = Instant::now();
    let after = |seconds| start + Duration::from_secs(seconds);
    let mut screen = Screen::default();
    assert!(screen.reserve("a", start));
    assert!(!screen.reserve("a", after(1)));
    screen.settle("a", Some(after(10)));
    assert!(!screen.reserve("a", after(9)));
    assert!(screen.reserve("a", after(10)));
}

#[test]
fn macos_gets_the_message_after_its_options() {
    let toast = toast(AWKWARD, json!({ "subtitle": "-s", "sound": "Glass" }));
    assert_eq!(
        macos::toast_arguments(&toast)[2..],
        ["--", "Pi", "-s", AWKWARD, "Glass"]
    );
}

#[test]
fn powershell_gets_the_message_as_base64() {
    let arguments = windows::toast_arguments(&toast(AWKWARD, Value::Null));
    let utf16 = BASE64_STANDARD.decode(arguments.last().unwrap()).unwrap();
    let (script, ..) = encoding_rs::UTF_16LE.decode(&utf16);
    assert!(script.contains(&format!("$body = '{}';", BASE64_STANDARD.encode(AWKWARD))));
    assert!(!script.contains("$(d)"));
}
