//! Which entries a client really runs, out of all the files that it loads.

use super::{
    CLAUDE_LOCAL_FILE, Client, Entry, Launch, Scope, config::Config, local_checkout, on_path, skill,
};
use crate::{environment::Environment, files::paths, project::Project};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// What a client that was started at the root of the project's checkout has read.
pub struct Loaded<'a> {
    pub(super) client: Client,
    pub(super) project: &'a Project,
    pub(super) environment: &'a Environment,
    /// In the client's order, which decides between equal entries.
    pub(super) configs: Vec<Config>,
    /// Readable to us, but not to the client.
    pub(super) skipped: Vec<Config>,
    pub unreadable: Vec<anyhow::Error>,
}

/// One of our entries that the client starts.
pub struct Started<'a> {
    pub file: &'a Path,
    pub entry: &'a Entry,
    pub launch: Launch,
    /// Of the `init` that rewrites this file, if any does.
    pub scope: Option<Scope>,
}

fn json_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension() == Some("json".as_ref()));
    files.sort();
    files
}

impl<'a> Loaded<'a> {
    pub fn by(client: Client, project: &'a Project, environment: &'a Environment) -> Self {
        let (configs, skipped, unreadable) = Default::default();
        let mut loaded = Self { client, project, environment, configs, skipped, unreadable };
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
            if self.configs.iter().chain(&self.skipped).all(|config| config.path != file) {
                match Config::read(&file) {
                    Ok(config) if config.suits(self.client) => self.configs.push(config),
                    Ok(config) => self.skipped.push(config),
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

    fn scope_of(&self, file: &Path, launch: &Launch) -> Option<Scope> {
        let scope = |client: Client| {
            if file == client.user_file(self.environment) {
                return Some(if launch.if_set_up { Scope::Project } else { Scope::User });
            }
            (file == client.shared_file(&self.project.checkout)?).then_some(Scope::Shared)
        };
        let is_local = file == local_checkout(self.project).join(CLAUDE_LOCAL_FILE);
        Client::ALL.into_iter().find_map(scope).or(is_local.then_some(Scope::Project))
    }

    /// Those that go on to handle the event in this project.
    pub fn working(&self, event: &str) -> Vec<Started<'_>> {
        let mut working = self.applying(event);
        working.retain(|started| !started.launch.shared || !self.displaces_shared());
        working
    }

    fn applying(&self, event: &str) -> Vec<Started<'_>> {
        let is_set_up = || self.project.set_up_mark(self.environment).exists();
        let mut applying = self.started(event);
        applying.retain(|started| !started.launch.if_set_up || is_set_up());
        applying
    }

    /// PreToolUse decides for every event, since a committed entry asks before it reads the payload.
    fn displaces_shared(&self) -> bool {
        let is_own = |started: &Started| !started.launch.shared && self.program(started).is_some();
        self.applying("PreToolUse").iter().any(is_own)
    }

    /// Whether a file that was loaded is the project's. The home may lie in the checkout, or be it.
    pub(super) fn is_projects(&self, file: &Path) -> bool {
        let homes = [self.client.home(self.environment), self.environment.home.join(".claude")];
        file.starts_with(&self.project.checkout) && !homes.iter().any(|home| file.starts_with(home))
    }

    /// Claude reads a project's `settings.json` only in the folder where it starts.
    pub fn misses_subdirectories(&self) -> bool {
        let team = self.client.shared_file(&self.project.checkout);
        let is_teams = |file: &PathBuf| team.as_ref() == Some(file) && self.is_projects(file);
        let mut with_ours = self.configs.iter().filter(|config| config.ours().next().is_some());
        self.client == Client::Claude && with_ours.all(|config| is_teams(&config.path))
    }

    /// The executable file that an entry starts, if there is one.
    pub fn program(&self, started: &Started) -> Option<PathBuf> {
        let folders =
            [("HOME", &self.environment.home), ("CLAUDE_PROJECT_DIR", &self.project.checkout)];
        let mut program = started.launch.program.clone();
        if program.starts_with('~') {
            program.replace_range(..1, "$HOME");
        }
        for (name, folder) in folders {
            for variable in [format!("${name}/"), format!("${{{name}}}/")] {
                if let Some(rest) = program.strip_prefix(&variable) {
                    program = paths::text(&folder.join(rest));
                }
            }
        }
        on_path(&program, self.environment)
    }

    pub(super) fn own_folders(&self) -> [PathBuf; 3] {
        let in_project = |checkout: &Path| checkout.join(self.client.folder());
        let (checkout, main) = (&self.project.checkout, &self.project.root);
        [self.client.home(self.environment), in_project(checkout), in_project(main)]
    }

    pub fn has_skill(&self) -> bool {
        self.own_folders().iter().any(|folder| folder.join(skill::FILE).exists())
    }

    /// Whether this user has the client, or has set it up. What a team commits says nothing of that.
    pub fn client_is_used(&self) -> bool {
        let home = self.client.home(self.environment);
        let local = local_checkout(self.project).join(CLAUDE_LOCAL_FILE);
        on_path(self.client.name(), self.environment).is_some()
            || match self.client {
                Client::Claude => home.join("settings.json").exists() || local.exists(),
                Client::Kimi | Client::Grok => home.exists(),
            }
    }

    pub fn predecessor_files(&self) -> impl Iterator<Item = &Path> {
        let has_one = |config: &&Config| config.entries.iter().any(Entry::is_predecessor);
        self.configs.iter().filter(has_one).map(|config| config.path.as_path())
    }
}

/// Whether the client that started a committed entry also runs one of the user's own.
pub fn shared_entry_is_spare(environment: &Environment) -> bool {
    let is_grok = environment.variable("GROK_HOOK_EVENT").is_some();
    let client = if is_grok { Client::Grok } else { Client::Claude };
    let project = Project::of(environment);
    Loaded::by(client, &project, environment).displaces_shared()
}
