//! The builtins that change the shell itself.

use std::rc::Rc;

use super::command::DECLARATIONS;
use super::expand::is_name;
use super::state::{Jump, unknown_directory};
use super::{Shell, Status};
use crate::argument::{Argument, UNKNOWN};
use crate::options::{Options, Style};
use crate::{limits, paths};

impl Shell {
    /// None if `name` is no such builtin.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Argument]) -> Option<Status> {
        match name {
            "true" | ":" => return Some(Some(true)),
            "false" => return Some(Some(false)),
            "cd" => self.cd(arguments),
            "pushd" | "popd" => self.directory_stack(name, arguments),
            "exit" => self.state.jump = Some(Jump::Exit),
            "return" => self.state.jump = Some(Jump::Return),
            "break" => self.state.jump = Some(Jump::Break),
            "continue" => self.state.jump = Some(Jump::Continue),
            "eval" => {
                let words = arguments.iter().skip_while(|word| word.text == "--");
                return Some(self.run_text(
                    &words.map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
                ));
            }
            "source" | "." => {
                self.mark_opaque();
                self.print_unknown();
            }
            "set" => self.set(arguments),
            "shift" => {
                let count = arguments.first().map_or(Some(1), |count| count.text.parse().ok());
                self.state.positional =
                    self.state.positional.take().and_then(|all| Some(all.get(count?..)?.into()));
                let left = self.state.positional.iter().flat_map(|left| left.iter());
                self.spend(left.map(|argument| limits::STEP + argument.text.len()).sum());
            }
            "shopt" if arguments.iter().any(|option| option.text == "globstar") => {
                self.state.globstar = arguments[0].text == "-s";
            }
            "unset" => arguments.iter().for_each(|name| self.unset(&name.text)),
            "read" | "readarray" | "mapfile" | "getopts" | "let" => {
                self.input = None;
                arguments.iter().for_each(|argument| self.forget_names_in(&argument.text));
            }
            "printf" if arguments.len() > 1 && arguments[0].text == "-v" => {
                self.state.forget(&arguments[1].text)
            }
            _ if DECLARATIONS.contains(&name) => self.declare(name, arguments),
            _ => return None,
        }
        Some(None)
    }

    pub(super) fn change_directory(&mut self, to: &str) {
        let directory = paths::enter(&self.state.directory, to);
        self.script.opaque |= directory.contains(UNKNOWN);
        self.state.previous_directory =
            std::mem::replace(&mut self.state.directory, directory.into());
    }

    fn cd(&mut self, arguments: &[Argument]) {
        let options = Options::parse("L P e", Style::Leading, arguments);
        let to = match options.operands.as_slice() {
            _ if options.invalid || options.help => return,
            [] => self
                .state
                .value("HOME")
                .and_then(|home| Some(home.first()?.place()))
                .unwrap_or_default(),
            [back] if back.text == "-" => self.state.previous_directory.to_string(),
            [path] => path.place(),
            _ => UNKNOWN.into(),
        };
        self.change_directory(&to);
    }

    fn directory_stack(&mut self, name: &str, arguments: &[Argument]) {
        self.print_unknown();
        self.spend(self.state.directory_stack.len());
        let stack = Rc::make_mut(&mut self.state.directory_stack);
        let to = match arguments {
            [] => stack.pop().unwrap_or_else(unknown_directory).to_string(),
            [path] if name == "pushd" && !path.text.starts_with(['+', '-']) => path.place(),
            _ => {
                stack.clear();
                return self.change_directory(&unknown_directory());
            }
        };
        if name == "pushd" {
            stack.push(self.state.directory.clone());
        }
        self.change_directory(&to);
    }

    fn set(&mut self, arguments: &[Argument]) {
        let mut rest = arguments;
        while let [option, after @ ..] = rest
            && option.text.starts_with(['-', '+'])
        {
            rest = after;
            if option.text == "--" {
                return self.state.positional = Some(rest.into());
            }
            let named = option.text.ends_with('o').then(|| rest.split_off_first()).flatten();
            if option.text.contains('f') || named.is_some_and(|name| name.text == "noglob") {
                self.state.no_glob = option.text.starts_with('-');
            }
        }
        if !rest.is_empty() {
            self.state.positional = Some(rest.into());
        }
    }

    fn unset(&mut self, name: &str) {
        self.state.restore(name, None);
        if is_name(name) && name != "IFS" {
            self.state.set(name, Rc::new([]), false);
        }
        if self.state.functions.iter().any(|(defined, _)| defined == name) {
            Rc::make_mut(&mut self.state.functions).retain(|(defined, _)| defined != name);
        }
    }

    fn declare(&mut self, builtin: &str, arguments: &[Argument]) {
        let has_flag = |flag| {
            arguments.iter().any(|word| word.text.starts_with('-') && word.text.contains(flag))
        };
        let export = builtin == "export" || has_flag('x');
        let is_local = !matches!(builtin, "export" | "readonly") && !has_flag('g');
        for argument in arguments {
            let (name, value) = match argument.text.split_once('=') {
                Some((name, value)) => (name, Some(Rc::from([Argument::new(value)]))),
                None if builtin == "local" => (argument.text.as_str(), Some(Rc::from([]))),
                None => (
                    argument.text.as_str(),
                    self.state.variable(&argument.text).map(|known| known.value.clone()),
                ),
            };
            if let Some(value) = value.filter(|_| is_name(name)) {
                if is_local {
                    self.hidden.push((name.into(), self.state.variable(name).cloned()));
                }
                self.state.set(name, value, export);
            }
        }
    }
}
