//! Commands that run another command: wrappers such as `env`, and shells.

use std::rc::Rc;

use svs_sdk::matcher::Action;

use super::expand::is_name;
use super::state::Jump;
use super::{Shell, Status};
use crate::argument::{Argument, UNKNOWN};
use crate::options::{Options, Style};
use crate::programs::Writing;

const ENV: &str = "i,ignore-environment 0,null u,unset= C,chdir= S,split-string= a,argv0= P= v,debug \
    block-signal? default-signal? ignore-signal? list-signal-handling";
const SUDO: &str = "A,askpass b,background B,bell C,close-from= D,chdir= E preserve-env? g,group= H,set-home \
    i,login k,reset-timestamp n,non-interactive P,preserve-groups p,prompt= r,role= S,stdin s,shell t,type= \
    T,command-timeout= u,user= e,edit K,remove-timestamp l,list v,validate V";

const XARGS: &str = "0,null a,arg-file= d,delimiter= E= e,eof? I,J= i,replace? L,max-lines= l? n,max-args= o,open-tty \
    P,max-procs= p,interactive r,no-run-if-empty s,max-chars= t,verbose x,exit R= S=";

/// A wrapper's options, how many operands precede the command, and the options with which it runs none.
fn wrapper(name: &str) -> Option<(&'static str, usize, &'static [&'static str])> {
    Some(match name {
        "command" => ("p v V", 0, &["v", "V"]),
        "builtin" | "nohup" | "noglob" | "coproc" | "busybox" => ("", 0, &[]),
        "exec" => ("c l a=", 0, &[]),
        "env" => (ENV, 0, &[]),
        "sudo" => (SUDO, 0, &["edit", "remove-timestamp", "list", "validate", "V"]),
        "xargs" => (XARGS, 0, &["interactive"]),
        "doas" => ("n u=", 0, &[]),
        "time" => ("p,portability a,append v,verbose q,quiet l f,format= o,output=", 0, &[]),
        "timeout" | "gtimeout" => {
            ("k,kill-after= s,signal= v,verbose p,preserve-status f,foreground", 1, &[])
        }
        "nice" => ("n,adjustment= 0 1 2 3 4 5 6 7 8 9", 0, &[]),
        "ionice" => ("c,class= n,classdata= t,ignore", 0, &[]),
        "stdbuf" => ("i,input= o,output= e,error=", 0, &[]),
        "setsid" => ("c,ctty f,fork w,wait", 0, &[]),
        "caffeinate" => ("d i m s u t= w=", 0, &[]),
        "flock" => (
            "s,shared x,e,exclusive n,nb,nonblock o,close F,no-fork verbose w,wait,timeout= E=",
            1,
            &[],
        ),
        _ => return None,
    })
}

impl Shell {
    /// Runs the command that a wrapper is given. None if this is no wrapper, or it runs nothing.
    pub(super) fn unwrap(&mut self, name: &str, arguments: &[Argument]) -> Option<Status> {
        let (grammar, own_operands, inert) = wrapper(name)?;
        let options = Options::parse(grammar, Style::Leading, arguments);
        self.script.opaque |= options.invalid;
        let split = options.value("split-string");
        let command = options.operands.get(own_operands..)?;
        if options.help
            || options.invalid
            || options.has_any(inert)
            || (command.is_empty() && split.is_none())
        {
            return None;
        }
        if matches!(name, "command" | "builtin") {
            return Some(self.execute(command));
        }
        if let Some(report) = options.value("output").filter(|_| name == "time") {
            let action = if options.has("append") { Action::Edit } else { Action::Replace };
            self.write_files(Writing::new(action, "time"), std::slice::from_ref(report));
        }
        let detached = self.detached;
        self.detached |= name == "coproc" || options.has_any(&["background", "fork"]);
        let status = self.subshell(|shell| match (name, command) {
            ("env" | "sudo", _) => shell.execute_in_environment(&options),
            ("xargs", _) => shell.execute_on_input(&options),
            ("flock", [option, _]) if option.text == "-c" => {
                shell.start_shell(command);
                None
            }
            _ => shell.execute(command),
        });
        self.detached = detached;
        if name == "exec" {
            self.state.jump = Some(Jump::Exit);
        }
        Some(status)
    }

    /// What `xargs` reads is unknown. It takes the placeholder's place, or else comes last.
    fn execute_on_input(&mut self, options: &Options) -> Status {
        let named = options.value("I").or(options.value("J")).or(options.value("replace"));
        let placeholder = named.map(|it| &*it.text).or(options.has("replace").then_some("{}"));
        let fill = |word: &Argument| match placeholder.filter(|it| word.text.contains(it)) {
            Some(text) => Argument::new(word.text.replace(text, &UNKNOWN.to_string())),
            None => word.clone(),
        };
        let last = placeholder.is_none().then(Argument::unknown);
        let command: Vec<_> = options.operands.iter().map(fill).chain(last).collect();
        self.input = None;
        self.execute(&command);
        self.lose_track();
        None
    }

    fn execute_in_environment(&mut self, options: &Options) -> Status {
        let mut words = Vec::new();
        if let Some(split) = options.value("split-string") {
            if split.text.contains(['\'', '"', '\\', '$']) {
                self.lose_track();
                return None;
            }
            words.extend(split.text.split_whitespace().map(Argument::new));
        }
        words.extend_from_slice(&options.operands);
        let mut command = words.as_slice();
        if options.has("ignore-environment")
            || command.first().is_some_and(|first| first.text == "-")
        {
            self.state.clear_variables();
        }
        options.values("unset").iter().for_each(|name| self.state.restore(&name.text, None));
        if let Some(directory) = options.value("chdir") {
            self.change_directory(&directory.place());
        } else if options.has("login") {
            self.change_directory(&String::from(UNKNOWN));
        }
        while let [first, rest @ ..] = command {
            match first.text.split_once('=') {
                Some((name, value)) if is_name(name) => {
                    self.state.set(name, Rc::new([Argument::new(value)]), true)
                }
                None if first.text == "-" => {}
                _ => break,
            }
            command = rest;
        }
        self.execute(command)
    }

    pub(super) fn start_shell(&mut self, arguments: &[Argument]) {
        let mut flags = String::new();
        let mut rest = arguments;
        while let Some(option) = rest
            .first()
            .map(|first| first.text.as_str())
            .filter(|text| text.starts_with(['-', '+']))
        {
            let values = match option {
                "--help" | "--version" => return self.print_unknown(),
                "--rcfile" | "--init-file" => 1,
                long if long.starts_with("--") => 0,
                cluster => {
                    flags += cluster.strip_prefix('-').unwrap_or_default();
                    cluster.matches(['o', 'O']).count()
                }
            };
            rest = rest.get(1 + values..).unwrap_or_default();
            if matches!(option, "-" | "--") {
                break;
            }
        }
        let (text, positional) = match rest {
            _ if flags.contains('n') => return,
            [text, names @ ..] if flags.contains('c') => {
                (Some(text.place()), names.get(1..).unwrap_or_default())
            }
            _ if rest.is_empty() || flags.contains('s') => (self.input.take(), rest),
            [file, rest @ ..] if file.text == "/dev/stdin" => (self.input.take(), rest),
            _ => (None, rest),
        };
        self.subshell(|shell| {
            shell.state = shell.state.inherited();
            shell.state.positional = Some(positional.into());
            shell.state.no_glob = flags.contains('f');
            shell.run_text(&text.unwrap_or_else(|| UNKNOWN.into()));
        });
    }
}
