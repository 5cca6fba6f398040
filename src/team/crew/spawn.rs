//! Starting a teammate: the limits, what it inherits, and the task that holds its goal.

use serde_json::{Value, json};
use uuid::Uuid;

use super::Crew;
use super::member::{Member, Record};
use super::protocol::{Brief, Surroundings};
use crate::error::{ErrorKind, Result, invalid};
use crate::pi::tool::Outcome;
use crate::sys::{codes, text};
use crate::team::roles::{Role, Roles, normal_name};
use crate::team::tasks::{Changes, Graph, Status, tool};
use crate::team::worktree::Isolation;

const POLICY: &str = include_str!("../../../js/prompts/teammate.md");
/// Pi leaves these off by default, though they can do no more than `read`.
const SEARCH_TOOLS: [&str; 3] = ["grep", "find", "ls"];
const TEAM_TOOLS: [&str; 3] = ["task", "teammates", "todo"];

impl Crew {
    /// Adds a teammate of the role `name`. `goal` has the fields of its task.
    pub(super) fn spawn(
        &mut self,
        parent: &str,
        name: &str,
        goal: Changes,
        isolation: Option<Isolation>,
        roles: &Roles,
        around: &Surroundings,
    ) -> Result<Outcome> {
        let role = self.choose_role(parent, name, roles)?;
        self.check_room(parent)?;
        let mut record = self.new_record(
            parent,
            role,
            roles,
            around,
            goal.description.clone().unwrap_or_default(),
        )?;
        if isolation.unwrap_or(role.isolation) == Isolation::Worktree {
            self.isolate(&mut record)?;
        }
        let (id, name) = (record.session_id.clone(), record.name.clone());
        let task_id = record.goal_task_id.clone();
        let mut data = self.enlist(record, |crew| crew.add_goal(parent, &id, goal))?;

        let graph = Graph::new(&self.tasks);
        let task = graph.get(&task_id).expect("it was just added");
        let mut lines = vec![
            format!("Started {name}, with the task {}", tool::row(&graph, task)),
            "Its result will come to you as a message.".to_owned(),
        ];
        let missing = role
            .tools
            .iter()
            .flatten()
            .filter(|tool| find_tool(around, tool).is_none());
        lines.extend(missing.map(|tool| {
            format!("Warning: its role names the tool `{tool}`, which this session does not have.")
        }));
        data["taskId"] = json!(task_id);
        Ok(Outcome::new(lines.join("\n"), data))
    }

