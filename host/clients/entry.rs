//! One hook entry of a config file: the ones that we write, and how to tell ours from others.

use super::Client;
use crate::{environment::Environment, files::paths, text};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub const PROGRAM: &str = "svs-host";
/// Stands for `--if-set-up` in an entry that can carry no arguments.
pub const IF_SET_UP_VARIABLE: &str = "SVS_IF_SET_UP";
/// In seconds. The first compile of a 20 MB guest takes about 20, and more on a busy machine.
const TIMEOUT: u32 = 120;
const SHORTEST_TIMEOUT: u32 = 60;
const ONLY_IF_INSTALLED: &str = "command -v svs-host >/dev/null || exit 0; ";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    #[serde(skip_serializing)]
    pub event: String,
    #[serde(skip_serializing)]
    pub matcher: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub command: String,
    /// With these, Claude starts no shell. Grok drops them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    /// Only Grok reads this.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    pub timeout: Option<serde_json::Number>,
    #[serde(rename = "async", skip_serializing)]
    pub is_async: bool,
    #[serde(rename = "if", skip_serializing)]
    pub condition: Option<String>,
}

/// How an entry starts our hook.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub program: String,
    /// What follows `hook`, less the flags below.
    pub others: Vec<String>,
    pub if_set_up: bool,
    pub shared: bool,
}

/// The executable file that a name or a path stands for.
pub fn on_path(program: &str, environment: &Environment) -> Option<PathBuf> {
    which::which_in(program, environment.variable("PATH"), &environment.cwd).ok()
}

/// This program's path. One on `PATH` is preferred, since a link there outlives an upgrade.
pub fn this_program(environment: &Environment) -> Result<String> {
    let real = paths::real(&std::env::current_exe().context("cannot find this program's path")?);
    let link = on_path(PROGRAM, environment)
        .filter(|link| link.is_absolute() && paths::real(link) == real);
    let path = link.unwrap_or(real).into_os_string().into_string();
    path.ok().context("this program's path is not UTF-8, so no config file can name it; move it")
}

