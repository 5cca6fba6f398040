//! Building the site with the user's own Retype.

mod find;

use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;
use serde_json::json;

use super::{Job, Renderer, write_file};
use crate::error::{ErrorKind, Result};
use crate::sys::process::run::Command;
use crate::sys::store::off_thread;
use crate::sys::text::{self, excerpt};

const BUILD_LIMIT: Duration = Duration::from_secs(180);
const CONFIG_FILE: &str = "retype.yml";

/// Retype's code snippet, which reads any file that the user can, and has no switch.
static FILE_INCLUSION: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?i):::\s*code\b"));

/// An installation of Retype.
pub struct Retype(Command);

impl Retype {
    /// Builds the staged Markdown tree. The project's own `retype.yml` plays no part.
    pub async fn build(self, job: &Job) -> Result<()> {
        let scratch = job.staging.scratch();
        let site = job.staging.site_by(Renderer::Retype);
        let (config_file, config) = (scratch.join(CONFIG_FILE), config(job));
        let outline = job.outline.clone();
        off_thread(move || {
            let mut pages = outline.nodes.iter().map(|node| &node.page);
            if let Some(page) = pages.find(|page| includes_file(&page.body)) {
                return Err(ErrorKind::Unsupported.because(format!(
                    "{} has a :::code snippet, with which Retype could copy any file into the site.",
                    excerpt(&page.file, 160)
                )));
            }
            write_file(&config_file, config)
        })
        .await?;

        let outcome = self
            .0
            .run(&["build", CONFIG_FILE], scratch, BUILD_LIMIT)
            .await?;
        let has_home = tokio::fs::try_exists(site.join("index.html")).await;
        if outcome.is_success && has_home.unwrap_or(false) {
            return Ok(());
        }
        Err(ErrorKind::Exited.because(format!("Retype built no site: {}", outcome.complaint())))
    }
}

fn includes_file(body: &str) -> bool {
    // The plain search is far quicker, and settles nearly every document.
    body.contains(":::") && FILE_INCLUSION.is_match(body)
}

/// JSON, which is valid YAML.
fn config(job: &Job) -> String {
    let source = job.staging.source();
    let site = job.staging.site_by(Renderer::Retype);
    json!({
        "input": source.file_name().and_then(|name| name.to_str()),
        "output": site.file_name().and_then(|name| name.to_str()),
        "branding": { "title": job.site_name },
        // Retype insists on a public address. RFC 2606 keeps this one from ever existing.
        "url": "docs.invalid",
        "cname": false,
        // Otherwise `{{ … }}` in a document is evaluated.
        "templating": { "enabled": false },
        // These two make links and search work without a server.
        "generator": { "directoryIndex": { "append": true } },
        "search": { "preload": true },
    })
    .to_string()
}
