//! What the links in a document lead to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use url::Url;

use super::file_url;
use super::images::Image;
use super::outline::Outline;
use crate::error::Result;
use crate::sys::text::excerpt;

const BROKEN_LINKS_NAMED: usize = 5;

/// The far end of a link.
pub enum Target {
    /// An absolute URL or a place on the same page, which holds wherever the page goes.
    Unchanged,
    /// Another page.
    Page {
        /// Relative to the linking page, without an extension.
        path: String,
        /// With its `#`, or empty.
        fragment: String,
    },
    /// An image in the docs folder.
    Image(Image),
    /// Nothing that is published.
    Broken,
}

/// Resolves links, and remembers the images and the dead ends that it meets.
pub struct Links {
    docs_folder: PathBuf,
    docs_url: Url,
    outline: Arc<Outline>,
    page_by_file: HashMap<String, usize>,
    images: Mutex<HashSet<Image>>,
    broken: Mutex<BTreeSet<(usize, String)>>,
}

impl Links {
    /// `docs_folder` must be absolute.
    pub fn new(docs_folder: &Path, outline: Arc<Outline>) -> Result<Self> {
        let files = outline.nodes.iter().map(|node| node.page.file.clone());
        Ok(Self {
            docs_folder: docs_folder.to_owned(),
            docs_url: file_url(docs_folder)?,
            page_by_file: files.zip(0..).collect(),
            outline,
            images: Mutex::default(),
            broken: Mutex::default(),
        })
    }

    /// Follows `link` from the file of the page at `index`.
    pub fn resolve(&self, index: usize, link: &str) -> Target {
        if link.is_empty() || link.starts_with('#') || Url::parse(link).is_ok() {
            return Target::Unchanged;
        }
        self.find_published(index, link).unwrap_or_else(|| {
            let link = percent_decode_str(link).decode_utf8_lossy();
            self.broken.lock().insert((index, link.into_owned()));
            Target::Broken
        })
    }

    /// Every image that a link has led to so far.
    pub fn images(&self) -> Vec<Image> {
        self.images.lock().iter().cloned().collect()
    }

    /// Names the first few links that led nowhere, if any did.
    pub fn note_on_broken(&self) -> Option<String> {
        let broken = self.broken.lock();
        let describe = |(index, link): &(usize, String)| {
            let file = &self.outline.nodes[*index].page.file;
            excerpt(&format!("{link} in {file}"), 160)
        };
        let mut named: Vec<_> = broken
            .iter()
            .take(BROKEN_LINKS_NAMED)
            .map(describe)
            .collect();
        if broken.len() > named.len() {
            named.push(format!("and {} more", broken.len() - named.len()));
        }
        (!named.is_empty()).then(|| {
            format!(
                "These links lead to no document or image in the docs folder: {}.",
                named.join(", ")
            )
        })
    }

    fn find_published(&self, index: usize, link: &str) -> Option<Target> {
        let node = &self.outline.nodes[index];
        let mut page_url = self.docs_url.clone();
        page_url
            .path_segments_mut()
            .ok()?
            .pop_if_empty()
            .extend(node.page.file.split('/'));
        let url = page_url.join(link).ok()?;
        let file = self.file_at(&url)?;

        if let Some(&target) = self.page_by_file.get(&file) {
            let fragment = url.fragment().map(|fragment| format!("#{fragment}"));
            return Some(Target::Page {
                path: node.way_to_root() + &self.outline.nodes[target].path,
                fragment: fragment.unwrap_or_default(),
            });
        }
        let image = Image::find(&self.docs_folder, &file)?;
        self.images.lock().insert(image.clone());
        Some(Target::Image(image))
    }

    /// The path of `url` relative to the docs folder, if it is in there.
    fn file_at(&self, url: &Url) -> Option<String> {
        if url.host() != self.docs_url.host() {
            return None;
        }
        let folder = self.docs_url.path().trim_end_matches('/');
        let file = url.path().strip_prefix(folder)?.strip_prefix('/')?;
        Some(percent_decode_str(file).decode_utf8().ok()?.into_owned())
    }
}
