//! Simple commands: assignments, and the choice between a function, a builtin and a program.

use std::rc::Rc;

use svs_sdk::matcher::Command;

use super::expand::is_name;
use super::state::{Jump, Value};
use super::{Shell, Status};
use crate::argument::{Argument, has_stand_in};
use crate::syntax::{Node, Part, Redirect, Word};
use crate::{limits, paths, programs};

pub const DECLARATIONS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

/// `name=value`, `name+=value` or `name[index]=value`.
struct Assignment<'a> {
    name: &'a str,
    /// What lies between the name and the `=`.
    qualifier: &'a str,
    head: &'a str,
    rest: &'a [Part],
}

impl<'a> Assignment<'a> {
    fn read(word: &'a Word) -> Option<Self> {
        let [Part::Bare(text), rest @ ..] = word.as_slice() else { return None };
        let (name, after) = text.split_at(text.find(['=', '+', '['])?);
        let (qualifier, head) = match after.split_once('=') {
            None if after.starts_with('[') && !rest.is_empty() => (after, ""),
            halves => halves.filter(|(qualifier, _)| {
                matches!(*qualifier, "" | "+") || qualifier.starts_with('[')
            })?,
        };
        is_name(name).then_some(Self { name, qualifier, head, rest })
    }
}

impl Shell {
    pub(super) fn simple_command(&mut self, words: &[Word], redirects: &[Redirect]) -> Status {
        let assignments: Vec<_> = words.iter().map_while(Assignment::read).collect();
        self.spend(assignments.len() * (limits::STEP + self.state.variable_count()));
        let words = &words[assignments.len()..];
        let mut declared = Vec::new();
        let declares = matches!(words.first().map(Vec::as_slice), Some([Part::Bare(name)]) if DECLARATIONS.contains(&&**name));
        let mut arguments = Vec::new();
        for word in words {
            match Assignment::read(word).filter(|_| declares) {
                Some(assignment) => {
                    let value = self.assigned_value(&assignment);
                    let text = value.first().map_or("", |first| &first.text);
                    arguments.push(Argument::new(format!("{}={text}", assignment.name)));
                    declared.push((assignment.name, value));
                }
                None => arguments.extend(self.expand(word)),
            }
        }
        let mut hidden = Vec::new();
        for assignment in &assignments {
            let value = self.assigned_value(assignment);
            if !arguments.is_empty() {
                hidden.push((assignment.name, self.state.variable(assignment.name).cloned()));
            }
            self.state.set(assignment.name, value, !arguments.is_empty());
        }
        // A command's own assignments do not reach its redirections.
        let mut own = Vec::new();
        for (name, variable) in hidden.iter().rev() {
            own.push((*name, self.state.variable(name).cloned()));
            self.state.restore(name, variable.clone());
        }
        let status = self.redirected(redirects, &mut |shell| {
            own.drain(..).rev().for_each(|(name, variable)| shell.state.restore(name, variable));
            shell.call(&arguments)
        });
        hidden.into_iter().rev().for_each(|(name, variable)| self.state.restore(name, variable));
        // A declaration sees only text, which loses arrays and globs.
        declared.into_iter().for_each(|(name, value)| self.state.set(name, value, false));
        status
    }

    fn assigned_value(&mut self, assignment: &Assignment) -> Value {
        let Assignment { name, qualifier, head, rest } = *assignment;
        let (mut value, is_array) = match rest {
            [Part::Array(elements)] => (self.expand_all(elements), true),
            _ => (vec![self.expand_after(head, rest, true)], false),
        };
        if !qualifier.is_empty() {
            let old = self.state.value(name).unwrap_or_else(|| Rc::new([Argument::unknown()]));
            let affordable =
                self.spend(old.iter().map(|element| limits::STEP + element.text.len()).sum());
            value = match (qualifier, &*old) {
                ("+", old) if affordable && is_array => [old, &value].concat(),
                ("+", [old]) if affordable => vec![Argument::new(old.place() + &value[0].place())],
                _ => vec![Argument::unknown()],
            };
        }
        value.into()
    }

    fn call(&mut self, arguments: &[Argument]) -> Status {
        let (name, rest) = arguments.split_first()?;
        match self.state.functions.iter().find(|(defined, _)| *defined == name.text) {
            Some((_, body)) => self.call_function(&body.clone(), rest),
            None => self.execute(arguments),
        }
    }

    fn call_function(&mut self, body: &Node, arguments: &[Argument]) -> Status {
        let positional = self.state.positional.replace(arguments.into());
        let hidden = self.hidden.len();
        self.run(body);
        self.state.positional = positional;
        self.state.jump = self.state.jump.filter(|jump| *jump == Jump::Exit);
        for (name, variable) in self.hidden.split_off(hidden).into_iter().rev() {
            self.state.restore(&name, variable);
        }
        None
    }

    /// Runs a builtin or a program.
    pub(super) fn execute(&mut self, arguments: &[Argument]) -> Status {
        let (first, rest) = arguments.split_first()?;
        let cost = |Argument { text, .. }: &Argument| {
            // Each letter of an option is looked up in a grammar.
            let lookups = if text.starts_with('-') { text.len().min(32) } else { 0 };
            self.state.directory.len() + text.len() / 2 + limits::STEP * (1 + 2 * lookups)
        };
        if self.depth >= limits::WALK_DEPTH || !self.spend(arguments.iter().map(cost).sum()) {
            self.lose_track();
            return None;
        }
        let name = paths::base_name(&first.text);
        self.depth += 1;
        let status =
            self.unwrap(name, rest).unwrap_or_else(|| self.execute_unwrapped(name, arguments));
        self.depth -= 1;
        status
    }

    fn execute_unwrapped(&mut self, name: &str, arguments: &[Argument]) -> Status {
        self.script.commands.push(Command {
            argv: arguments.iter().map(Argument::shown).collect(),
            literal: arguments.iter().all(Argument::is_known),
            directory: paths::publish(&self.state.directory),
        });
        let rest = &arguments[1..];
        if let Some(status) = self.builtin(&arguments[0].text, rest) {
            return status;
        }
        match name {
            "bash" | "sh" | "zsh" | "dash" | "ksh" | "ash" => self.start_shell(rest),
            _ => {
                self.script.opaque |= has_stand_in(name) || arguments[0].glob.is_some();
                programs::run(self, name, rest);
                self.print_output_of(name, rest);
            }
        }
        None
    }
}
