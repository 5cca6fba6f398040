//! The state of the shell at one point in a line: its variables and its working folder.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::word::MAX_PATH_BYTES;
use super::{Options, Word};

/// What earlier commands have set.
#[derive(Default)]
pub struct Scope {
    /// `$1` and those after it, as far as they are known.
    pub parameters: VecDeque<Word>,
    /// The variables that have been assigned since this was last emptied.
    pub assigned: Vec<String>,
    pushed_folders: Vec<Word>,
    variables: HashMap<Rc<str>, Word>,
    /// What each assignment replaced, so that a subshell is undone without having been copied.
    replaced: Vec<(Rc<str>, Option<Word>)>,
}

impl Scope {
    /// The state of a new shell.
    pub fn new(folder: &Path, home: &Path) -> Self {
        let mut scope = Self::default();
        scope.set("PWD", Word::new(folder.to_string_lossy()));
        scope.set("HOME", Word::new(home.to_string_lossy()));
        scope
    }

    /// The value of a variable or numbered parameter, if the line has given it one.
    pub fn get(&self, name: &str) -> Option<&Word> {
        match name.parse::<usize>() {
            Ok(number) => self.parameters.get(number.checked_sub(1)?),
            Err(_) => self.variables.get(name),
        }
    }

    /// Gives a variable a value.
    pub fn set(&mut self, name: &str, value: Word) {
        let name = Rc::from(name);
        let previous = self.variables.insert(Rc::clone(&name), value);
        self.replaced.push((name, previous));
    }

    /// Carries out `name=value`. After `name+=` or `name[1]=` the value counts as unknown.
    pub fn assign(&mut self, assignment: &Word) {
        let Some((target, value)) = assignment.text.split_once('=') else {
            return;
        };
        let (name, value) = match target.split_once(['+', '[']) {
            Some((name, _)) => (name, Word::unknown()),
            None => (target, assignment.with_text(value)),
        };
        self.assigned.push(name.to_owned());
        self.set(name, value);
    }

    /// The working folder.
    pub fn folder(&self) -> PathBuf {
        self.value_of("PWD").text.into()
    }

    /// Changes the working folder.
    pub fn enter(&mut self, target: &Word) {
        let folder = target.path_from(&self.folder());
        self.set("OLDPWD", self.value_of("PWD"));
        self.set("PWD", target.with_text(folder.to_string_lossy()));
    }

    /// A point to come back to with [`Self::restore`].
    pub fn mark(&self) -> usize {
        self.replaced.len()
    }

    /// Undoes every change made since `mark`.
    pub fn restore(&mut self, mark: usize) {
        for (name, previous) in self.replaced.drain(mark..).rev() {
            match previous {
                Some(value) => self.variables.insert(name, value),
                None => self.variables.remove(&name),
            };
        }
    }

    /// Does to the state what the builtin `program` would. Other programs change nothing.
    pub fn apply(&mut self, program: &str, arguments: &[Word]) {
        let first_operand = || Options::leading(arguments, "").1.first();
        match program {
            "cd" => match first_operand() {
                None => self.enter(&self.value_of("HOME")),
                Some(target) if target.text == "-" => self.enter(&self.value_of("OLDPWD")),
                Some(target) => self.enter(target),
            },
            "pushd" => {
                self.pushed_folders.push(self.value_of("PWD"));
                self.enter(first_operand().unwrap_or(&Word::unknown()));
            }
            "popd" => {
                if let Some(folder) = self.pushed_folders.pop() {
                    self.enter(&folder);
                }
            }
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                arguments.iter().for_each(|argument| self.assign(argument));
            }
            "read" | "unset" | "mapfile" | "readarray" => {
                for name in arguments {
                    self.set(&name.text, Word::unknown());
                }
            }
            "shift" => {
                let count = first_operand().map_or(Ok(1), |count| count.text.parse());
                let count = count.unwrap_or(usize::MAX).min(self.parameters.len());
                self.parameters.drain(..count);
            }
            _ => {}
        }
    }

    /// A path that is too long counts as unknown, so that copying it stays cheap.
    fn value_of(&self, name: &str) -> Word {
        self.get(name)
            .filter(|value| value.text.len() <= MAX_PATH_BYTES)
            .map_or_else(Word::unknown, Word::clone)
    }
}
