//! Lists, pipelines and commands.

use std::rc::Rc;

use super::cursor::{Parser, is_delimiter};
use super::{Command, Form, Piece, Pieces, Pipeline, Script, is_assignment};
use crate::error::Result;

const CLOSING_KEYWORDS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    /// Reads a script that must reach the end of the text.
    pub fn whole_script(&mut self) -> Result<Script> {
        let script = self.script()?;
        if !self.rest.is_empty() {
            return Err(self.expected("a command"));
        }
        Ok(script)
    }

    /// Reads a script and the `closer` after it.
    pub fn script_until(&mut self, closer: &str) -> Result<Script> {
        let script = self.script()?;
        self.expect(closer)?;
        Ok(script)
    }

    fn script(&mut self) -> Result<Script> {
        let mut script = Script::new();
        self.skip_lines()?;
        while !self.at_script_end() {
            loop {
                script.push(self.pipeline()?);
                if !self.eat("&&") && !self.eat("||") {
                    break;
                }
                self.skip_lines()?;
            }
            if self.at_script_end() {
                break;
            }
            if !self.eat(";") && !self.eat("&") && self.peek() != Some('\n') {
                return Err(self.expected("the end of the command"));
            }
            self.skip_lines()?;
        }
        Ok(script)
    }

    fn at_script_end(&self) -> bool {
        self.rest.is_empty()
            || [")", ";;", ";&"]
                .iter()
                .any(|end| self.rest.starts_with(end))
            || CLOSING_KEYWORDS.iter().any(|end| self.at_keyword(end))
    }

    fn pipeline(&mut self) -> Result<Pipeline> {
        while self.eat_keyword("!") || self.eat_keyword("coproc") || self.eat_time_keyword() {}
        let mut commands = vec![self.nested(Self::command)?];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            commands.push(self.nested(Self::command)?);
        }
        Ok(Pipeline {
            commands,
            is_background: self.rest.starts_with('&') && !self.rest.starts_with("&&"),
        })
    }

    /// With any option but `-p`, `time` is the program of that name.
    fn eat_time_keyword(&mut self) -> bool {
        self.eat_keyword("time -p")
            || (!self.rest.starts_with("time -") && self.eat_keyword("time"))
    }

    fn command(&mut self) -> Result<Command> {
        self.count_part()?;
        let Some(form) = self.compound()? else {
            return self.simple_command();
        };
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(Command { form, redirects })
    }

    fn compound(&mut self) -> Result<Option<Form>> {
        let form = if self.eat_keyword("{") {
            Form::Group(self.script_until("}")?)
        } else if self.at_arithmetic() {
            Form::Test {
                words: vec![self.arithmetic()?],
                body: Script::new(),
            }
        } else if self.eat("(") {
            Form::Subshell(self.script_until(")")?)
        } else if self.eat_keyword("if") {
            self.if_clause()?
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            let mut script = self.script_until("do")?;
            script.extend(self.script_until("done")?);
            Form::Group(script)
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.for_clause()?
        } else if self.eat_keyword("case") {
            self.case_clause()?
        } else if self.eat_keyword("[[") {
            self.conditional()?
        } else if self.eat_keyword("function") {
            let name = self.name();
            self.function(name)?
        } else {
            return Ok(None);
        };
        Ok(Some(form))
    }

    fn simple_command(&mut self) -> Result<Command> {
        let mut assignments = Vec::new();
        let mut words: Vec<Pieces> = Vec::new();
        let mut redirects = Vec::new();
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
                continue;
            }
            let Some(word) = self.word()? else { break };
            match word.first() {
                Some(Piece::Bare(start)) if words.is_empty() && is_assignment(start) => {
                    assignments.push(word);
                }
                _ => words.push(word),
            }
        }
        if assignments.is_empty() && words.is_empty() && redirects.is_empty() {
            return Err(self.expected("a command"));
        }
        let form = if let [word] = words.as_slice()
            && let [Piece::Bare(name)] = word.as_slice()
            && self.peek() == Some('(')
        {
            self.function(name.clone())?
        } else {
            Form::Simple { assignments, words }
        };
        Ok(Command { form, redirects })
    }

    fn name(&mut self) -> String {
        self.skip_blanks();
        let name = self.take_until(is_delimiter);
        self.skip_blanks();
        name.to_owned()
    }

    fn function(&mut self, name: String) -> Result<Form> {
        if self.eat("(") {
            self.expect(")")?;
        }
        self.skip_lines()?;
        let body = Rc::new(self.nested(Self::command)?);
        Ok(Form::Function { name, body })
    }

    fn if_clause(&mut self) -> Result<Form> {
        let mut script = Script::new();
        loop {
            script.extend(self.script_until("then")?);
            script.extend(self.script()?);
            if !self.eat_keyword("elif") {
                break;
            }
        }
        if self.eat_keyword("else") {
            script.extend(self.script()?);
        }
        self.expect("fi")?;
        Ok(Form::Group(script))
    }

    fn for_clause(&mut self) -> Result<Form> {
        self.skip_blanks();
        if self.at_arithmetic() {
            let words = vec![self.arithmetic()?];
            let body = self.loop_body()?;
            return Ok(Form::Test { words, body });
        }
        let variable = self.name();
        let mut values = Vec::new();
        self.skip_lines()?;
        if self.eat_keyword("in") {
            while let Some(value) = self.word()? {
                values.push(value);
            }
        }
        Ok(Form::Loop {
            variable,
            values,
            body: self.loop_body()?,
        })
    }

    fn loop_body(&mut self) -> Result<Script> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.eat_keyword("{") {
            return self.script_until("}");
        }
        self.expect("do")?;
        self.script_until("done")
    }

    fn case_clause(&mut self) -> Result<Form> {
        let mut words = vec![self.required_word()?];
        let mut body = Script::new();
        self.skip_lines()?;
        self.expect("in")?;
        self.skip_lines()?;
        while !self.eat_keyword("esac") {
            self.eat("(");
            loop {
                words.push(self.required_word()?);
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")")?;
            body.extend(self.script()?);
            let has_terminator = self.eat(";;&") || self.eat(";;") || self.eat(";&");
            if !has_terminator && !self.at_keyword("esac") {
                return Err(self.expected("`;;` or `esac`"));
            }
            self.skip_lines()?;
        }
        Ok(Form::Test { words, body })
    }

    /// Inside `[[ … ]]` operators only compare, so they are passed over.
    fn conditional(&mut self) -> Result<Form> {
        let mut words = Vec::new();
        while !self.eat_keyword("]]") {
            match self.word()? {
                Some(word) => words.push(word),
                None if self.rest.is_empty() => return Err(self.expected("`]]`")),
                None => {
                    self.count_part()?;
                    self.take_character();
                }
            }
        }
        Ok(Form::Test {
            words,
            body: Script::new(),
        })
    }
}
