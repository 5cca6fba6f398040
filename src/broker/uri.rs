//! `chappie://` references to a session's files and images.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

pub const TEMPLATE: &str = "chappie://session/{sessionId}/{kind}/{id}/{name}";
const PREFIX: &str = "chappie://session/";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Debug, PartialEq)]
pub struct Reference {
    pub session: String,
    pub kind: String,
    pub id: String,
    pub name: String,
}

impl Reference {
    pub fn parse(uri: &str) -> Option<Self> {
        let decode = |part| {
            percent_decode_str(part)
                .decode_utf8()
                .ok()
                .map(String::from)
        };
        let parts: Vec<String> = uri
            .strip_prefix(PREFIX)?
            .split('/')
            .map(decode)
            .collect::<Option<_>>()?;
        let [session, kind, id, name] = parts.try_into().ok()?;
        Some(Self {
            session,
            kind,
            id,
            name,
        })
    }

    pub fn to_uri(&self) -> String {
        let parts = [&self.session, &self.kind, &self.id, &self.name];
        PREFIX.to_owned()
            + &parts
                .map(|part| utf8_percent_encode(part, RESERVED).to_string())
                .join("/")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_name_survives(session in any::<String>(), name in "[a-z/%#? é😀]*") {
            let reference = Reference { session, kind: "file".to_owned(), id: "1".to_owned(), name };
            prop_assert_eq!(Reference::parse(&reference.to_uri()), Some(reference));
        }
    }
}
