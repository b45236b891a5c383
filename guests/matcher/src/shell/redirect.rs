//! Redirections: the files they write, and the input they give.

use svs_sdk::matcher::Action;

use super::{Shell, Status};
use crate::programs::Writing;
use crate::syntax::{Redirect, Word};

impl Shell {
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        run: &mut dyn FnMut(&mut Self) -> Status,
    ) -> Status {
        let (mut input, mut diverts_output) = (None, false);
        for Redirect { operator, descriptor, target } in redirects {
            let reads = operator.starts_with('<');
            let given = if operator == "<<<" {
                Some(self.expand_whole(target).text + "\n")
            } else {
                self.open(operator, target);
                None
            };
            if reads && descriptor.unwrap_or(0) == 0 {
                input = Some(given);
            }
            diverts_output |= !reads && descriptor.unwrap_or(1) == 1;
        }
        let outer_input = input.map(|input| std::mem::replace(&mut self.input, input));
        let outer_output = if diverts_output { self.output.take() } else { None };
        let status = run(self);
        if let Some(input) = outer_input {
            self.input = input;
        }
        if diverts_output {
            self.output = outer_output;
        }
        status
    }

    fn open(&mut self, operator: &str, target: &Word) {
        let targets = self.expand(target);
        // The shell refuses a target that is not one word.
        let [path] = targets.as_slice() else { return };
        let is_descriptor = path.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        let writing = match operator {
            ">&" if is_descriptor => return,
            ">" | ">|" | "&>" | ">&" => Writing::new(Action::Replace, ">"),
            ">>" | "&>>" | "<>" => Writing::new(Action::Edit, ">>"),
            _ => return,
        };
        self.spend(self.state.directory.len());
        self.write_files(writing, &targets);
    }
}
