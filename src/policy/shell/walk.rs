//! Going through a script in order, and listing what it runs.
//!
//! Each step takes the text that its command would read and returns the text that it would print.

use std::collections::HashMap;
use std::mem::replace;
use std::path::Path;
use std::rc::Rc;

use super::limits::{self, Budget};
use super::scope::Scope;
use super::syntax::{self, Command, Form, Pieces, Pipeline, Redirect};
use super::wrappers::{self, Inner};
use super::{Callee, Invocation, Redirection, UNKNOWN, Word, output};
use crate::error::Result;

/// Loops are followed value by value until those inside each other make this many rounds.
const MAX_ROUNDS: usize = 32;

/// The list so far, and the state of the shell that it leads to.
pub struct Walker {
    /// The invocations, in order.
    pub found: Vec<Invocation>,
    /// The variables and the working folder.
    pub scope: Scope,
    /// The work done.
    pub budget: Budget,
    functions: HashMap<String, Rc<Command>>,
    /// The functions being followed, each with the count of `forks` when it was entered.
    calls: Vec<(String, usize)>,
    /// How many pipelines and background jobs enclose the current command.
    forks: usize,
    rounds: usize,
    depth: usize,
}

impl Walker {
    /// Starts with a new shell in `folder`.
    pub fn new(folder: &Path, home: &Path) -> Self {
        Self {
            found: Vec::new(),
            scope: Scope::new(folder, home),
            budget: Budget::default(),
            functions: HashMap::new(),
            calls: Vec::new(),
            forks: 0,
            rounds: 1,
            depth: 0,
        }
    }

    /// Parses `code` and follows it.
    pub fn source(&mut self, code: &str, input: &Word) -> Result<Word> {
        self.budget.spend(code.len())?;
        let script = syntax::parse(code, self.depth)?;
        self.script(&script, input)
    }

    /// Follows each pipeline in turn.
    pub fn script(&mut self, script: &[Pipeline], input: &Word) -> Result<Word> {
        let mut output = Word::default();
        for pipeline in script {
            output.append(&self.pipeline(pipeline, input)?);
        }
        Ok(output)
    }

    /// Follows something one level deeper. Every cycle of calls passes through here.
    pub fn nested(&mut self, follow: impl FnOnce(&mut Self) -> Result<Word>) -> Result<Word> {
        self.depth = limits::deeper(self.depth)?;
        let output = follow(self)?;
        self.depth -= 1;
        self.budget.spend(output.text.len())?;
        Ok(output)
    }

    /// Follows something whose changes to variables and to the folder do not last.
    pub fn subshell(&mut self, follow: impl FnOnce(&mut Self) -> Result<Word>) -> Result<Word> {
        let mark = self.scope.mark();
        let output = follow(self);
        self.scope.restore(mark);
        output
    }

    fn pipeline(&mut self, pipeline: &Pipeline, input: &Word) -> Result<Word> {
        let start = self.found.len();
        let forks = pipeline.is_background || pipeline.commands.len() > 1;
        self.forks += usize::from(forks);
        let mut piped = None;
        for command in &pipeline.commands {
            let input = piped.as_ref().unwrap_or(input);
            let mut output = if forks {
                self.subshell(|walker| walker.command(command, input))?
            } else {
                self.command(command, input)?
            };
            output.made_by = start..self.found.len();
            piped = Some(output);
        }
        self.forks -= usize::from(forks);
        Ok(piped.unwrap_or_default())
    }

    fn command(&mut self, command: &Command, input: &Word) -> Result<Word> {
        self.nested(|walker| {
            let (mut redirections, redirected_input) =
                walker.redirects(&command.redirects, input)?;
            let input = redirected_input.as_ref().unwrap_or(input);
            if !matches!(command.form, Form::Simple { .. }) {
                walker.run(Vec::new(), std::mem::take(&mut redirections), input)?;
            }
            match &command.form {
                Form::Simple { assignments, words } => {
                    walker.simple(assignments, words, redirections, input)
                }
                Form::Group(script) => walker.script(script, input),
                Form::Subshell(script) => walker.subshell(|walker| walker.script(script, input)),
                Form::Loop {
                    variable,
                    values,
                    body,
                } => walker.each_value(variable, values, body, input),
                Form::Test { words, body } => {
                    for word in words {
                        walker.expand(word, input)?;
                    }
                    walker.script(body, input)
                }
                Form::Function { name, body } => {
                    walker.budget.spend(name.len())?;
                    walker.functions.insert(name.clone(), Rc::clone(body));
                    // It may be called in a way that is not followed, as by `xargs` or a script.
                    walker.subshell(|walker| walker.call(name, body, Vec::new(), input))?;
                    Ok(Word::default())
                }
            }
        })
    }

    /// The files that are opened, and the text that takes the place of `input`.
    fn redirects(
        &mut self,
        redirects: &[Redirect],
        input: &Word,
    ) -> Result<(Vec<Redirection>, Option<Word>)> {
        let mut files = Vec::new();
        let mut new_input = None;
        for redirect in redirects {
            self.budget.spend(0)?;
            match redirect {
                Redirect::Read(file) => {
                    let file = self.expand(file, input)?;
                    new_input = Some(file.with_text(UNKNOWN));
                    files.push(Redirection::Read(file));
                }
                Redirect::Write(file) => files.push(Redirection::Write(self.expand(file, input)?)),
                Redirect::Duplicate(target) => {
                    let target = self.expand(target, input)?;
                    if !target.text.chars().all(|c| c.is_ascii_digit() || c == '-') {
                        files.push(Redirection::Write(target));
                    }
                }
                Redirect::Text(text) => {
                    new_input = Some(self.expand(text.get().unwrap_or(&Pieces::new()), input)?);
                }
            }
        }
        Ok((files, new_input))
    }

