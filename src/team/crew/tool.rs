//! The `teammates` tool: its definition, and running a call.

use serde_json::{Value, json};

use super::Crew;
use super::inbox::Kind;
use super::protocol::Surroundings;
use crate::error::{Result, invalid};
use crate::pi::tool::{self, Arguments, Definition, Outcome};
use crate::sys::store::Fields;
use crate::sys::text;
use crate::team::mode::ProjectFiles;
use crate::team::roles::Roles;
use crate::team::tasks::{self, Changes};
use crate::team::worktree::Isolation;

const ACTIONS: &[&str] = &[
    "instantiate",
    "list",
    "online",
    "chat",
    "send-inbox",
    "read-inbox",
    "dismiss",
];

/// The tool.
pub fn definition() -> Definition {
    let description = "Agents that work beside you, each with a fresh context. \
        instantiate{name,goal,blockedBy?,backlog?,isolation?}: name is a role (scout, worker, reviewer, planner; list shows all), \
        goal must stand alone, blockedBy is task ids, backlog an item's code. Results come as messages: end your turn, never poll. \
        chat{teammateId,message} waits for the reply; send-inbox does not. dismiss{teammateId,reason,force?}.";
    let properties = json!({
        "name": tool::string(),
        "goal": tool::string(),
        "blockedBy": tool::list_of(tool::string()),
        "backlog": tool::string(),
        "isolation": tool::choice(&["none", "worktree"]),
        "teammateId": tool::string(),
        "message": tool::string(),
        "reason": tool::string(),
        "force": { "type": "boolean" },
    });
    Definition::new("teammates", description.to_owned(), ACTIONS, properties)
}

impl Crew {
    pub(super) fn call_teammates(
        &mut self,
        id: &str,
        arguments: Fields,
        mut around: Surroundings,
    ) -> Result<Outcome> {
        let mut given = Arguments::new(arguments, ACTIONS)?;
        self.note_models(id, &mut around);
        match given.action {
            "instantiate" => self.instantiate(id, given, &around),
            "chat" | "send-inbox" => self.write(id, given, &around),
            "dismiss" => {
                let teammate: String = given.required("teammateId")?;
                let reason = given.optional_text("reason")?.unwrap_or_default();
                let force = given.flag("force")?;
                given.finish()?;
                self.dismiss(id, &teammate, &reason, force)
            }
            "list" => given.finish().map(|()| self.list_roles(id, &around)),
            "online" => given.finish().map(|()| self.list_members(id)),
            _ => given.finish().map(|()| self.read_inbox(id)),
        }
    }

    fn instantiate(
        &mut self,
        id: &str,
        mut given: Arguments,
        around: &Surroundings,
    ) -> Result<Outcome> {
        let name: String = given.required("name")?;
        let goal = Changes {
            description: Some(
                given
                    .optional_text("goal")?
                    .ok_or_else(|| invalid("`instantiate` needs `goal`."))?,
            ),
            blocked_by: tasks::tool::dependencies(&mut given)?,
            parent_task_id: given.optional_text("parentTaskId")?,
            squad: given.optional_text("squad")?,
            backlog: given.optional_text("backlog")?,
            output_directory: given.optional_text("outputDirectory")?,
            ..Changes::default()
        };
        let isolation = given
            .optional_text("isolation")?
            .map(|text| Isolation::parse(&text))
            .transpose()?;
        given.finish()?;
        let roles = self.roles(around);
        let mut outcome = self.spawn(id, &name, goal, isolation, &roles, around)?;
        outcome.text += &warnings(&roles);
        Ok(outcome)
    }

    /// The outcome of a `chat` holds only the ticket of its answer.
    fn write(&mut self, id: &str, mut given: Arguments, around: &Surroundings) -> Result<Outcome> {
        let to: String = given.required("teammateId")?;
        let message = given.required("message")?;
        let action = given.action;
        given.finish()?;
        if action == "chat" {
            let patience_ms = self.patience_of(around.model.as_deref());
            return Ok(Outcome::new(
                String::new(),
                json!({ "ticket": self.ask(id, &to, message, patience_ms)? }),
            ));
        }
        let reader = self.send(id, &to, Kind::Deferred, message)?;
        Ok(Outcome::new(
            format!("Sent to {}.", self.roster[reader.as_str()].name()),
            json!({ "teammateId": reader }),
        ))
    }

    fn list_roles(&self, id: &str, around: &Surroundings) -> Outcome {
        let roles = self.roles(around);
        let startable = self.startable(id, &roles);
        let lines: Vec<String> = startable
            .iter()
            .map(|role| format!("{}: {}", role.name, text::headline(&role.description)))
            .collect();
        let data = startable
            .iter()
            .map(|role| json!({ "name": role.name, "description": role.description }));
        Outcome::new(lines.join("\n") + &warnings(&roles), data.collect())
    }

    fn list_members(&self, id: &str) -> Outcome {
        let members: Vec<Value> = self
            .roster
            .all()
            .map(|member| self.describe(member))
            .collect();
        let lines = self.roster.all().zip(&members).map(|(member, facts)| {
            let you = if member.id() == id { " (you)" } else { "" };
            let line = format!(
                "{}{you} [{}]",
                member.name(),
                facts["status"].as_str().unwrap_or_default()
            );
            match member.parent_id() {
                Some(parent) => {
                    let (usage, parent) = (&member.progress.usage, self.roster[parent].name());
                    format!(
                        "{line} under {parent}, {} tokens in, {} out: {}",
                        usage.tokens_in, usage.tokens_out, member.record.goal
                    )
                }
                None => line,
            }
        });
        Outcome::new(lines.collect::<Vec<_>>().join("\n"), members.into())
    }

    fn read_inbox(&mut self, id: &str) -> Outcome {
        let mail = self.take_mail(id, |_| true);
        let text = match self.roster[id].inbox.unsent().count() {
            _ if mail.ids.is_empty() => "No messages.".to_owned(),
            0 => mail.texts.join("\n\n"),
            left => format!("{}\n\n{left} more are waiting.", mail.texts.join("\n\n")),
        };
        Outcome::new(text, json!({ "read": mail.ids }))
    }

    pub(super) fn roles(&self, around: &Surroundings) -> Roles {
        Roles::load(
            &ProjectFiles::find(&self.cwd, &self.home),
            around.is_trusted,
        )
    }
}

fn warnings(roles: &Roles) -> String {
    roles
        .problems
        .iter()
        .take(10)
        .map(|problem| format!("\nWarning: {problem}"))
        .collect()
}
