//! Whether this is WSL, and how Windows and Linux see each other's files there.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::place::{Place, Root};
use crate::sys::files;

/// The host under which Windows serves each distribution's files.
pub const HOST: &str = "wsl.localhost";
const DEFAULT_AUTOMOUNT_ROOT: &str = "/mnt";

/// One WSL distribution.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct Wsl {
    distro: Option<String>,
    automount_root: Option<String>,
}

impl Wsl {
    /// The distribution that this process runs in, if it does.
    pub fn current() -> Option<Self> {
        let variable = |name: &str| std::env::var(name).ok();
        // WSL, too, reads the file once, and takes its defaults where it cannot.
        static CONFIGURATION: LazyLock<Option<String>> =
            LazyLock::new(|| files::read_if_present(Path::new("/etc/wsl.conf")).ok()?);
        Self::detect(std::env::consts::OS, variable, || CONFIGURATION.clone())
    }

    fn detect(
        os: &str,
        variable: impl Fn(&str) -> Option<String>,
        configuration: impl FnOnce() -> Option<String>,
    ) -> Option<Self> {
        let filled = |name| variable(name).filter(|value| !value.is_empty());
        let distro = filled("WSL_DISTRO_NAME");
        let is_wsl = os == "linux" && (distro.is_some() || filled("WSL_INTEROP").is_some());
        is_wsl.then(|| Self {
            distro,
            automount_root: configuration().as_deref().and_then(automount_root_in),
        })
    }

    /// Where Windows finds a Linux `place`. Off the drives, that takes the distribution's name.
    pub fn seen_from_windows(&self, place: &Place) -> Option<Place> {
        if place.root != Root::Posix {
            return None;
        }
        let drive = place.below(self.automount_root()).and_then(|below| {
            let (name, rest) = below.split_once('/').unwrap_or((below, ""));
            let letter = name.parse().ok().filter(char::is_ascii_alphabetic)?;
            Some(Place::new(Root::Drive(letter.to_ascii_uppercase()), rest))
        });
        drive.or_else(|| {
            let path = format!("{}{}", self.distro.as_ref()?, place.path);
            Some(Place::new(Root::Host(HOST.to_owned()), &path))
        })
    }

    /// The Linux path of a Windows `place`, where it is on a mounted drive or in this distribution.
    pub fn seen_from_linux(&self, place: &Place) -> Option<String> {
        match &place.root {
            Root::Drive(letter) => {
                let mount = format!("{}/{}", self.automount_root(), letter.to_ascii_lowercase());
                Path::new(&mount).exists().then(|| mount + &place.path)
            }
            Root::Host(host) if host == HOST => {
                let below = &place.path[1..];
                let (distro, rest) = below.split_once('/').unwrap_or((below, ""));
                let is_ours = distro.eq_ignore_ascii_case(self.distro.as_ref()?);
                is_ours.then(|| format!("/{rest}"))
            }
            _ => None,
        }
    }

    fn automount_root(&self) -> &str {
        let root = self.automount_root.as_deref();
        root.unwrap_or(DEFAULT_AUTOMOUNT_ROOT).trim_end_matches('/')
    }
}

/// `root` under `[automount]`, in the text of a `wsl.conf`.
fn automount_root_in(configuration: &str) -> Option<String> {
    let mut section = configuration
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default().trim())
        .skip_while(|line| !line.eq_ignore_ascii_case("[automount]"))
        .skip(1)
        .take_while(|line| !line.starts_with('['));
    section.find_map(|line| {
        let (key, value) = line.split_once('=')?;
        let root = value.trim().trim_matches('"');
        (key.trim().eq_ignore_ascii_case("root") && root.starts_with('/')).then(|| root.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect(os: &str, (name, value): (&str, &str), configuration: &str) -> Option<Wsl> {
        let variable = |asked: &str| (asked == name).then(|| value.to_owned());
        Wsl::detect(os, variable, || Some(configuration.to_owned()))
    }

    #[test]
    fn wsl_is_linux_with_one_of_its_variables() {
        assert!(detect("linux", ("WSL_DISTRO_NAME", "Debian"), "").is_some());
        assert!(detect("linux", ("WSL_INTEROP", "/run/WSL/1"), "").is_some());
        assert_eq!(detect("linux", ("WSL_DISTRO_NAME", ""), ""), None);
        assert_eq!(detect("windows", ("WSL_DISTRO_NAME", "Debian"), ""), None);
    }

    #[test]
    fn the_automount_root_comes_from_its_own_section() {
        for (configuration, root) in [
            ("[automount]\nroot = /windir/\n", "/windir"),
            (
                "[boot]\r\n\r\n[Automount] # x\r\n\r\nRoot=\"/w d\" # y\r\n",
                "/w d",
            ),
            ("[automount]\noptions = \"uid=1\"\nroot = /", ""),
            ("[automount]\n# root = /old\n[other]\nroot = /other", "/mnt"),
            ("[automount]\nroot =", "/mnt"),
        ] {
            let wsl = detect("linux", ("WSL_DISTRO_NAME", "Debian"), configuration).unwrap();
            assert_eq!(wsl.automount_root(), root, "{configuration}");
        }
    }
}
