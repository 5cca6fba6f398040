//! The images that documents may take along.

use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::{slug, write_file};
use crate::error::{IoContext, Result};

const EXTENSIONS: [&str; 9] = [
    "avif", "bmp", "gif", "ico", "jpeg", "jpg", "png", "svg", "webp",
];

/// An image file inside the docs folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Image {
    /// Where its copy goes, relative to either output folder.
    pub path: String,
    original: PathBuf,
}

impl Image {
    /// The image at `file`, unless the way there leaves `docs_folder` or follows a symbolic link.
    pub fn find(docs_folder: &Path, file: &str) -> Option<Self> {
        let relative = Path::new(file);
        let extension = relative.extension()?.to_str()?.to_ascii_lowercase();
        if !EXTENSIONS.contains(&&*extension) {
            return None;
        }
        let mut original = docs_folder.to_owned();
        for component in relative.components() {
            original.push(component);
            if !matches!(component, Component::Normal(_)) || original.is_symlink() {
                return None;
            }
        }
        let name = slug(relative.file_stem()?.to_str()?);
        // The digest keeps apart the files of one name in different folders.
        let digest = hex::encode(&Sha256::digest(file)[..6]);
        original.is_file().then(|| Self {
            path: format!("assets/{digest}-{name}.{extension}"),
            original,
        })
    }

    /// Whether it can hold script, which a browser runs when it opens the file by itself.
    pub fn is_svg(&self) -> bool {
        self.path.ends_with(".svg")
    }

    /// An SVG image as a `data:` URL.
    pub fn svg_data_url(&self) -> Option<String> {
        let content = BASE64_STANDARD.encode(std::fs::read(&self.original).ok()?);
        Some(format!("data:image/svg+xml;base64,{content}"))
    }

    /// Copies it into an output folder.
    pub fn copy_into(&self, folder: &Path) -> Result<()> {
        let content = std::fs::read(&self.original).while_trying_to("read", &self.original)?;
        write_file(&folder.join(&self.path), content)
    }
}
