//! The files and images that a session has offered to chats.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::broker::block::{Block, ResourceLink, Room};
use crate::broker::uri::Reference;
use crate::error::{ErrorKind, IoContext, Result};

const MAX_IMAGE_MEMORY_BYTES: u64 = 128 << 20;
const MAX_RESOURCES: usize = 4096;

pub struct Resources {
    session: String,
    max_export_bytes: u64,
    /// By id, the oldest first.
    offered: Mutex<IndexMap<String, Resource>>,
}

#[derive(Clone)]
struct Resource {
    link: ResourceLink,
    content: Content,
}

#[derive(Clone)]
enum Content {
    File {
        path: PathBuf,
        modified: Option<SystemTime>,
    },
    Image {
        base64: String,
    },
}

impl Resources {
    pub fn new(session: &str, max_export_bytes: u64) -> Self {
        Self {
            max_export_bytes,
            session: session.to_owned(),
            offered: Mutex::default(),
        }
    }

    /// Pi's content, with a reference after each image by which a chat can export it.
    pub fn with_image_references(&self, content: Vec<Block>) -> Vec<Block> {
        let annotate = |block: Block| {
            let uri = match &block {
                Block::Image { data, mime_type } => self.offer_image(data, mime_type),
                Block::Text { .. } | Block::ResourceLink(_) => None,
            };
            let shown = match &block {
                Block::Image { data, .. } if data.len() > Room::WHOLE.image_bytes => {
                    Block::text("[This image is too large for a reply.]")
                }
                _ => block,
            };
            [
                Some(shown),
                uri.map(|uri| Block::json(&json!({ "piImage": uri }))),
            ]
        };
        content.into_iter().flat_map(annotate).flatten().collect()
    }

    /// Offers a file, which is read only when a chat asks for it.
    pub async fn offer_file(&self, path: &Path) -> Result<ResourceLink> {
        let metadata = tokio::fs::metadata(path)
            .await
            .while_trying_to("export", path)?;
        let shown = path.display();
        if !metadata.is_file() {
            return Err(ErrorKind::InvalidInput.because(format!(
                "{shown} is not a regular file. Archive a folder first."
            )));
        }
        self.check_size(&shown, metadata.len())?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mime_type = mime_guess::from_path(path).first_or_octet_stream();
        let content = Content::File {
            path: path.to_owned(),
            modified: metadata.modified().ok(),
        };
        Ok(self.offer(
            uuid::Uuid::new_v4().to_string(),
            &name,
            mime_type.as_ref(),
            metadata.len(),
            content,
        ))
    }

    /// The link to something that is already on offer.
    pub fn link(&self, uri: &str) -> Result<ResourceLink> {
        Ok(self.find(uri)?.link)
    }

    /// MCP's resource contents for `uri`.
    pub async fn read(&self, uri: &str) -> Result<Value> {
        let Resource { link, content } = self.find(uri)?;
        let blob = match content {
            Content::Image { base64 } => base64,
            Content::File { path, modified } => {
                let changed = || {
                    ErrorKind::InvalidInput.because(format!(
                        "{} has changed since it was exported. Export it again.",
                        path.display()
                    ))
                };
                let now = tokio::fs::metadata(&path)
                    .await
                    .while_trying_to("read", &path)?;
                if (now.len(), now.modified().ok()) != (link.size, modified) {
                    return Err(changed());
                }
                let bytes = tokio::fs::read(&path)
                    .await
                    .while_trying_to("read", &path)?;
                if bytes.len() as u64 != link.size {
                    return Err(changed());
                }
                BASE64_STANDARD.encode(bytes)
            }
        };
        Ok(json!({ "uri": uri, "mimeType": link.mime_type, "blob": blob }))
    }

    fn offer_image(&self, base64: &str, mime_type: &str) -> Option<String> {
        let bytes = BASE64_STANDARD.decode(base64).ok()?;
        let extension = mime_type
            .strip_prefix("image/")
            .unwrap_or("bin")
            .replace("jpeg", "jpg");
        let content = Content::Image {
            base64: base64.to_owned(),
        };
        let id = hex::encode(Sha256::digest(&bytes));
        Some(
            self.offer(
                id,
                &format!("image.{extension}"),
                mime_type,
                bytes.len() as u64,
                content,
            )
            .uri,
        )
    }

    fn offer(
        &self,
        id: String,
        name: &str,
        mime_type: &str,
        size: u64,
        content: Content,
    ) -> ResourceLink {
        let reference = Reference {
            session: self.session.clone(),
            kind: if content.is_image() { "image" } else { "file" }.to_owned(),
            id,
            name: name.to_owned(),
        };
        let link = ResourceLink {
            uri: reference.to_uri(),
            name: name.to_owned(),
            mime_type: mime_type.to_owned(),
            size,
        };
        let mut offered = self.offered.lock();
        offered.shift_remove(&reference.id);
        let image_bytes = |offered: &IndexMap<String, Resource>| -> u64 {
            offered
                .values()
                .filter(|resource| resource.content.is_image())
                .map(|resource| resource.link.size)
                .sum()
        };
        while offered.len() >= MAX_RESOURCES || image_bytes(&offered) > MAX_IMAGE_MEMORY_BYTES {
            offered.shift_remove_index(0);
        }
        offered.insert(
            reference.id,
            Resource {
                link: link.clone(),
                content,
            },
        );
        link
    }

    fn find(&self, uri: &str) -> Result<Resource> {
        let Some(reference) = Reference::parse(uri) else {
            return Err(
                ErrorKind::InvalidInput.because(format!("{uri} is not a chappie:// reference."))
            );
        };
        if reference.session != self.session {
            return Err(ErrorKind::InvalidInput.because(format!(
                "{uri} is from another session. Pass `sessionId`: {}.",
                reference.session
            )));
        }
        let found = self.offered.lock().get(&reference.id).cloned();
        let found = found.ok_or_else(|| ErrorKind::InvalidInput.because(format!("{uri} has expired, or is from an earlier Pi process. Export or read the file again.")))?;
        self.check_size(&uri, found.link.size)?;
        Ok(found)
    }

    fn check_size(&self, name: &impl Display, size: u64) -> Result<()> {
        let limit = self.max_export_bytes;
        if size > limit {
            return Err(ErrorKind::Limit.because(format!(
                "{name} is larger than bosun.broker.maxExportBytes, {limit} bytes. Split or compress it."
            )));
        }
        Ok(())
    }
}

impl Content {
    fn is_image(&self) -> bool {
        matches!(self, Self::Image { .. })
    }
}
