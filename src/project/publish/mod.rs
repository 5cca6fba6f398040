//! Exports documents as a Markdown tree, and builds a static site from them.

mod images;
mod links;
mod markdown;
mod outline;
mod retype;
mod site;
mod slug;
mod staging;
#[cfg(test)]
mod tests;
mod tree;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use tokio_util::sync::CancellationToken;
use url::Url;

use self::links::Links;
use self::outline::Outline;
use self::retype::Retype;
pub use self::slug::slug;
use self::staging::Staging;
use crate::error::{ErrorKind, IoContext, Result, invalid};
use crate::sys::store::off_thread;

/// A document to publish.
#[derive(Clone, Debug)]
pub struct Page {
    /// What other documents name as their parent. It may be any text.
    pub code: String,
    /// Plain text.
    pub title: String,
    /// Plain text.
    pub summary: String,
    /// Plain text.
    pub tags: Vec<String>,
    /// A page whose parent is missing, or is its own descendant, goes to the top level.
    pub parent_code: Option<String>,
    /// Markdown, without front matter.
    pub body: String,
    /// Its file, relative to the docs folder, with `/` separators.
    pub file: String,
}

/// What [`publish`] made.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Published {
    /// The site's folder.
    pub path: PathBuf,
    /// The `file://` URL of the home page.
    pub url: String,
    /// The Markdown tree's folder.
    pub source: PathBuf,
    /// What built the site.
    pub renderer: Renderer,
    /// How many documents the site has.
    pub pages: usize,
    /// What the user should know, such as why Retype was passed over.
    pub notes: Vec<String>,
}

/// A program that turns documents into a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Renderer {
    /// The user's own installation of Retype.
    Retype,
    /// This crate.
    BuiltIn,
}

/// Replaces `docs/.retype-src` and `docs/.retype` under `root`, or on failure neither.
///
/// Dropping the future cancels the work and ends any process.
pub async fn publish(root: &Path, docs_folder: &Path, pages: Vec<Page>) -> Result<Published> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    publish_with(&search_path, root, docs_folder, pages).await
}

async fn publish_with(
    search_path: &OsStr,
    root: &Path,
    docs_folder: &Path,
    pages: Vec<Page>,
) -> Result<Published> {
    if pages.is_empty() {
        return Err(invalid(
            "There are no documents to publish. Create one first.",
        ));
    }
    let root = std::path::absolute(root).while_trying_to("find", root)?;
    let docs_folder = root.join(docs_folder);
    let site_name = root.file_name().unwrap_or(OsStr::new("Documents"));
    let site_name = site_name.to_string_lossy().into_owned();
    let cancelled = CancellationToken::new();
    let _cancel_on_drop = cancelled.clone().drop_guard();

    let staging = Staging::wait_for_turn(&root).await?;
    let job = off_thread(move || {
        let outline = Arc::new(Outline::new(pages));
        let job = Job {
            site_name,
            links: Arc::new(Links::new(&docs_folder, outline.clone())?),
            outline,
            staging,
            cancelled,
        };
        tree::write(&job)?;
        Ok(job)
    })
    .await?;

    let mut notes = Vec::new();
    let renderer = match try_retype(search_path, &root, &job).await {
        Ok(renderer) => renderer,
        Err(reason) => {
            notes.push(format!("The built-in renderer was used. {reason}"));
            Renderer::BuiltIn
        }
    };
    off_thread(move || job.finish(renderer, notes)).await
}

/// Builds the site with Retype where it is installed, and returns whose task the site is.
async fn try_retype(search_path: &OsStr, root: &Path, job: &Job) -> Result<Renderer> {
    let Some(retype) = Retype::find(search_path, root).await? else {
        return Ok(Renderer::BuiltIn);
    };
    retype.build(job).await?;
    Ok(Renderer::Retype)
}

/// One run of [`publish`].
struct Job {
    site_name: String,
    outline: Arc<Outline>,
    links: Arc<Links>,
    staging: Staging,
    cancelled: CancellationToken,
}

impl Job {
    /// Blocking work outlives a dropped future, so it has to ask.
    fn stop_if_cancelled(&self) -> Result<()> {
        if self.cancelled.is_cancelled() {
            return Err(ErrorKind::Cancelled.because("Publishing was cancelled."));
        }
        Ok(())
    }

    fn finish(self, renderer: Renderer, mut notes: Vec<String>) -> Result<Published> {
        let built = self.staging.site_by(renderer);
        if renderer == Renderer::BuiltIn {
            site::write(&self, &built)?;
        }
        self.stop_if_cancelled()?;
        let destination = self.staging.install(&built)?;
        notes.extend(self.links.note_on_broken());
        Ok(Published {
            url: file_url(&destination.site.join("index.html"))?.into(),
            path: destination.site,
            source: destination.source,
            renderer,
            pages: self.outline.nodes.len(),
            notes,
        })
    }
}

fn file_url(path: &Path) -> Result<Url> {
    // Parsing it again removes any `..`, as resolving a link does.
    Url::from_file_path(path)
        .ok()
        .and_then(|url| Url::parse(url.as_str()).ok())
        .ok_or_else(|| invalid(format!("{} has no file URL.", path.display())))
}

/// Writes a file that is not in place yet, and so needs no care against being seen half written.
fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, content))
        .while_trying_to("write", path)
}
