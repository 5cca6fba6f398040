//! What an agent has told us about one session so far.

use std::collections::VecDeque;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::choices::{Choices, ConfigOption, OlderChoices, Setting};
use super::feed;
use crate::sys::{json, text};

const REMEMBERED_TOOL_CALLS: usize = 64;
/// Larger input is a file's content, which says little about what is being asked.
const MAX_REMEMBERED_INPUT_BYTES: usize = 16 << 10;

/// A snapshot of a session.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionState {
    /// The models, if the agent lets a client pick one.
    pub models: Option<Choices>,
    /// The modes, if the agent has any.
    pub modes: Option<Choices>,
    /// The thinking levels of the current model, if it has any.
    pub thought_levels: Option<Choices>,
    /// The agent's slash commands, or `None` until it has listed them.
    pub commands: Option<Vec<Command>>,
    /// The last report on context size and cost.
    pub usage: Option<ContextUsage>,
    /// The config options that are no [`Setting`], by id.
    #[serde(skip)]
    pub other_options: IndexMap<String, Choices>,
    /// Text that the agent announced it would send as a greeting.
    #[serde(skip)]
    pub banner: Option<String>,
    #[serde(skip)]
    recent_tool_calls: VecDeque<ToolCallFacts>,
}

/// A slash command of the agent.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Command {
    /// The name, without a slash.
    pub name: String,
    /// What it does.
    #[serde(default, deserialize_with = "json::or_default")]
    pub description: String,
    /// What follows the name, if anything does.
    #[serde(default, deserialize_with = "json::or_default")]
    pub input: Option<CommandInput>,
}

/// The argument of a [`Command`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct CommandInput {
    /// A placeholder for it.
    pub hint: String,
}

/// The payload of `usage_update`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ContextUsage {
    /// Tokens in the context now.
    #[serde(deserialize_with = "json::or_default")]
    pub used: u64,
    /// Tokens that the context can hold.
    #[serde(deserialize_with = "json::or_default")]
    pub size: u64,
    /// The cost of the whole session.
    #[serde(deserialize_with = "json::or_default")]
    pub cost: Option<Cost>,
}

/// An amount of money or credits.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Cost {
    /// How much.
    pub amount: f64,
    /// An ISO 4217 code, or another unit.
    pub currency: String,
}

/// What the replies that open or configure a session have in common.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct SessionSetup {
    #[serde(deserialize_with = "json::good_items")]
    config_options: Vec<ConfigOption>,
    #[serde(deserialize_with = "json::or_default")]
    models: Option<OlderChoices>,
    #[serde(deserialize_with = "json::or_default")]
    modes: Option<OlderChoices>,
    #[serde(rename = "_meta")]
    meta: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommandsUpdate {
    #[serde(deserialize_with = "json::good_items")]
    available_commands: Vec<Command>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ModeUpdate {
    current_mode_id: String,
}

/// The parts of a tool call that a person needs in order to permit it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCallFacts {
    tool_call_id: String,
    #[serde(default, deserialize_with = "json::or_default")]
    name: Option<String>,
    title: Option<String>,
    kind: Option<String>,
    raw_input: Option<Box<serde_json::value::RawValue>>,
}

impl SessionState {
    /// The choices for `setting`, if the agent offers it.
    pub fn choices(&self, setting: Setting) -> Option<&Choices> {
        match setting {
            Setting::Model => self.models.as_ref(),
            Setting::Mode => self.modes.as_ref(),
            Setting::ThoughtLevel => self.thought_levels.as_ref(),
        }
    }

    pub(super) fn set_up(&mut self, setup: SessionSetup) {
        // pi-acp sends this on a timer, so it can land inside the first turn.
        let banner = setup.meta["piAcp"]["startupInfo"].as_str();
        self.banner = banner.map(str::to_owned).or(self.banner.take());
        self.models = setup.models.map(Choices::from).or(self.models.take());
        self.modes = setup.modes.map(Choices::from).or(self.modes.take());
        self.replace_config_options(setup.config_options);
    }

    pub(super) fn set_current(&mut self, setting: Setting, id: String) {
        if let Some(choices) = self.slot(setting) {
            choices.current = id;
        }
    }

    /// Takes in a `session/update`. One that is unknown or malformed changes nothing.
    pub(super) fn apply(&mut self, update: &str) -> serde_json::Result<()> {
        match feed::kind_of(update)? {
            "available_commands_update" => {
                let commands = json::parse::<CommandsUpdate>(update)?.available_commands;
                self.commands = Some(commands.into_iter().map(Command::cleaned).collect());
            }
            "config_option_update" => self.set_up(json::parse(update)?),
            "current_mode_update" => {
                self.set_current(
                    Setting::Mode,
                    json::parse::<ModeUpdate>(update)?.current_mode_id,
                );
            }
            "usage_update" => {
                let mut usage: ContextUsage = json::parse(update)?;
                usage.cost = usage.cost.or(self.usage.take().and_then(|last| last.cost));
                self.usage = Some(usage);
            }
            "tool_call" | "tool_call_update" => self.remember(json::parse(update)?),
            _ => {}
        }
        Ok(())
    }

