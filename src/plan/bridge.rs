//! Telling a host over HTTP, or an editor, what has happened. Nothing waits for either.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use serde_json::{Value, json};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::task::JoinHandle;

use super::workflow::Notice;
use crate::sys::http;
use crate::sys::process::run::SearchPath;

const PATIENCE: Duration = Duration::from_secs(2);
/// How long the last notices may hold up the end of a session.
const PARTING: Duration = Duration::from_millis(300);
/// Past this, the oldest are dropped.
const MAX_WAITING: usize = 64;

/// The variables of a process.
pub type Environment = HashMap<String, String>;

/// Sends notices in the order given.
pub struct Bridge {
    notices: broadcast::Sender<Notice>,
    courier: JoinHandle<()>,
}

/// Whom there is to tell.
#[derive(Debug, PartialEq)]
pub struct Audience {
    endpoint: Option<Endpoint>,
    /// The program that opens a file when no host does.
    editor: Option<String>,
}

#[derive(Debug, PartialEq)]
struct Endpoint {
    url: String,
    header: String,
    token: String,
}

impl Audience {
    /// `editor` is the user's setting.
    pub fn find(env: &Environment, editor: Option<&str>) -> Self {
        let variable = |name: &str| {
            env.get(name)
                .map(|value| value.trim())
                .filter(|value| !value.is_empty())
        };
        let endpoint = |prefix: &str, header: &str| {
            let base = variable(&format!("{prefix}_URL"))?.trim_end_matches('/');
            Some(Endpoint {
                url: format!("{base}/rpc"),
                header: header.to_owned(),
                token: variable(&format!("{prefix}_TOKEN"))?.to_owned(),
            })
        };
        let header = variable("PI_CO_BRIDGE_AUTH_HEADER").unwrap_or("x-pi-bridge-authorization");
        let in_vs_code = (variable("TERM_PROGRAM") == Some("vscode")).then_some("code");
        let editor = editor.or(variable("PI_AG_VSCODE_BIN")).or(in_vs_code);
        Self {
            endpoint: endpoint("PI_CO_BRIDGE", header)
                .or_else(|| endpoint("PI_VSCODE_BRIDGE", "x-pi-vscode-authorization")),
            editor: editor
                .filter(|editor| !editor.is_empty())
                .map(str::to_owned),
        }
    }

    async fn tell(&self, notice: Notice, search_path: &SearchPath) {
        match notice {
            Notice::Status(status) => {
                let params = json!({ "state": status.phase, "approval": status.approval, "done": status.done, "total": status.total });
                self.call("setPlanStatus", params).await;
            }
            Notice::Open { path, preview } => {
                let params = json!({ "filePath": path, "preview": preview });
                if self.call("openFile", params).await.is_none() {
                    self.open_in_editor(&path, search_path).await;
                }
            }
        }
    }

    /// Gives `None` unless the host has taken the call.
    async fn call(&self, method: &str, params: Value) -> Option<()> {
        let endpoint = self.endpoint.as_ref()?;
        // The token is for the host alone: not for a proxy, or wherever a redirect leads.
        let client = http::client().no_proxy().timeout(PATIENCE).build().ok()?;
        let request = client
            .post(&endpoint.url)
            .header(&endpoint.header, &endpoint.token)
            .header(CONTENT_TYPE, "application/json")
            .body(json!({ "method": method, "params": params }).to_string());
        request
            .send()
            .await
            .ok()?
            .status()
            .is_success()
            .then_some(())
    }

    /// The editor is the user's, and may outlive us.
    async fn open_in_editor(&self, path: &Path, search_path: &SearchPath) -> Option<()> {
        let editor = search_path.find(self.editor.as_ref()?).await?;
        let mut command = tokio::process::Command::new(editor.program());
        command
            .arg(path)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.spawn().ok().map(drop)
    }
}

impl Bridge {
    /// Must be called on the runtime.
    pub fn start(audience: Audience, search_path: SearchPath) -> Self {
        let (notices, mut waiting) = broadcast::channel(MAX_WAITING);
        let courier = tokio::spawn(async move {
            loop {
                match waiting.recv().await {
                    Ok(notice) => audience.tell(notice, &search_path).await,
                    Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => return,
                }
            }
        });
        Self { notices, courier }
    }

    pub fn send(&self, notice: Notice) {
        self.notices.send(notice).ok();
    }

    pub async fn close(mut self) {
        drop(self.notices);
        tokio::time::timeout(PARTING, &mut self.courier).await.ok();
        self.courier.abort();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::typed;

    #[test]
    fn the_generic_variables_go_before_the_legacy_ones() {
        let header = |env| {
            Audience::find(&typed(env), None)
                .endpoint
                .map(|endpoint| endpoint.header)
        };
        let mut env = json!({ "PI_CO_BRIDGE_URL": "http://a" });
        assert_eq!(header(env.clone()), None);
        env["PI_VSCODE_BRIDGE_URL"] = "http://b".into();
        env["PI_VSCODE_BRIDGE_TOKEN"] = "t".into();
        assert_eq!(header(env.clone()).unwrap(), "x-pi-vscode-authorization");
        env["PI_CO_BRIDGE_TOKEN"] = "t".into();
        assert_eq!(header(env.clone()).unwrap(), "x-pi-bridge-authorization");
        env["PI_CO_BRIDGE_AUTH_HEADER"] = "x-mine".into();
        assert_eq!(header(env).unwrap(), "x-mine");
    }

    #[test]
    fn an_editor_is_opened_only_inside_vs_code_or_by_setting() {
        let editor = |env, setting| Audience::find(&typed(env), setting).editor;
        let inside = json!({ "TERM_PROGRAM": "vscode" });
        assert_eq!(editor(json!({}), None), None);
        assert_eq!(editor(json!({}), Some("zed")).unwrap(), "zed");
        assert_eq!(editor(inside.clone(), None).unwrap(), "code");
        assert_eq!(editor(inside, Some("")), None);
    }
}