    fn each_value(
        &mut self,
        variable: &str,
        values: &[Pieces],
        body: &[Pipeline],
        input: &Word,
    ) -> Result<Word> {
        let mut values = self.expand_all(values, input)?;
        if values.is_empty() || values.len() * self.rounds > MAX_ROUNDS {
            values = vec![Word::unknown()];
        }
        let outer_rounds = self.rounds;
        self.rounds *= values.len();
        let mut output = Word::default();
        for value in values {
            self.budget.spend(variable.len())?;
            self.scope.set(variable, value);
            output.append(&self.script(body, input)?);
        }
        self.rounds = outer_rounds;
        Ok(output)
    }

    fn simple(
        &mut self,
        assignments: &[Pieces],
        words: &[Pieces],
        redirections: Vec<Redirection>,
        input: &Word,
    ) -> Result<Word> {
        let words = self.expand_all(words, input)?;
        let mark = self.scope.mark();
        for assignment in assignments {
            let assignment = self.expand(assignment, input)?;
            self.scope.assign(&assignment);
        }
        let is_temporary = !assignments.is_empty() && !words.is_empty();
        let function = words
            .first()
            .and_then(|name| self.functions.get(&name.text));
        let output = match function.cloned() {
            Some(body) => self.run_function(&body, words, redirections, input)?,
            None => self.run(words, redirections, input)?,
        };
        if is_temporary {
            self.scope.restore(mark);
        }
        Ok(output)
    }

    fn run_function(
        &mut self,
        body: &Command,
        words: Vec<Word>,
        redirections: Vec<Redirection>,
        input: &Word,
    ) -> Result<Word> {
        let name = &words[0].text;
        let place = self.list(&words, redirections)?;
        self.found[place].callee = Callee::Function;
        match self.calls.iter().find(|(called, _)| called == name) {
            None => self.call(name, body, words[1..].to_vec(), input),
            Some(&(_, forks_on_entry)) => {
                if self.forks > forks_on_entry {
                    self.found[place].callee = Callee::ForkOfItself;
                }
                Ok(Word::unknown())
            }
        }
    }

    fn call(
        &mut self,
        name: &str,
        body: &Command,
        parameters: Vec<Word>,
        input: &Word,
    ) -> Result<Word> {
        self.calls.push((name.to_owned(), self.forks));
        let outer_parameters = replace(&mut self.scope.parameters, parameters.into());
        let output = self.command(body, input);
        self.scope.parameters = outer_parameters;
        self.calls.pop();
        output
    }

    /// Lists a program, and then what it runs.
    fn run(
        &mut self,
        words: Vec<Word>,
        redirections: Vec<Redirection>,
        input: &Word,
    ) -> Result<Word> {
        if words.is_empty() && redirections.is_empty() {
            return Ok(Word::default());
        }
        let place = self.list(&words, redirections)?;
        let Some(arguments) = words.get(1..) else {
            return Ok(Word::default());
        };
        let program = self.found[place].program();
        self.scope.apply(&program, arguments);
        let mut output = output::printed_by(&program, arguments, input, &self.found[place].folder);
        for inner in wrappers::run_by(&program, arguments, input) {
            // Known code that merely mentions some output, as in `sh -c "echo $(…)"`, is not it.
            if let Inner::Script { code, .. } | Inner::Eval(code) | Inner::Unseen(code) = &inner
                && [UNKNOWN, "/dev/fd/"]
                    .iter()
                    .any(|start| code.text.trim_start().starts_with(start))
            {
                self.found[place].code_from = code.made_by.clone();
            }
            output = self.nested(|walker| walker.follow(inner, input))?;
        }
        Ok(output)
    }

    fn follow(&mut self, inner: Inner, input: &Word) -> Result<Word> {
        match inner {
            Inner::Command {
                words,
                folder: None,
            } => self.run(words, Vec::new(), input),
            Inner::Command {
                words,
                folder: Some(folder),
            } => self.subshell(|walker| {
                walker.scope.enter(&folder);
                walker.run(words, Vec::new(), input)
            }),
            Inner::Script { code, parameters } => self.subshell(|walker| {
                // A shell that reads its code from the input leaves none for its commands.
                let rest = if code.text == input.text {
                    &Word::unknown()
                } else {
                    input
                };
                let outer_parameters = replace(&mut walker.scope.parameters, parameters.into());
                let output = walker.source(&code.text, rest);
                walker.scope.parameters = outer_parameters;
                output
            }),
            Inner::Eval(code) => self.source(&code.text, input),
            Inner::Unseen(_) => Ok(Word::unknown()),
        }
    }

    /// Adds an invocation, and returns its place in the list.
    fn list(&mut self, words: &[Word], redirections: Vec<Redirection>) -> Result<usize> {
        let folder = self.scope.folder();
        // Any word or redirection may later be resolved against the folder.
        let folder_bytes = folder.as_os_str().len();
        self.budget
            .spend(folder_bytes.saturating_mul(redirections.len()))?;
        for word in words {
            self.budget.spend(word.text.len() + folder_bytes)?;
        }
        self.found.push(Invocation {
            words: words.to_vec(),
            redirections,
            folder,
            assigned: std::mem::take(&mut self.scope.assigned),
            ..Invocation::default()
        });
        Ok(self.found.len() - 1)
    }
}
