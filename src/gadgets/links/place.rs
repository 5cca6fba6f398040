//! An absolute path of any system, and its `file:` URI. It is all text, so it runs anywhere.

use std::fmt;

use percent_encoding::{percent_decode_str, percent_encode_byte};

use super::wsl;

/// RFC 3986 allows `();` in a path too. In Markdown they can end a link or an entity.
const PLAIN_PUNCTUATION: &str = "-._~!$&'*+,=:@/";

/// A file or folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub root: Root,
    /// Starts with a slash, and has no `.`, `..` or empty part.
    pub path: String,
}

/// What a path starts from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Posix,
    /// In upper case.
    Drive(char),
    /// The server of a UNC path.
    Host(String),
}

impl Place {
    pub fn new(root: Root, path: &str) -> Self {
        let mut normal = String::with_capacity(path.len() + 1);
        for part in path.split('/') {
            match part {
                "" | "." => {}
                ".." => normal.truncate(normal.rfind('/').unwrap_or(0)),
                name => normal.extend(["/", name]),
            }
        }
        if normal.is_empty() {
            normal.push('/');
        }
        Self { root, path: normal }
    }

    /// Reads a POSIX, drive or UNC path. A relative one gives `None`.
    pub fn parse(path: &str) -> Option<Self> {
        if let Some(share) = path.strip_prefix(r"\\?\UNC\") {
            return Some(Self::on_share(share));
        }
        let path = path.strip_prefix(r"\\?\").unwrap_or(path);
        if let Some(share) = path.strip_prefix(r"\\") {
            return Some(Self::on_share(share));
        }
        // To Linux, any other path that starts with two slashes is its own.
        let on_wsl = path.strip_prefix("//").map(Self::on_share);
        on_wsl
            .filter(Self::is_in_wsl)
            .or_else(|| Self::on_drive(path))
            .or_else(|| path.starts_with('/').then(|| Self::new(Root::Posix, path)))
    }

    /// Where `path` leads from this folder.
    pub fn join(&self, path: &str) -> Self {
        Self::parse(path).unwrap_or_else(|| {
            let joined = format!("{}/{path}", self.path);
            match self.root {
                Root::Posix => Self::new(Root::Posix, &joined),
                _ => Self::new(self.root.clone(), &joined.replace('\\', "/")),
            }
        })
    }

    /// The rest of the path, if it is inside `folder`, which has no final slash.
    pub fn below(&self, folder: &str) -> Option<&str> {
        self.path.strip_prefix(folder)?.strip_prefix('/')
    }

    pub fn is_in_wsl(&self) -> bool {
        matches!(&self.root, Root::Host(host) if host == wsl::HOST)
    }

    pub fn to_uri(&self) -> String {
        let path = encode(&self.path);
        match &self.root {
            Root::Posix => format!("file://{path}"),
            Root::Drive(letter) => format!("file:///{letter}:{path}"),
            Root::Host(host) => format!("file://{}{path}", encode(host)),
        }
    }

    fn on_drive(path: &str) -> Option<Self> {
        let (letter, rest) = match path.as_bytes() {
            [letter, b':'] | [letter, b':', b'/' | b'\\', ..] => (char::from(*letter), &path[2..]),
            _ => return None,
        };
        let root = Root::Drive(letter.to_ascii_uppercase());
        letter
            .is_ascii_alphabetic()
            .then(|| Self::new(root, &rest.replace('\\', "/")))
    }

    fn on_share(share: &str) -> Self {
        let share = share.replace('\\', "/");
        let (host, path) = share.split_once('/').unwrap_or((&share, ""));
        let is_wsl = ["wsl$", wsl::HOST].map(|name| name.eq_ignore_ascii_case(host));
        let host = if is_wsl.contains(&true) {
            wsl::HOST
        } else {
            host
        };
        Self::new(Root::Host(host.to_owned()), path)
    }
}

/// The path as its own system writes it.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let backslashed = || self.path.replace('/', r"\");
        match &self.root {
            Root::Posix => formatter.write_str(&self.path),
            Root::Drive(letter) => write!(formatter, "{letter}:{}", backslashed()),
            Root::Host(host) => write!(formatter, r"\\{host}{}", backslashed()),
        }
    }
}

/// The path that a `file:` URI names. A `#` stays in it, since models rarely encode one.
pub fn path_in_uri(uri: &str, hostname: &str) -> Option<String> {
    let (scheme, rest) = uri.split_once(':')?;
    if !scheme.eq_ignore_ascii_case("file") || !rest.starts_with('/') {
        return None;
    }
    let rest = decode(rest);
    let after_slashes = rest.strip_prefix("//").unwrap_or(&rest);
    let (host, path) =
        after_slashes.split_at(after_slashes.find('/').unwrap_or(after_slashes.len()));
    let is_local = ["", "localhost", hostname]
        .iter()
        .any(|name| host.eq_ignore_ascii_case(name));
    let local = if is_local { path } else { after_slashes };
    let on_drive = Place::on_drive(local.trim_start_matches('/'));
    Some(match on_drive {
        Some(place) => place.to_string(),
        None if is_local => path.to_owned(),
        None => Place::on_share(after_slashes).to_string(),
    })
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Letters outside ASCII stay as they are, as Windows itself writes them.
fn encode(path: &str) -> String {
    let mut encoded = String::with_capacity(path.len());
    for character in path.chars() {
        let is_plain = match character.is_ascii() {
            true => character.is_ascii_alphanumeric() || PLAIN_PUNCTUATION.contains(character),
            false => !character.is_control() && !character.is_whitespace(),
        };
        if is_plain {
            encoded.push(character);
        } else {
            let mut buffer = [0; 4];
            encoded.extend(
                character
                    .encode_utf8(&mut buffer)
                    .bytes()
                    .map(percent_encode_byte),
            );
        }
    }
    encoded
}
