//! The models, modes and thinking levels of a session, in whichever dialect the agent offers them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::sys::{json, text};

/// Something about a session that a user can pick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    /// The language model.
    Model,
    /// How freely the agent acts, such as "plan" or "read-only".
    Mode,
    /// How hard the model thinks.
    ThoughtLevel,
}

/// The values that a [`Setting`] can take, and the one it has.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Choices {
    /// The id of the value in force.
    pub current: String,
    /// Every value on offer.
    pub options: Vec<Choice>,
    /// The id of the config option, or `None` for the older `models` and `modes`.
    #[serde(skip)]
    config_id: Option<String>,
}

/// One value of a [`Setting`].
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Choice {
    /// What is sent to the agent.
    #[serde(alias = "value", alias = "modelId")]
    pub id: String,
    /// What is shown to a person.
    #[serde(default, deserialize_with = "json::or_default")]
    pub name: String,
    /// More about it, or nothing.
    #[serde(default, deserialize_with = "json::or_default")]
    pub description: String,
}

/// An entry of `configOptions` that is a select.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ConfigOption {
    pub id: String,
    #[serde(default, deserialize_with = "json::or_default")]
    pub category: Option<Setting>,
    current_value: String,
    #[serde(deserialize_with = "json::good_items")]
    options: Vec<OptionOrGroup>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum OptionOrGroup {
    Group {
        #[serde(deserialize_with = "json::good_items")]
        options: Vec<Choice>,
    },
    Option(Choice),
}

/// The `models` or `modes` of a session, from before `configOptions`.
#[derive(Debug, Deserialize)]
pub(super) struct OlderChoices {
    #[serde(rename = "currentModeId", alias = "currentModelId", default)]
    current: String,
    #[serde(rename = "availableModes", alias = "availableModels")]
    #[serde(deserialize_with = "json::good_items")]
    options: Vec<Choice>,
}

impl Setting {
    /// What messages call it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Mode => "mode",
            Self::ThoughtLevel => "thinking level",
        }
    }
}

impl Choices {
    /// The option with this id or, failing that, with this id or name in any letter case.
    pub fn find(&self, wanted: &str) -> Option<&Choice> {
        let is_alike = |choice: &&Choice| {
            choice.id.eq_ignore_ascii_case(wanted) || choice.name.eq_ignore_ascii_case(wanted)
        };
        let exact = self.options.iter().find(|choice| choice.id == wanted);
        exact.or_else(|| self.options.iter().find(is_alike))
    }

    /// The name of the value in force.
    pub fn current_name(&self) -> String {
        let current = self.find(&self.current);
        current.map_or_else(
            || text::headline(&self.current),
            |choice| choice.name.clone(),
        )
    }

    /// Whether these come from `configOptions`, which can change with the model.
    pub fn is_config_option(&self) -> bool {
        self.config_id.is_some()
    }

    /// The method and parameters that set `setting` to `value`.
    pub(super) fn request(
        &self,
        setting: Option<Setting>,
        session: &str,
        value: &str,
    ) -> (&'static str, Value) {
        match (&self.config_id, setting) {
            (Some(id), _) => (
                "session/set_config_option",
                json!({ "sessionId": session, "configId": id, "value": value }),
            ),
            (None, Some(Setting::Model)) => (
                "session/set_model",
                json!({ "sessionId": session, "modelId": value }),
            ),
            (None, _) => (
                "session/set_mode",
                json!({ "sessionId": session, "modeId": value }),
            ),
        }
    }

    fn new(
        current: String,
        options: impl Iterator<Item = Choice>,
        config_id: Option<String>,
    ) -> Self {
        // An id is shown in Pi's footer and typed in commands, and cannot be cleaned up.
        let usable = options.filter(|choice| !choice.id.contains(char::is_control));
        let options = usable.map(|choice| Choice {
            name: text::headline(if choice.name.is_empty() {
                &choice.id
            } else {
                &choice.name
            }),
            description: text::headline(&choice.description),
            id: choice.id,
        });
        Self {
            current,
            options: options.collect(),
            config_id,
        }
    }
}

impl From<ConfigOption> for Choices {
    fn from(option: ConfigOption) -> Self {
        let flattened = option.options.into_iter().flat_map(|entry| match entry {
            OptionOrGroup::Group { options } => options,
            OptionOrGroup::Option(choice) => vec![choice],
        });
        Self::new(option.current_value, flattened, Some(option.id))
    }
}

impl From<OlderChoices> for Choices {
    fn from(older: OlderChoices) -> Self {
        Self::new(older.current, older.options.into_iter(), None)
    }
}
