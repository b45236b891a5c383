//! One case's temporary home and project. A case may come from a stranger, so it gets no symlink
//! and no say in git's configuration, either of which would lead out of this folder.

use crate::{clock::Time, files::paths, git::Repository};
use anyhow::{Context, Result, ensure};
use std::{
    env,
    ffi::OsStr,
    fs::{self, File},
    io::Write,
    path::{Component, Path, PathBuf},
    process::{Command, Stdio},
};

/// The hook's own calls of git read the user's configuration, which must not change a result.
const GIT_CONFIG: &str = "[core]\nrepositoryformatversion = 0\nexcludesFile = /dev/null\n\
    attributesFile = /dev/null\nhooksPath = /dev/null\nfsmonitor = false\nautocrlf = false\n\
    [user]\nname = svs-host\nemail = cases@example.com\n[maintenance]\nauto = false\n";

pub struct Stage {
    pub home: PathBuf,
    pub project: PathBuf,
}

/// Whether a relative path stays in its checkout. A folder with a file `HEAD` could pass for a repository.
pub fn may_write(path: &str) -> bool {
    let reads_as = |name: &OsStr, word| {
        let visible: String = name.to_string_lossy().chars().filter(char::is_ascii).collect();
        visible.eq_ignore_ascii_case(word)
    };
    let is_plain = |part| match part {
        Component::Normal(name) => !reads_as(name, ".git"),
        other => other == Component::CurDir,
    };
    !path.starts_with("~/")
        && Path::new(path).components().all(is_plain)
        && !Path::new(path).file_name().is_some_and(|name| reads_as(name, "head"))
}

impl Stage {
    pub fn create(home: PathBuf) -> Result<Self> {
        let project = home.join("project");
        fs::create_dir(&home).and_then(|()| fs::create_dir(&project))?;
        Ok(Self { home, project })
    }

    /// Adds `text` to a file, or replaces the file with it. A path that [`may_write`] refuses is left alone.
    pub fn write(&self, checkout: &Path, path: &str, text: &str, append: bool) -> Result<()> {
        let file = paths::normal(&paths::absolute(path, checkout, &self.home));
        if !file.strip_prefix(checkout).is_ok_and(|below| may_write(&paths::text(below))) {
            return Ok(());
        }
        let mut options = File::options();
        options.create(true).write(true).append(append).truncate(!append);
        let open = || options.open(&file);
        let with_folders =
            |_| fs::create_dir_all(file.parent().unwrap_or(checkout)).and_then(|()| open());
        let written =
            open().or_else(with_folders).and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {path}"))
    }

    pub fn ensure_repository(&self) -> Result<()> {
        if Repository::at(&self.project).is_some() { Ok(()) } else { self.switch_to("main") }
    }

    /// Like `git init` and `git checkout -B`, for a fraction of their cost.
    pub fn switch_to(&self, branch: &str) -> Result<()> {
        let git = self.project.join(".git");
        match Repository::at(&self.project).map(|repository| repository.head()) {
            None => {
                ["", "objects", "refs"]
                    .iter()
                    .try_for_each(|name| fs::create_dir(git.join(name)))?;
                fs::write(git.join("config"), GIT_CONFIG)?;
            }
            Some(Some(commit)) => self.write(&git.join("refs/heads"), branch, &commit, false)?,
            Some(None) => {}
        }
        Ok(fs::write(git.join("HEAD"), format!("ref: refs/heads/{branch}\n"))?)
    }

    pub fn stage(&self, paths: &[String], now: Time) -> Result<()> {
        for path in paths.iter().filter(|path| !self.project.join(path).exists()) {
            self.write(&self.project, path, "", true)?;
        }
        self.git(&["add", "--force", "--"], paths, now)
    }

    pub fn commit(&self, paths: &[String], message: &str, now: Time) -> Result<()> {
        self.stage(paths, now)?;
        self.git(&["commit", "--allow-empty", "--only", "-m", message, "--"], paths, now)
    }

    pub fn worktree(&self, name: &str, now: Time) -> Result<PathBuf> {
        let folder = self.home.join("worktrees").join(name.replace('/', "-"));
        if Repository::at(&self.project).and_then(|repository| repository.head()).is_none() {
            self.git(&["commit", "--allow-empty", "--only", "-m", "Start"], &[], now)?;
        }
        if !folder.exists() {
            self.git(&["worktree", "add", "-B", name], &[paths::text(&folder)], now)?;
        }
        Ok(folder)
    }

    fn git(&self, arguments: &[&str], paths: &[String], now: Time) -> Result<()> {
        self.ensure_repository()?;
        let date = format!("@{} +0000", now.millis() / 1000);
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.project).arg("--literal-pathspecs").args(arguments).args(paths);
        git.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_AUTHOR_DATE", &date);
        let ran = git.env("GIT_COMMITTER_DATE", &date).stdin(Stdio::null()).output();
        let ran = ran.context("cannot run git")?;
        ensure!(
            ran.status.success(),
            "git failed: {}",
            String::from_utf8_lossy(&ran.stderr).trim()
        );
        Ok(())
    }

    /// What `$PROJECT` and `$HOME` stand for.
    pub fn folders(&self) -> [String; 2] {
        [paths::text(&self.project), paths::text(&self.home)]
    }

    /// `former` is the folder in which the payload was captured.
    pub fn place_payload(&self, payload: &str, former: Option<&str>) -> String {
        let in_json = |path: &Path| {
            let quoted = serde_json::Value::from(paths::text(path)).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let payload =
            former.map_or(payload.to_owned(), |former| payload.replace(former, "$PROJECT"));
        payload.replace("$PROJECT", &in_json(&self.project)).replace("$HOME", &in_json(&self.home))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.home);
    }
}