impl Entry {
    /// The entries for one user's machine.
    ///
    /// Grok also loads Claude's entries, and drops one whose command it has seen already. So both
    /// get the same command, and Grok's own, which it reads first, says the rest in `env`.
    pub fn personal(client: Client, program: &str, if_set_up: bool) -> Vec<Self> {
        // Grok would expand `$name` even in single quotes.
        let word = program.split('$').map(text::shell_word).collect::<Vec<_>>().join("'$'");
        let mut entry = Self { command: format!("exec {word} hook"), ..Self::default() };
        // Grok hands any other path to a shell, unquoted.
        let is_plain = program.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c));
        if client == Client::Kimi {
            entry.command += if if_set_up { " kimi --if-set-up" } else { " kimi" };
        } else if is_plain {
            entry.command = program.to_owned();
            entry.args = (client == Client::Claude).then(|| vec!["hook".into(), "claude".into()]);
        }
        if client == Client::Grok {
            entry.env.insert("SVS_TARGET".into(), "grok".into());
            entry.env.extend(if_set_up.then(|| (IF_SET_UP_VARIABLE.into(), "1".into())));
        }
        entry.for_each_event(client)
    }

    /// The entries for a committed file. They too have one command for Claude and Grok.
    pub fn shared(client: Client) -> Vec<Self> {
        let command = format!("{ONLY_IF_INSTALLED}exec {PROGRAM} hook --shared");
        Self { command, ..Self::default() }.for_each_event(client)
    }

    /// No tool is left out: a policy may watch any of them, and a call in flight is activity.
    fn for_each_event(self, client: Client) -> Vec<Self> {
        let entry = |event: &str| Self {
            event: event.into(),
            matcher: if event == "Notification" { "task_complete" } else { "" }.into(),
            kind: if client == Client::Kimi { "" } else { "command" }.into(),
            timeout: Some(TIMEOUT.into()),
            ..self.clone()
        };
        client.events().map(entry).collect()
    }

    /// Whether this is `wanted`, though perhaps with more time.
    pub fn serves_as(&self, wanted: &Self) -> bool {
        self.has_time() && Self { timeout: wanted.timeout.clone(), ..self.clone() } == *wanted
    }

    fn has_time(&self) -> bool {
        let seconds = self.timeout.as_ref().and_then(serde_json::Number::as_f64);
        seconds.is_some_and(|seconds| seconds >= SHORTEST_TIMEOUT.into())
    }

    /// Why this entry of ours does not do its job in `client`.
    pub fn defect(&self, client: Client) -> Option<String> {
        let matches_all = match self.matcher.as_str() {
            "*" => client != Client::Kimi,
            "task_complete" => self.event == "Notification",
            matcher => matches!(matcher, "" | ".*"),
        };
        // Grok searches PATH only through a shell, and starts one only for a command with a space.
        let is_lost = client == Client::Grok && !self.command.contains([' ', '/']);
        let others = self.launch()?.others.join(" ");
        let names = |client: Client| others.eq_ignore_ascii_case(client.name());
        // Grok runs Claude's entries too, and its payloads are known whoever is named.
        let names_client = names(client) || client == Client::Grok && names(Client::Claude);
        Some(if !others.is_empty() && !names_client {
            format!("runs `hook {others}`, which is not the hook for {}", client.name())
        } else if !matches_all {
            format!("has the matcher `{}`, which leaves calls unseen", self.matcher)
        } else if client == Client::Claude && (self.is_async || self.condition.is_some()) {
            "has `async` or `if`, which lets calls by".into()
        } else if is_lost {
            "has a bare program name, which Grok cannot find".into()
        } else if !self.has_time() {
            format!("needs a timeout of {SHORTEST_TIMEOUT} s or more, to compile a large policy")
        } else {
            return None;
        })
    }

    /// Whether Claude or Grok would reject this entry, whoever's it is.
    pub fn is_malformed(&self, client: Client) -> bool {
        let is_time = |seconds: &serde_json::Number| match client {
            Client::Grok => seconds.is_u64(),
            _ => seconds.as_f64() > Some(0.0),
        };
        self.kind.is_empty()
            || self.kind == "command" && self.command.is_empty()
            || !self.timeout.as_ref().is_none_or(is_time)
    }

    /// None unless all that the entry does is to run our hook.
    pub fn launch(&self) -> Option<Launch> {
        let words = match &self.args {
            Some(args) => [std::slice::from_ref(&self.command), args].concat(),
            None => shlex::split(self.command.trim_start_matches(ONLY_IF_INSTALLED))?,
        };
        let is_prefix = |word: &String| word == "exec" || word.starts_with("SVS_");
        let start = words.iter().position(|word| !is_prefix(word))?;
        let (program, arguments) = words[start..].split_first()?;
        let name = Path::new(program).file_name()?;
        let is_renamed = || std::env::current_exe().is_ok_and(|own| own.file_name() == Some(name));
        let is_word = |word: &String| word.chars().all(|c| c.is_alphanumeric() || c == '-');
        let runs_hook = arguments.first().is_none_or(|first| first == "hook");
        let has = |flag: &str| arguments.iter().any(|word| word == flag);
        let is_other = |word: &&String| !["--if-set-up", "--shared"].contains(&word.as_str());
        let is_limit = |word: &String| word.starts_with(&format!("{IF_SET_UP_VARIABLE}="));
        let is_limited =
            self.env.contains_key(IF_SET_UP_VARIABLE) || words[..start].iter().any(is_limit);
        (runs_hook && arguments.iter().all(is_word) && (name == PROGRAM || is_renamed())).then(
            || Launch {
                program: program.clone(),
                others: arguments.iter().skip(1).filter(is_other).cloned().collect(),
                if_set_up: has("--if-set-up") || is_limited,
                shared: has("--shared"),
            },
        )
    }

    /// Whether it runs one of the TypeScript hooks that this program replaces.
    pub fn is_predecessor(&self) -> bool {
        const SCRIPTS: [&str; 8] = [
            "svs-bridge.mjs",
            ".claude/hooks/session-start.ts",
            ".claude/hooks/user-prompt-submit.ts",
            ".claude/hooks/pre-tool-use.ts",
            ".claude/hooks/post-tool-use.ts",
            ".claude/hooks/stop-validator.ts",
            "session-heartbeat-publisher",
            "session-heartbeat-finalizer",
        ];
        let mut words = self.args.iter().flatten().chain([&self.command]);
        words.any(|word| SCRIPTS.iter().any(|script| word.contains(script)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_that_we_write_is_recognised_with_its_program() {
        for program in ["/bin/svs-host", "/zoë's \"bin\"/svs-host", "/a$b/$/`c`;\\/svs-host"] {
            for (client, if_set_up) in Client::ALL.into_iter().zip([false, true, true]) {
                let entry = &Entry::personal(client, program, if_set_up)[0];
                let launch = entry.launch().unwrap();
                assert_eq!((&*launch.program, launch.if_set_up), (program, if_set_up));
                assert_eq!((launch.shared, entry.defect(client)), (false, None));
            }
        }
        assert!(Entry::shared(Client::Grok)[0].launch().unwrap().shared);
    }

    #[test]
    fn a_command_that_only_mentions_us_is_not_ours() {
        for command in
            ["svs-host peers cleanup", "echo svs-host", "my-svs-host hook", "svs-host hook && lint"]
        {
            assert_eq!(Entry { command: command.into(), ..Entry::default() }.launch(), None);
        }
    }
}
