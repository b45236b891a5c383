//! The clients' config files: what `init` writes into them, and what `doctor` reads back.

mod config;
mod entry;
mod exclude;
mod loading;
mod obstacles;
mod plan;
mod skill;

pub use entry::{Entry, IF_SET_UP_VARIABLE, Launch, PROGRAM, on_path, this_program};
pub use loading::{Loaded, Started, shared_entry_is_spare};
pub use obstacles::{Obstacle, obstacles};
pub use plan::{Change, Plan, Request, Scope};

use crate::{environment::Environment, project::Project};
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    Claude,
    Kimi,
    Grok,
}

/// Not `svs.json`, which belongs to the TypeScript hooks.
const GROK_FILE: &str = "hooks/svs-host.json";

impl Client {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Kimi, Self::Grok];

    /// Those in `named`, or all if it is empty.
    pub fn chosen(named: &[Self]) -> Vec<Self> {
        Self::ALL.into_iter().filter(|client| named.is_empty() || named.contains(client)).collect()
    }

    /// Also the name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Kimi => "kimi",
            Self::Grok => "grok",
        }
    }

    pub fn events(self) -> impl Iterator<Item = &'static str> {
        const COMMON: [&str; 10] = [
            "SessionStart",
            "SessionEnd",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "Stop",
            "StopFailure",
            "SubagentStart",
            "SubagentStop",
        ];
        let own: &[&str] = match self {
            Self::Claude => &["PostToolBatch", "PermissionDenied", "Interrupt"],
            Self::Kimi => &["TurnStarted", "Interrupt"],
            Self::Grok => &["PermissionDenied", "StopCancelled", "Notification"],
        };
        COMMON.into_iter().chain(own.iter().copied())
    }

    /// The name of its folder, in a home and in a project.
    fn folder(self) -> &'static str {
        match self {
            Self::Claude => ".claude",
            Self::Kimi => ".kimi-code",
            Self::Grok => ".grok",
        }
    }

    pub fn home(self, environment: &Environment) -> PathBuf {
        let variable = match self {
            Self::Claude => "CLAUDE_CONFIG_DIR",
            Self::Kimi => "KIMI_CODE_HOME",
            Self::Grok => "GROK_HOME",
        };
        let moved = environment.variable(variable).map(|home| environment.cwd.join(home));
        moved.unwrap_or_else(|| environment.home.join(self.folder()))
    }

    /// The file whose hooks run in every project of this user.
    fn user_file(self, environment: &Environment) -> PathBuf {
        self.home(environment).join(match self {
            Self::Claude => "settings.json",
            Self::Kimi => "config.toml",
            Self::Grok => GROK_FILE,
        })
    }

    /// The file that a team commits. Kimi reads no hooks from a project.
    fn shared_file(self, checkout: &Path) -> Option<PathBuf> {
        let name = match self {
            Self::Claude => "settings.json",
            Self::Kimi => return None,
            Self::Grok => GROK_FILE,
        };
        Some(checkout.join(self.folder()).join(name))
    }
}

const CLAUDE_LOCAL_FILE: &str = ".claude/settings.local.json";

/// Where Claude finds its local settings from any subdirectory or worktree.
fn local_checkout(project: &Project) -> &Path {
    let is_bare = project.repository.as_ref().is_some_and(|git| git.common_dir == project.root);
    if is_bare { &project.checkout } else { &project.root }
}

/// A path as messages show it: from the checkout if it lies there, else from the home.
pub fn shown(path: &Path, project: &Project, environment: &Environment) -> String {
    let in_checkout = path.strip_prefix(&project.checkout).ok().map(Path::to_owned);
    let in_home = || Some(Path::new("~").join(path.strip_prefix(&environment.home).ok()?));
    let short = in_checkout.filter(|rest| rest != Path::new("")).or_else(in_home);
    crate::text::plain(&short.as_deref().unwrap_or(path).to_string_lossy())
}