    /// Fills in what a permission request leaves out because an earlier update said it.
    pub(super) fn complete_tool_call(&self, call: &mut Map<String, Value>) {
        let id = call.get("toolCallId").and_then(Value::as_str);
        let mut recent = self.recent_tool_calls.iter();
        let Some(known) = recent.find(|known| Some(known.tool_call_id.as_str()) == id) else {
            return;
        };
        let input = known
            .raw_input
            .as_ref()
            .and_then(|input| json::parse(input.get()).ok());
        for (field, value) in [
            ("title", known.title.clone().map(Value::from)),
            ("name", known.name.clone().map(Value::from)),
            ("kind", known.kind.clone().map(Value::from)),
            ("rawInput", input),
        ] {
            if let Some(value) = value.filter(|_| call.get(field).is_none_or(Value::is_null)) {
                call.insert(field.to_owned(), value);
            }
        }
    }

    fn remember(&mut self, mut facts: ToolCallFacts) {
        let recent = &mut self.recent_tool_calls;
        let position = recent
            .iter()
            .position(|known| known.tool_call_id == facts.tool_call_id);
        if let Some(known) = position.and_then(|position| recent.remove(position)) {
            facts.title = facts.title.or(known.title);
            facts.name = facts.name.or(known.name);
            facts.kind = facts.kind.or(known.kind);
            facts.raw_input = facts.raw_input.or(known.raw_input);
        }
        facts
            .raw_input
            .take_if(|input| input.get().len() > MAX_REMEMBERED_INPUT_BYTES);
        recent.truncate(REMEMBERED_TOOL_CALLS - 1);
        recent.push_front(facts);
    }

    /// The agent always sends the whole list, so an option that is missing from it is gone.
    fn replace_config_options(&mut self, options: Vec<ConfigOption>) {
        if options.is_empty() {
            return;
        }
        for setting in [Setting::Model, Setting::Mode, Setting::ThoughtLevel] {
            self.slot(setting)
                .take_if(|choices| choices.is_config_option());
        }
        self.other_options.clear();
        // Of two options in one category, the first is the main one.
        for option in options.into_iter().rev() {
            match option.category {
                Some(setting) => *self.slot(setting) = Some(option.into()),
                None => drop(self.other_options.insert(option.id.clone(), option.into())),
            }
        }
    }

    fn slot(&mut self, setting: Setting) -> &mut Option<Choices> {
        match setting {
            Setting::Model => &mut self.models,
            Setting::Mode => &mut self.modes,
            Setting::ThoughtLevel => &mut self.thought_levels,
        }
    }
}

impl Cost {
    /// Whether Pi, which counts in dollars, can add it to its totals.
    pub fn is_in_dollars(&self) -> bool {
        self.currency.eq_ignore_ascii_case("USD")
    }
}

impl Command {
    fn cleaned(self) -> Self {
        Self {
            name: text::headline(self.name.trim_start_matches('/')),
            description: text::headline(&self.description),
            input: self.input.map(|input| CommandInput {
                hint: text::headline(&input.hint),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::typed;

    fn ids(choices: Option<&Choices>) -> Vec<&str> {
        choices
            .unwrap()
            .options
            .iter()
            .map(|choice| choice.id.as_str())
            .collect()
    }

    fn select(category: &str, options: Value) -> Value {
        json!({ "id": category, "category": category, "currentValue": "a", "options": options })
    }

    #[test]
    fn config_options_beat_the_older_list_and_groups_are_flattened() {
        let groups = json!([
            { "group": "one", "name": "One", "options": [{ "value": "a" }, { "bad": true }] },
            { "group": "two", "name": "Two", "options": [{ "value": "b" }] },
        ]);
        let mut state = SessionState::default();
        state.set_up(typed(json!({
            "models": { "currentModelId": "old", "availableModels": [{ "modelId": "old" }] },
            "modes": { "currentModeId": "ask", "availableModes": [{ "id": "ask", "description": null }] },
            "configOptions": [{ "id": "fast", "currentValue": true }, select("model", groups)],
        })));
        assert_eq!(ids(state.models.as_ref()), ["a", "b"]);
        assert_eq!(ids(state.modes.as_ref()), ["ask"]);
    }

    #[test]
    fn levels_go_when_the_next_list_lacks_them() {
        let model = select("model", json!([{ "value": "a" }]));
        let levels = select("thought_level", json!([{ "value": "a" }]));
        let mut state = SessionState::default();
        state.set_up(typed(json!({ "configOptions": [model, levels] })));
        assert!(state.thought_levels.is_some());

        let update = json!({ "sessionUpdate": "config_option_update", "configOptions": [model] });
        state.apply(&update.to_string()).unwrap();
        assert!(state.thought_levels.is_none());
    }

    #[test]
    fn a_permission_request_gains_what_earlier_updates_said() {
        let mut state = SessionState::default();
        for update in [
            json!({ "sessionUpdate": "tool_call", "toolCallId": "1", "title": "bash", "kind": "execute" }),
            json!({ "sessionUpdate": "tool_call_update", "toolCallId": "1", "rawInput": { "command": "ls" } }),
        ] {
            state.apply(&update.to_string()).unwrap();
        }
        let mut call = typed(json!({ "toolCallId": "1", "title": "List" }));
        state.complete_tool_call(&mut call);
        let expected = json!({ "toolCallId": "1", "title": "List", "kind": "execute", "rawInput": { "command": "ls" } });
        assert_eq!(Value::from(call), expected);
    }
}
