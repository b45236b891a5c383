//! Which entries a client really runs, out of all the files that it loads.

use super::{CLAUDE_LOCAL_FILE, Client, Entry, Launch, Scope, config::Config, local_checkout};
use crate::{environment::Environment, files::Dir, project::Project};
use std::path::{Path, PathBuf};

/// What a client that was started at the root of the project's checkout has read.
pub struct Loaded {
    client: Client,
    is_set_up: bool,
    checkout: PathBuf,
    /// In the client's order, which decides between equal entries.
    pub configs: Vec<Config>,
    pub unreadable: Vec<anyhow::Error>,
}

/// One of our entries that the client starts.
pub struct Started<'a> {
    pub file: &'a Path,
    pub entry: &'a Entry,
    pub launch: Launch,
    /// Of the `init` that rewrites this file.
    pub scope: Scope,
}

fn json_files(folder: &Path) -> Vec<PathBuf> {
    let dir = Dir::open(&crate::files::paths::real(folder));
    let mut names = dir.map(|dir| dir.names()).unwrap_or_default();
    names.sort();
    names.iter().filter(|name| name.ends_with(".json")).map(|name| folder.join(name)).collect()
}

impl Loaded {
    pub fn by(client: Client, project: &Project, environment: &Environment) -> Self {
        let is_set_up = project.set_up_mark(environment).exists();
        let checkout = project.checkout.clone();
        let mut loaded =
            Self { client, is_set_up, checkout, configs: Vec::new(), unreadable: Vec::new() };
        let (home, checkout) = (client.home(environment), &project.checkout);
        let claude_project = Client::Claude.shared_file(checkout).into_iter();
        let claude_project = claude_project.chain([checkout.join(CLAUDE_LOCAL_FILE)]);
        match client {
            Client::Claude => {
                loaded.load([client.user_file(environment)]);
                loaded.load(claude_project);
                loaded.load([local_checkout(project).join(CLAUDE_LOCAL_FILE)]);
            }
            Client::Kimi => loaded.load([client.user_file(environment)]),
            Client::Grok => {
                loaded.load([home.join("config.toml")]);
                let is_off = |config: &Config| config.value["compat"]["claude"]["hooks"] == false;
                let reads_claude = match environment.variable("GROK_CLAUDE_HOOKS_ENABLED") {
                    Some(value) => !matches!(value.as_str(), "0" | "false"),
                    None => !loaded.configs.iter().any(is_off),
                };
                loaded.load(json_files(&home.join("hooks")));
                if reads_claude {
                    loaded.load([environment.home.join(".claude/settings.json")]);
                    loaded.load(claude_project);
                }
                loaded.load(json_files(&checkout.join(".grok/hooks")));
            }
        }
        loaded
    }

    fn load(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            if self.configs.iter().all(|config| config.path != file) {
                match Config::read(&file) {
                    Ok(config) => self.configs.push(config),
                    Err(error) => self.unreadable.push(error),
                }
            }
        }
    }

    /// Our entries for an event, less the copies that the client drops.
    pub fn started(&self, event: &str) -> Vec<Started<'_>> {
        let is_copy = |one: &Entry, other: &Entry| {
            one.command == other.command
                && match self.client {
                    Client::Claude => one.args == other.args,
                    Client::Kimi => true,
                    Client::Grok => one.matcher == other.matcher,
                }
        };
        let mut started: Vec<Started> = Vec::new();
        for config in &self.configs {
            for entry in config.entries.iter().filter(|entry| entry.event == event) {
                if let Some(launch) = entry.launch()
                    && !started.iter().any(|earlier| is_copy(earlier.entry, entry))
                {
                    let scope = self.scope_of(&config.path, &launch);
                    started.push(Started { file: &config.path, entry, launch, scope });
                }
            }
        }
        started
    }

    fn scope_of(&self, file: &Path, launch: &Launch) -> Scope {
        if launch.if_set_up || file.ends_with(CLAUDE_LOCAL_FILE) {
            Scope::Project
        } else if Client::ALL
            .iter()
            .any(|any| any.shared_file(&self.checkout).as_deref() == Some(file))
        {
            Scope::Shared
        } else {
            Scope::User
        }
    }

    /// Those that go on to handle the event in this project.
    pub fn working(&self, event: &str) -> Vec<Started<'_>> {
        let mut working = self.started(event);
        working.retain(|started| self.is_set_up || !started.launch.if_set_up);
        if working.iter().any(Started::displaces_shared) {
            working.retain(|started| !started.launch.shared);
        }
        working
    }

    pub fn predecessor_files(&self) -> impl Iterator<Item = &Path> {
        let has_one = |config: &&Config| config.entries.iter().any(Entry::is_predecessor);
        self.configs.iter().filter(has_one).map(|config| config.path.as_path())
    }
}

impl Started<'_> {
    fn displaces_shared(&self) -> bool {
        let program = Path::new(&self.launch.program);
        !self.launch.shared && (program.is_relative() || program.exists())
    }
}

/// Whether the client that started a committed entry also runs one of the user's own.
pub fn shared_entry_is_spare(environment: &Environment) -> bool {
    let is_grok = environment.variable("GROK_HOOK_EVENT").is_some();
    let client = if is_grok { Client::Grok } else { Client::Claude };
    let loaded = Loaded::by(client, &Project::of(environment), environment);
    loaded.working("PreToolUse").iter().any(Started::displaces_shared)
}
