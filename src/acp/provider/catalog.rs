//! The models that Pi lists for our agents, from what each agent has shown so far.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::settings::Agent;
use crate::acp::choices::Choices;
use crate::acp::session_state::SessionState;
use crate::sys::json;

const PI_THINKING_LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const DEFAULT_CONTEXT_WINDOW: u64 = 128_000;

/// What is known of each model, by its id in Pi: `<key>` or `<key>/<model>`.
#[derive(Clone, Default)]
pub struct Catalog {
    entries: IndexMap<String, Entry>,
}

/// The fields of a Pi model that depend on the agent.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: String,
    name: String,
    reasoning: bool,
    #[serde(default)]
    thinking_level_map: IndexMap<String, Option<String>>,
    context_window: u64,
    /// Whether the levels were seen with this model, and not borrowed from the agent's default.
    #[serde(default)]
    acp_observed: bool,
}

/// Our part of Pi's `models-store.json`.
#[derive(Deserialize)]
struct ModelsStore {
    acp: SavedModels,
}

#[derive(Deserialize)]
struct SavedModels {
    #[serde(deserialize_with = "json::good_items")]
    models: Vec<Entry>,
}

/// Splits a Pi model id into the agent's key and the agent's own model id.
pub fn split_model_id(id: &str) -> (&str, Option<&str>) {
    id.split_once('/')
        .map_or((id, None), |(key, model)| (key, Some(model)))
}

/// The agent's name for one of Pi's thinking levels.
pub fn agent_level<'a>(levels: &'a Choices, pi_level: &str) -> Option<&'a str> {
    let names = match pi_level {
        "off" => &["off", "none", "disabled"][..],
        _ => &[pi_level],
    };
    names
        .iter()
        .find_map(|name| levels.find(name))
        .map(|choice| choice.id.as_str())
}

impl Catalog {
    /// The list that Pi saved. It is only a cache, so one that cannot be read is an empty one.
    pub fn read(store: &Path) -> Self {
        let content = std::fs::read(store).unwrap_or_default();
        let saved = serde_json::from_slice::<ModelsStore>(&content).map(|store| store.acp.models);
        let entries = saved
            .into_iter()
            .flatten()
            .map(|entry| (entry.id.clone(), entry));
        Self {
            entries: entries.collect(),
        }
    }

    /// Learns from a live session, and returns whether the list changed.
    pub fn learn(
        &mut self,
        agent: &Agent,
        state: &SessionState,
        default_model: Option<&str>,
    ) -> bool {
        let before = self.entries.clone();
        let current = state.models.as_ref().map(|models| models.current.as_str());
        let mut bare = before
            .get(&agent.key)
            .cloned()
            .unwrap_or_else(|| Entry::unknown(agent));
        if current == default_model {
            bare.observe(state);
        }

        // Where the default model has no levels another may, and Pi drops a level that is hidden.
        let may_differ =
            !bare.reasoning && state.models.as_ref().is_some_and(Choices::is_config_option);
        let unobserved = Entry {
            context_window: bare.context_window,
            ..if may_differ {
                Entry::unknown(agent)
            } else {
                bare.clone()
            }
        };
        self.entries
            .retain(|id, _| split_model_id(id).0 != agent.key);
        for model in state.models.iter().flat_map(|models| &models.options) {
            let id = format!("{}/{}", agent.key, model.id);
            let observed = before.get(&id).filter(|entry| entry.acp_observed);
            // Trying each model would change what many agents save as the user's default.
            let mut entry = observed.cloned().unwrap_or_else(|| Entry {
                acp_observed: false,
                ..unobserved.clone()
            });
            entry.id.clone_from(&id);
            entry.name = format!("{}: {}", agent.launch.name, model.name);
            if current == Some(&model.id) {
                entry.observe(state);
            }
            self.entries.insert(id, entry);
        }
        self.entries.insert(agent.key.clone(), bare);
        self.entries != before
    }

    /// Pi models for `agents`, each agent's default first.
    pub fn models(&self, agents: &[Agent]) -> Vec<serde_json::Value> {
        let mut models = Vec::new();
        for agent in agents {
            let known = self.entries.get(&agent.key).cloned();
            let mut bare = known.unwrap_or_else(|| Entry::unknown(agent));
            bare.name.clone_from(&agent.launch.name);
            let prefix = format!("{}/", agent.key);
            let named = self
                .entries
                .values()
                .filter(|entry| entry.id.starts_with(&prefix));
            models.extend(std::iter::once(&bare).chain(named).map(Entry::to_pi_model));
        }
        models
    }

    /// The context window that Pi believes model `id` has.
    pub fn context_window(&self, id: &str) -> u64 {
        self.entries
            .get(id)
            .map_or(DEFAULT_CONTEXT_WINDOW, |entry| entry.context_window)
    }
}

impl Entry {
    /// Offers every level, so that `--thinking` reaches an agent that was never started.
    fn unknown(agent: &Agent) -> Self {
        let identity = PI_THINKING_LEVELS.map(|level| (level.to_owned(), Some(level.to_owned())));
        Self {
            id: agent.key.clone(),
            name: agent.launch.name.clone(),
            reasoning: true,
            thinking_level_map: identity.into(),
            context_window: DEFAULT_CONTEXT_WINDOW,
            acp_observed: false,
        }
    }

    fn observe(&mut self, state: &SessionState) {
        let offered = |level| agent_level(state.thought_levels.as_ref()?, level).map(str::to_owned);
        self.thinking_level_map = PI_THINKING_LEVELS
            .map(|level| (level.to_owned(), offered(level)))
            .into();
        self.reasoning = self.thinking_level_map.values().any(Option::is_some);
        self.acp_observed = true;
        if let Some(usage) = state.usage.as_ref().filter(|usage| usage.size > 0) {
            self.context_window = usage.size;
        }
    }

    fn to_pi_model(&self) -> serde_json::Value {
        let mut model = json!(self);
        for (field, value) in [
            ("provider", json!("acp")),
            ("api", json!("acp")),
            // Pi insists on one.
            ("baseUrl", json!("stdio:")),
            // An agent that takes no images is told that there was one.
            ("input", json!(["text", "image"])),
            (
                "cost",
                json!({ "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0 }),
            ),
            // With a limit here, Pi discards a reply that the agent cut short and asks again.
            ("maxTokens", json!(0)),
        ] {
            model[field] = value;
        }
        model
    }
}
