//! Taking teammates off the team, without losing a task that matters or a letter.

use serde_json::{Value, json};

use super::Crew;
use super::chat::TEAM;
use super::inbox::Kind;
use super::protocol::Effect;
use crate::error::{Result, invalid};
use crate::pi::tool::Outcome;
use crate::sys::text;
use crate::team::tasks::{Graph, Status, Task};

impl Crew {
    /// Dismisses a teammate and everyone under it.
    pub(super) fn dismiss(
        &mut self,
        caller: &str,
        teammate: &str,
        reason: &str,
        force: bool,
    ) -> Result<Outcome> {
        let member = self.roster.find(teammate)?;
        if member.is_main() || !(self.roster.is_main(caller) || member.parent_id() == Some(caller))
        {
            return Err(invalid(format!(
                "You cannot dismiss {}. A teammate's parent or the main agent can.",
                member.name()
            )));
        }
        let ids: Vec<String> = [member]
            .into_iter()
            .chain(self.roster.under(member.id()))
            .map(|member| member.id().to_owned())
            .collect();
        let open: Vec<String> = ids
            .iter()
            .flat_map(|id| self.open_tasks(id))
            .map(Task::label)
            .collect();
        if !open.is_empty() && !force {
            return Err(invalid(format!(
                "These tasks are still open: {}. Set `force` to give them up.",
                open.join(", ")
            )));
        }

        let handed_back = if open.is_empty() {
            Vec::new()
        } else {
            self.give_up_tasks(caller, &ids)?
        };
        let data = self.remove_members(&ids, reason);
        let names: Vec<&str> = data["removed"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|member| member["name"].as_str())
            .collect();
        let mut text = format!("Dismissed {}.", names.join(", "));
        if !handed_back.is_empty() {
            text += &format!(
                " These tasks are pending again: {}.",
                handed_back.join(", ")
            );
        }
        Ok(Outcome::new(text, data))
    }

    /// The user ends one teammate, or all. Returns a sentence that says what happened.
    pub(super) fn stop(&mut self, teammate: Option<&str>) -> Result<String> {
        let main = self.roster.main().id().to_owned();
        let ids = match teammate {
            Some(teammate) => vec![self.roster.find(teammate)?.id().to_owned()],
            None => {
                self.cancel_run();
                self.ids_of(|member| member.parent_id() == Some(&main))
            }
        };
        let mut lines = Vec::new();
        for id in ids {
            let parent = self.roster.parent_of(&id).unwrap_or_default().to_owned();
            let text = self.dismiss(&main, &id, "The user stopped it.", true)?.text;
            // The main agent is not to start its work again because the user has just ended it.
            let kind = if parent == main {
                self.quietly()
            } else {
                Kind::Urgent
            };
            self.post(
                &parent,
                TEAM.to_owned(),
                kind,
                &format!("By the user's order: {text}"),
            );
            lines.push(text);
        }
        Ok(if lines.is_empty() {
            "No teammate is running.".to_owned()
        } else {
            lines.join("\n")
        })
    }

    /// Removes a member, which is the first of `ids`, and those under it. Gives the event's payload.
    pub(super) fn remove_members(&mut self, ids: &[String], reason: &str) -> Value {
        let members: Vec<_> = ids.iter().filter_map(|id| self.roster.remove(id)).collect();
        // They are gone either way. At worst they come back, idle, with a later resume.
        self.roster.save().ok();
        for member in &members {
            self.effects.push(Effect::End {
                id: member.id().to_owned(),
                worktree: member.record.worktree.clone(),
            });
            self.leaving.insert(member.id().to_owned());
            self.departed.push(member.name().to_owned());
            for letter in member
                .inbox
                .letters
                .iter()
                .filter(|letter| letter.kind.wakes())
                // The task of a step comes in its parent's name, who never sent it.
                .filter(|letter| letter.kind != Kind::Urgent || !member.record.is_for_step)
            {
                let waits_for_it = |sender: &&str| {
                    letter.kind == Kind::Question
                        && self.waits.iter().any(|wait| wait.waiter == *sender)
                };
                if let Some(sender) = letter
                    .sender_id()
                    .filter(|sender| !letter.is_sent && !waits_for_it(sender))
                {
                    let text = format!(
                        "{} was dismissed before reading this: {}",
                        member.name(),
                        text::headline(&letter.content)
                    );
                    self.post(sender, TEAM.to_owned(), Kind::Deferred, &text);
                }
            }
            let unanswered = member
                .progress
                .askers
                .iter()
                .filter(|asker| !self.waits.iter().any(|wait| wait.waiter == **asker));
            for asker in unanswered.collect::<Vec<_>>() {
                self.post(
                    asker,
                    TEAM.to_owned(),
                    Kind::Aside,
                    &format!("{} was dismissed before answering.", member.name()),
                );
            }
        }
        self.waits.retain(|wait| !ids.contains(&wait.waiter));

        let removed: Vec<Value> = members
            .iter()
            .map(|member| json!({ "id": member.id(), "name": member.name() }))
            .collect();
        let payload = json!({ "dismissed": removed[0], "count": removed.len(), "reason": reason, "removed": removed });
        self.emit("teammate_removed", payload.clone());
        payload
    }

    /// The host has closed the session of a member that was removed.
    pub(super) fn note_end(&mut self, id: &str, leftovers: Option<String>) {
        self.leaving.remove(id);
        if let Some(leftovers) = leftovers {
            self.tell_user(&leftovers);
        }
    }

    /// Deletes the open tasks of `ids`, bar those that were only lent to them or that others wait
    /// for, since deleting one would let those past it. These go to `caller`, and are named.
    fn give_up_tasks(&mut self, caller: &str, ids: &[String]) -> Result<Vec<String>> {
        let is_theirs = |task: &Task| {
            task.is_open() && !task.is_step && ids.iter().any(|id| task.is_owned_by(id))
        };
        let goals: Vec<String> = ids
            .iter()
            .map(|id| self.roster[id.as_str()].record.goal_task_id.clone())
            .collect();
        self.change_tasks(caller, |board| {
            let graph = Graph::new(board.tasks);
            let is_lent =
                |task: &Task| !goals.contains(&task.id) && !ids.contains(&task.creator_id);
            let staying = board
                .tasks
                .iter()
                .filter(|task| task.is_open() && (!is_theirs(task) || is_lent(task)));
            let needed = graph.with_blockers(staying);
            let theirs = board.tasks.iter().filter(|task| is_theirs(task));
            let fates: Vec<(String, bool)> = theirs
                .map(|task| (task.id.clone(), needed.contains(task.id.as_str())))
                .collect();
            let mut kept = Vec::new();
            for (id, is_kept) in fates {
                let index = board.find(&id)?;
                if is_kept {
                    board.tasks[index].status = Status::Pending;
                    board.tasks[index].owner = Some(board.people.owner(caller)?);
                    kept.push(board.tasks[index].label());
                } else {
                    board.delete(index);
                }
            }
            Ok(kept)
        })
    }
}
