//! The built-in renderer: plain HTML files that need no script, server or network.

mod body;
mod navigation;

use std::path::Path;

use askama::Template;

use self::navigation::Row;
use super::outline::Node;
use super::{Job, write_file};
use crate::error::{ErrorKind, Result};

/// One HTML file. The template escapes everything but `body`.
#[derive(Template)]
#[template(
    path = "page.html.jinja",
    escape = "html",
    config = "src/project/publish/site/askama.toml"
)]
struct View<'job> {
    site_name: &'job str,
    way_to_root: String,
    /// `None` on the home page.
    node: Option<&'job Node>,
    body: String,
    breadcrumbs: Vec<Row<'job>>,
    sidebar: Vec<Row<'job>>,
    /// The documents that are listed with their summaries.
    listed: Vec<&'job Node>,
    previous: Option<&'job Node>,
    next: Option<&'job Node>,
}

/// Writes the whole site into `folder`.
pub fn write(job: &Job, folder: &Path) -> Result<()> {
    for (index, node) in job.outline.nodes.iter().enumerate() {
        job.stop_if_cancelled()?;
        View::document(job, index).write(&folder.join(format!("{}.html", node.path)))?;
    }
    View::home(job).write(&folder.join("index.html"))?;
    write_file(&folder.join("style.css"), include_str!("style.css"))?;
    let images = job.links.images();
    let mut pictures = images.iter().filter(|image| !image.is_svg());
    pictures.try_for_each(|image| image.copy_into(folder))
}

impl<'job> View<'job> {
    fn home(job: &'job Job) -> Self {
        Self {
            site_name: &job.site_name,
            way_to_root: String::new(),
            node: None,
            body: String::new(),
            breadcrumbs: Vec::new(),
            sidebar: navigation::sidebar(&job.outline, None),
            listed: job.outline.nodes.iter().collect(),
            previous: None,
            next: None,
        }
    }

    fn document(job: &'job Job, index: usize) -> Self {
        let nodes = &job.outline.nodes;
        let node = &nodes[index];
        Self {
            site_name: &job.site_name,
            way_to_root: node.way_to_root(),
            node: Some(node),
            body: body::render(job, index),
            breadcrumbs: navigation::breadcrumbs(&job.outline, index),
            sidebar: navigation::sidebar(&job.outline, Some(index)),
            listed: node.children.iter().map(|&child| &nodes[child]).collect(),
            previous: nodes[..index].last(),
            next: nodes.get(index + 1),
        }
    }

    /// How far a listed document is indented.
    fn indent_of(&self, listed: &Node) -> usize {
        let least_depth = self.node.map_or(0, |node| node.depth + 1);
        (listed.depth - least_depth).min(navigation::MAX_LEVELS)
    }

    fn write(&self, path: &Path) -> Result<()> {
        let html = self.render().map_err(|error| {
            ErrorKind::Internal.because(format!("Could not render {}: {error}", path.display()))
        })?;
        write_file(path, html)
    }
}
