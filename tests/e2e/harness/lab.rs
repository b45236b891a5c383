//! A scratch home in which the clients know the mock model, and nothing else.

use super::{CACHE, model::Model};
use crate::support::{Answer, BINARY, Scratch};
use std::{
    env, fs,
    ops::Deref,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

const CLIENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/clients/bin");

const QUIET_AND_OFFLINE: [&str; 8] = [
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
    "GROK_DISABLE_AUTOUPDATER",
    "KIMI_CODE_NO_AUTO_UPDATE",
    "KIMI_DISABLE_TELEMETRY",
];

pub struct Lab {
    scratch: Scratch,
    pub model: Model,
    /// On `PATH`, and holds `svs-host`.
    pub bin: PathBuf,
    /// A short path, as the clients make sockets in it.
    pub temporary: PathBuf,
}

impl Deref for Lab {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Lab {
    /// After a plain `svs-host init`.
    pub fn new() -> Self {
        let lab = Self::installed_in("../bin");
        lab.init(&[]);
        lab
    }

    /// Before any `init`. `bin` is relative to the home.
    pub fn installed_in(bin: &str) -> Self {
        assert!(Path::new(CLIENTS).join("grok").exists(), "run tools/install-clients first");
        let (mut scratch, model) = (Scratch::new(), Model::start());
        scratch.cache = env::var_os(CACHE).unwrap().into();
        let folder = |path: &str| {
            fs::create_dir_all(scratch.home.join(path)).unwrap();
            scratch.home.join(path).canonicalize().unwrap()
        };
        let (bin, temporary) = (folder(bin), folder("../tmp"));
        symlink(BINARY, bin.join("svs-host")).unwrap();
        let url = &model.url;
        let kimi = format!(
            "default_model = 'mock'\n\
             providers.mock = {{ type = 'openai', base_url = '{url}/v1', api_key = 'dummy' }}\n\
             models.mock = {{ provider = 'mock', model = 'mock', max_context_size = 200000, capabilities = ['tool_use'] }}\n"
        );
        let grok = format!(
            "[models]\ndefault = 'mock'\n\
             [model.mock]\nmodel = 'mock'\nbase_url = '{url}/v1'\napi_key = 'dummy'\n\
             api_backend = 'chat_completions'\ncontext_window = 2000000\n"
        );
        scratch.write("../.kimi-code/config.toml", kimi);
        scratch.write("../.grok/config.toml", grok);
        Self { scratch, model, bin, temporary }
    }

    pub fn move_project(&mut self, name: &str) {
        let root = self.home.join(name);
        fs::rename(&self.root, &root).unwrap();
        self.scratch.root = root;
    }

    pub fn init(&self, flags: &[&str]) {
        Answer::of(self.program("svs-host").arg("init").args(flags), b"").success();
    }

    pub fn program(&self, name: &str) -> Command {
        let mut command = self.command(name);
        let path = format!("{}:{CLIENTS}:{}", self.bin.display(), env::var("PATH").unwrap());
        command.env("PATH", path).envs(QUIET_AND_OFFLINE.map(|name| (name, "1")));
        for name in ["TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"] {
            command.env(name, &self.temporary);
        }
        command.envs([
            ("SHELL", "/bin/bash"),
            ("LANG", "C.UTF-8"),
            ("TERM", "xterm-256color"),
            ("ANTHROPIC_BASE_URL", &self.model.url),
            ("ANTHROPIC_API_KEY", "dummy"),
            ("GROK_MODELS_BASE_URL", &format!("{}/v1", self.model.url)),
            ("GROK_TELEMETRY_ENABLED", "0"),
            ("XAI_API_KEY", "dummy"),
            ("KIMI_CODE_TRUST_WORKSPACE", "1"),
        ]);
        command
    }
}