    /// Puts a teammate on the team, unless `give_task` fails. Returns its description.
    pub(super) fn enlist(
        &mut self,
        record: Record,
        give_task: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Value> {
        let id = record.session_id.clone();
        self.roster
            .insert(Member::open(&self.home, record, self.now)?);
        self.roster
            .save()
            .and_then(|()| give_task(self))
            .inspect_err(|_| {
                self.roster.remove(&id);
                self.roster.save().ok();
            })?;
        let description = self.describe(&self.roster[id.as_str()]);
        self.emit("teammate_created", description.clone());
        Ok(description)
    }

    /// The roles that `id` may start.
    pub(super) fn startable<'a>(&self, id: &str, roles: &'a Roles) -> Vec<&'a Role> {
        let member = &self.roster[id];
        roles
            .all
            .values()
            .filter(|role| member.is_main() || member.record.definition.may_start(&role.name))
            .collect()
    }

    pub(super) fn choose_role<'a>(
        &self,
        parent: &str,
        name: &str,
        roles: &'a Roles,
    ) -> Result<&'a Role> {
        let startable = self.startable(parent, roles);
        startable
            .iter()
            .find(|role| role.name == normal_name(name))
            .copied()
            .ok_or_else(|| {
                let names: Vec<&str> = startable.iter().map(|role| role.name.as_str()).collect();
                let refusal = format!(
                    "\"{}\" is not a role that you can start. Use one of: {}.",
                    text::headline(name),
                    names.join(", ")
                );
                invalid([&[refusal], &roles.problems[..]].concat().join("\n"))
            })
    }

    fn check_room(&self, parent: &str) -> Result<()> {
        let limits = &self.config.teammate;
        let direct: Vec<&Member> = self
            .roster
            .teammates()
            .filter(|member| member.parent_id() == Some(parent))
            .collect();
        let is_spare =
            |member: &&&Member| !member.is_busy() && self.open_tasks(member.id()).next().is_none();
        let advice = match direct.iter().find(is_spare) {
            Some(spare) => format!("Dismiss one that is done, such as {}", spare.name()),
            None => "Wait for one to finish, and dismiss it".to_owned(),
        };
        let refusal = if self.roster[parent].record.depth >= limits.max_depth {
            format!(
                "Teammates go {} levels deep at most (bosun.team.teammate.maxDepth). Do this yourself.",
                limits.max_depth
            )
        } else if direct.len() >= limits.max_direct_teammates {
            format!(
                "You can have {} teammates at most (bosun.team.teammate.maxDirectTeammates). {advice}.",
                limits.max_direct_teammates
            )
        } else if self.roster.teammates().count() >= limits.max_teammates {
            format!(
                "The team can have {} teammates at most (bosun.team.teammate.maxTeammates). {advice}.",
                limits.max_teammates
            )
        } else if let Some(limit) = self.budget_reached() {
            format!("No teammate can start: {limit}")
        } else {
            return Ok(());
        };
        Err(ErrorKind::Limit.because(refusal))
    }

    pub(super) fn new_record(
        &self,
        parent: &str,
        role: &Role,
        roles: &Roles,
        around: &Surroundings,
        goal: String,
    ) -> Result<Record> {
        let model = self.model_for(role, around)?;
        let mut tools: Vec<String> = match &role.tools {
            Some(wanted) => wanted
                .iter()
                .filter_map(|tool| find_tool(around, tool).cloned())
                .collect(),
            None => around.active_tools.clone(),
        };
        tools.retain(|tool| !TEAM_TOOLS.contains(&tool.as_str()));
        tools.extend(TEAM_TOOLS.map(str::to_owned));

        let name = self.new_name(&role.name);
        let parent = &self.roster[parent];
        Ok(Record {
            session_id: Uuid::new_v4().to_string(),
            goal_task_id: codes::random(),
            goal: text::headline(&goal),
            parent_session_id: Some(parent.id().to_owned()),
            depth: parent.record.depth + 1,
            model,
            brief: Brief {
                prompt: self.prompt_for(&name, parent, role, roles),
                thinking: role.thinking.clone().or_else(|| around.thinking.clone()),
                tools,
            },
            definition: Role {
                prompt: String::new(),
                ..role.clone()
            },
            name,
            ..Record::default()
        })
    }

    /// A name is not given twice, so that a message for one who is gone cannot reach another.
    fn new_name(&self, role: &str) -> String {
        let owners = self
            .tasks
            .iter()
            .filter_map(|task| Some(task.owner.as_ref()?.name.as_str()));
        let used = owners
            .chain(self.roster.all().map(Member::name))
            .chain(self.departed.iter().map(String::as_str));
        let numbers = used.filter_map(|name| {
            name.strip_prefix(role)?
                .strip_prefix('-')?
                .parse::<u32>()
                .ok()
        });
        format!("{role}-{}", numbers.max().unwrap_or(0) + 1)
    }

    fn prompt_for(&self, name: &str, parent: &Member, role: &Role, roles: &Roles) -> String {
        let policy = POLICY
            .replace("{name}", name)
            .replace("{parent}", parent.name());
        let delegates = role
            .spawnable_teammates
            .iter()
            .map(|(name, reason)| format!("\n- {name}: {reason}"));
        let may_delegate = parent.record.depth + 1 < self.config.teammate.max_depth
            && !role.spawnable_teammates.is_empty();
        let delegates = match may_delegate {
            true => format!(
                "You may start teammates of these roles:{}",
                delegates.collect::<String>()
            ),
            false => String::new(),
        };
        let language = self.config.locale.instruction().unwrap_or_default();
        let parts = [&role.prompt, &policy, &roles.rules, &delegates, language].map(str::trim);
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// The goal is a part of the task that the parent is at, unless another is named.
    fn add_goal(&mut self, parent: &str, id: &str, mut goal: Changes) -> Result<()> {
        let member = &self.roster[id];
        let name = format!(
            "{}: {}",
            member.name(),
            text::excerpt(&member.record.goal, 36)
        );
        let supervised = self
            .active_tasks(parent)
            .next()
            .filter(|_| !self.roster[parent].is_main());
        goal.parent_task_id = goal
            .parent_task_id
            .or(supervised.map(|task| task.id.clone()));
        goal.owner = Some(id.to_owned());
        goal.name = Some(name);
        goal.role = Some(member.record.definition.name.clone());
        let task_id = member.record.goal_task_id.clone();
        self.change_tasks(parent, |board| {
            board.instantiate(task_id, goal, Status::Setup).map(drop)
        })
    }
}

/// A role gets no tool that the main agent has been denied.
fn find_tool<'a>(around: &'a Surroundings, name: &str) -> Option<&'a String> {
    let may_read = around.active_tools.iter().any(|tool| tool == "read");
    let for_reading = around
        .all_tools
        .iter()
        .filter(|tool| may_read && SEARCH_TOOLS.contains(&tool.as_str()));
    around
        .active_tools
        .iter()
        .chain(for_reading)
        .find(|tool| tool.eq_ignore_ascii_case(name))
}
