//! What makes a client skip hooks that are registered as they should be.

use super::{
    Client, Loaded,
    config::{Config, read_text},
};
use crate::files::paths;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub struct Obstacle {
    pub file: PathBuf,
    /// Follows the file's name.
    pub text: String,
    pub fix: &'static str,
}

pub fn obstacles(loaded: &Loaded) -> Vec<Obstacle> {
    let own = match loaded.client {
        Client::Claude => claude_switch(loaded),
        Client::Kimi => loaded.configs.iter().find_map(invalid_kimi_hook),
        Client::Grok => grok_trust(loaded).or_else(|| grok_switch(loaded)),
    };
    let matters = |config: &&Config| {
        config.ours().next().is_some()
            && loaded.own_folders().iter().any(|folder| config.path.starts_with(folder))
    };
    let skipped = loaded.skipped.iter().filter(matters).map(|config| Obstacle {
        file: config.path.clone(),
        text: format!("is not plain JSON, so {} skips all of it", loaded.client.name()),
        fix: "take out its comments, trailing commas and byte-order mark",
    });
    let malformed = |config| malformed_hook(config, loaded.client);
    let malformed = loaded.configs.iter().filter(matters).filter_map(malformed);
    skipped.chain(malformed).chain(own).collect()
}

fn malformed_hook(config: &Config, client: Client) -> Option<Obstacle> {
    let mut entries = config.entries.iter().filter(|_| client != Client::Kimi);
    entries.find(|entry| entry.is_malformed(client)).map(|entry| Obstacle {
        file: config.path.clone(),
        text: format!(
            "has a malformed hook on {}, which can turn off the others in the file",
            entry.event
        ),
        fix: "give that hook a `type`, a `command`, and whole seconds as its `timeout`",
    })
}

fn claude_switch(loaded: &Loaded) -> Option<Obstacle> {
    let deciding =
        loaded.configs.iter().rfind(|config| config.value["disableAllHooks"].is_boolean());
    deciding.filter(|config| config.value["disableAllHooks"] == true).map(|config| Obstacle {
        file: config.path.clone(),
        text: "turns all hooks off".into(),
        fix: "take `disableAllHooks` out",
    })
}

/// Kimi's events, less those that we register for.
const OTHER_KIMI_EVENTS: [&str; 8] = [
    "SessionHeartbeat",
    "UserPromptQueued",
    "PermissionRequest",
    "PermissionResult",
    "TaskStarted",
    "PreCompact",
    "PostCompact",
    "Notification",
];

fn invalid_kimi_hook(config: &Config) -> Option<Obstacle> {
    let is_valid = |key: &str, value: &Value| match key {
        "event" => Client::Kimi.events().chain(OTHER_KIMI_EVENTS).any(|event| value == event),
        "command" => value.as_str().is_some_and(|command| !command.is_empty()),
        "matcher" => value.is_string(),
        "timeout" => value.as_u64().is_some_and(|seconds| (1..=600).contains(&seconds)),
        _ => false,
    };
    config.value["hooks"].as_array()?.iter().zip(1..).find_map(|(hook, number)| {
        let present = hook.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        let key = present.chain(["event", "command"]).find(|key| !is_valid(key, &hook[key]))?;
        Some(Obstacle {
            file: config.path.clone(),
            text: format!("has a bad `{key}` in hook {number}, so Kimi runs no hook at all"),
            fix: "correct that hook; `kimi doctor` says more",
        })
    })
}

/// Grok skips a project's hooks in silence until the folder is trusted.
fn grok_trust(loaded: &Loaded) -> Option<Obstacle> {
    let (project, home) = (loaded.project, Client::Grok.home(loaded.environment));
    let file = loaded.working("PreToolUse").first()?.file;
    let store = Config::read(&home.join("trusted_folders.toml")).map(|config| config.value);
    let store = store.unwrap_or_default();
    let is_trusted = |folder: &Path| store["folders"][paths::text(folder)]["trusted"] == true;
    let mut folders = project.checkout.ancestors().chain([project.root.as_path()]);
    (loaded.is_projects(file) && !folders.any(is_trusted)).then(|| Obstacle {
        file: file.to_owned(),
        text: "is skipped, as Grok does not trust this folder".into(),
        fix: "run `svs-host init`, or `grok --trust`",
    })
}

/// Grok's `/hooks` lists what was switched off, as in `global/svs-host:pre_tool_use[0].hooks[0]`.
fn grok_switch(loaded: &Loaded) -> Option<Obstacle> {
    let file = Client::Grok.home(loaded.environment).join("disabled-hooks");
    let squeezed = |name: &str| name.trim().replace('_', "").to_lowercase();
    let names: Vec<_> = read_text(&file).ok()?.lines().map(squeezed).collect();
    let mut working = Client::Grok.events().flat_map(|event| loaded.working(event));
    working.find_map(|started| {
        let (group, at) = loaded.configs.iter().find_map(|it| it.place_of(started.entry))?;
        let level = if loaded.is_projects(started.file) { "project" } else { "global" };
        let (source, event) = (started.file.file_stem()?.display(), &started.entry.event);
        let name = squeezed(&format!("{level}/{source}:{event}[{group}].hooks[{at}]"));
        names.contains(&name).then(|| Obstacle {
            file: file.clone(),
            text: format!("turns the hook off on {event}"),
            fix: "turn it on in Grok's /hooks, or delete that line",
        })
    })
}
