//! What each known program does, given its arguments.

mod copies;
mod editors;
mod files;
mod gh;
mod git;

pub use files::Writing;
use svs_sdk::matcher::{Operation, OperationKind};

use crate::argument::Argument;
use crate::options::{Options, Style};
use crate::shell::Shell;

pub fn run(shell: &mut Shell, name: &str, arguments: &[Argument]) {
    match name {
        "git" => git::run(shell, arguments),
        "gh" => gh::run(shell, arguments),
        "rm" => files::rm(shell, arguments),
        "unlink" => files::unlink(shell, arguments),
        "mkdir" => files::mkdir(shell, arguments),
        "tee" => files::tee(shell, arguments),
        "touch" => files::touch(shell, arguments),
        "truncate" => files::truncate(shell, arguments),
        "dd" => files::dd(shell, arguments),
        "cp" => copies::cp(shell, arguments),
        "mv" => copies::mv(shell, arguments),
        "ln" => copies::ln(shell, arguments),
        "install" => copies::install(shell, arguments),
        "sed" | "gsed" => editors::sed(shell, arguments),
        "perl" => editors::perl(shell, arguments),
        "parallel" => shell.mark_opaque(),
        "find" => {
            let acts =
                |word: &Argument| matches!(word.text.as_str(), "-delete" | "-exec" | "-execdir");
            shell.script.opaque |= arguments.iter().any(acts);
        }
        _ => {}
    }
}

impl Shell {
    /// None if the program would only print its usage, or has an option whose meaning is not known.
    fn options(
        &mut self,
        grammar: &'static str,
        style: Style,
        arguments: &[Argument],
    ) -> Option<Options> {
        let options = Options::parse(grammar, style, arguments);
        self.script.opaque |= options.invalid && !options.help;
        (!options.help && !options.invalid).then_some(options)
    }

    fn operate(&mut self, kind: OperationKind, directory: Option<String>) {
        self.script.opaque |= directory.is_none();
        self.script.operations.push(Operation {
            kind,
            directory,
            detached: self.detached,
            extra: self.exit_status().into_iter().collect(),
        });
    }
}

fn literal(argument: &Argument) -> Option<String> {
    argument.literal().map(String::from)
}
