//! Choosing a teammate's model, and moving it to another.

use super::Crew;
use super::inbox::Kind;
use super::protocol::{Effect, Surroundings};
use crate::error::{Result, invalid};
use crate::team::config::CyclingEvent;
use crate::team::roles::Role;

/// Failed requests in a row after which a model is given up.
const ERRORS_PER_MODEL: usize = 3;

impl Crew {
    /// Takes in what the session `id` says of the models.
    pub(super) fn note_models(&mut self, id: &str, around: &mut Surroundings) {
        self.models = std::mem::take(&mut around.models);
        if self.roster.is_main(id) {
            self.roster[id].record.model = around.model.clone().unwrap_or_default();
        }
    }

    /// How the main agent is told what calls for no action. A chat is woken all the same, since it
    /// may be waiting, and hears nothing otherwise.
    pub(super) fn quietly(&self) -> Kind {
        match is_chat(&self.roster.main().record.model) {
            true => Kind::Urgent,
            false => Kind::Aside,
        }
    }

    /// The model of a new teammate: its role's, one of the cycle, the default, or its parent's.
    pub(super) fn model_for(&self, role: &Role, around: &Surroundings) -> Result<String> {
        let resolve = |wanted: &String, source: &str| {
            self.resolve_model(wanted).cloned().ok_or_else(|| {
                invalid(format!(
                    "{source} names the model {wanted}, which is unknown, has no credentials, or cannot run a teammate."
                ))
            })
        };
        if let Some(wanted) = &role.model {
            return resolve(wanted, &format!("The role {}", role.name));
        }
        match (self.free_model(""), &self.config.default_model) {
            (Some(model), _) => Ok(model),
            (None, Some(wanted)) => resolve(wanted, "bosun.team.defaultModel"),
            (None, None) => around.model.clone().filter(|model| !is_chat(model)).ok_or_else(|| {
                invalid(format!(
                    "A teammate cannot use this session's model. Give the role {} a `model`, or set bosun.team.defaultModel in Pi's settings.",
                    role.name
                ))
            }),
        }
    }

    /// The available model that `name` means: `provider/id`, or an id alone.
    pub(super) fn resolve_model(&self, name: &str) -> Option<&String> {
        let has_id = |model: &&String| {
            model
                .split_once('/')
                .is_some_and(|(_, id)| id.eq_ignore_ascii_case(name))
        };
        let usable = || self.models.iter().filter(|model| !is_chat(model));
        let exact = usable().find(|model| model.eq_ignore_ascii_case(name));
        exact.or_else(|| usable().find(has_id))
    }

    /// The first model of the cycle that no one but `id` is running on, or that may be shared.
    pub(super) fn free_model(&self, id: &str) -> Option<String> {
        self.rotation()
            .find(|model| !self.is_in_use(model, id))
            .cloned()
    }

    /// The model of the cycle that follows `current`, if it has another.
    pub(super) fn model_after(&self, current: &str) -> Option<String> {
        let later = self
            .rotation()
            .skip_while(|model| *model != current)
            .skip(1);
        later
            .chain(self.rotation())
            .find(|model| *model != current)
            .cloned()
    }

    /// [`Crew::model_after`], for a member that is about to switch to it by itself.
    pub(super) fn move_on(&mut self, id: &str, current: &str) -> Option<String> {
        self.model_after(current)
            .inspect(|model| self.roster[id].record.model.clone_from(model))
    }

    pub(super) fn cycle_on_error(&mut self, id: &str) {
        let member = &self.roster[id];
        if member.errors.is_multiple_of(ERRORS_PER_MODEL) && self.has_models_left(id) {
            self.switch_model(id, self.model_after(&member.record.model));
        }
    }

    /// Whether a teammate whose requests fail has yet to give each model of the cycle its tries.
    pub(super) fn has_models_left(&self, id: &str) -> bool {
        let member = &self.roster[id];
        let others = self
            .rotation()
            .filter(|model| **model != member.record.model)
            .count();
        self.cycles_on(CyclingEvent::Error)
            && others > 0
            && (1..ERRORS_PER_MODEL * (others + 1)).contains(&member.errors)
    }

    pub(super) fn cycle_if_in_use(&mut self, id: &str) {
        let member = &self.roster[id];
        let is_pinned = member.is_main() || member.record.definition.model.is_some();
        if self.cycles_on(CyclingEvent::Concurrency)
            && !is_pinned
            && self.is_in_use(&member.record.model, id)
        {
            self.switch_model(id, self.free_model(id));
        }
    }

    fn rotation(&self) -> impl Iterator<Item = &String> {
        self.config
            .teammate
            .cycling
            .models
            .iter()
            .filter_map(|name| self.resolve_model(name))
    }

    fn cycles_on(&self, event: CyclingEvent) -> bool {
        self.config.teammate.cycling.events.contains(&event)
    }

    fn is_in_use(&self, model: &String, except_by: &str) -> bool {
        let mut shared = self.config.teammate.concurrently_models.iter();
        !shared.any(|name| self.resolve_model(name) == Some(model))
            && self.roster.teammates().any(|member| {
                member.is_busy() && member.id() != except_by && member.record.model == *model
            })
    }

    fn switch_model(&mut self, id: &str, model: Option<String>) {
        let Some(model) = model else {
            return;
        };
        self.roster[id].record.model.clone_from(&model);
        if self.roster[id].is_open {
            self.effects.push(Effect::SetModel {
                id: id.to_owned(),
                model,
            });
        }
    }
}

/// A chat drives the one session that it is paired with, and so no teammate.
fn is_chat(model: &str) -> bool {
    model.starts_with("chappie/")
}
