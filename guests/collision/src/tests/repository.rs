//! A real repository, from which a scene is read as the host would read it.

use super::*;
use std::{collections::BTreeSet, fs, process::Command};
use svs_sdk::policy::ChangedFile;
use tempfile::TempDir;

pub struct Repository {
    folder: TempDir,
    /// Where the caller's shell is.
    pub start: &'static str,
    pub theirs: Vec<&'static str>,
    pub ours: Vec<&'static str>,
}

impl Repository {
    /// With no `committed` files it has no commits.
    pub fn new(committed: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let repository = Self { folder, start: "", theirs: Vec::new(), ours: Vec::new() };
        fs::create_dir(repository.folder.path().join("src")).unwrap();
        repository.run("git init -q -b main --template=");
        committed.iter().for_each(|path| repository.change(path));
        if !committed.is_empty() {
            repository.run("git add -A && git commit -qm first");
        }
        repository
    }

    pub fn change(&self, path: &str) {
        let file = self.folder.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, format!("{}{path}\n", self.read(path).unwrap_or_default())).unwrap();
    }

    pub fn stage(&self, path: &str) {
        self.run(&format!("git add -- {}", literally(path)));
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.folder.path().join(path)).ok()
    }

    /// Runs a line where the caller's shell is, and gives its output. It must succeed.
    pub fn run(&self, line: &str) -> String {
        let output = Command::new("sh")
            .args(["-c", line])
            .current_dir(self.folder.path().join(self.start))
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| name == "PATH"))
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("EMAIL", "test@example.com")])
            .envs([("GIT_AUTHOR_NAME", "test"), ("GIT_COMMITTER_NAME", "test")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn paths(&self, line: &str) -> BTreeSet<String> {
        self.run(line).split_terminator('\0').map(String::from).collect()
    }

    /// The peer's files, on disk and in the index.
    pub fn their_work(&self) -> Vec<(Option<String>, String)> {
        let staged = |path| self.run(&format!("git ls-files -s -- {}", literally(path)));
        self.theirs.iter().map(|path| (self.read(path), staged(path))).collect()
    }

    /// The changed files that git itself finds for these pathspecs.
    pub fn changed(&self, directory: &str, pathspecs: &[&str]) -> Vec<ChangedFile> {
        let pathspecs = shlex::try_join(pathspecs.iter().copied()).unwrap();
        let status =
            format!("git -C {directory} status --porcelain -z -uall --no-renames -- {pathspecs}");
        let file = |line: String| {
            let mut state = GitState::UNTRACKED;
            if !line.starts_with('?') {
                state = GitState::empty();
                state.set(GitState::STAGED, &line[..1] != " ");
                state.set(GitState::UNSTAGED, &line[1..2] != " ");
            }
            ChangedFile { place: Place { checkout: String::new(), path: line[3..].into() }, state }
        };
        self.paths(&status).into_iter().map(file).collect()
    }

    pub fn scene(&self, effects: Vec<Effect>) -> Scene {
        let mut scene = Scene { start: self.start.into(), ..Scene::default() };
        for (index, effect) in effects.iter().enumerate() {
            for ChangedFile { place, state } in self.reach(effect) {
                let holders = [(&self.theirs, Relation::Peer), (&self.ours, Relation::Caller)];
                let holders = holders.iter().filter(|(paths, _)| paths.contains(&&*place.path));
                let holdings: Vec<_> = holders.map(|(_, relation)| holding(*relation)).collect();
                if !holdings.is_empty() {
                    let mut hit = hit(&place.path, effect.action, holdings);
                    (hit.file.state, hit.effect) = (state, Some(index as u32));
                    scene.hits.push(hit);
                }
            }
            if effect.cause == "git commit" {
                let commit = Commit { message: Some("it's done".into()), amend: false };
                scene.operations.push(operation(OperationKind::Commit(commit), &effect.directory));
            }
        }
        scene.effects = effects;
        scene.work_tree = Some(WorkTree {
            changed: self.changed(".", &[]),
            has_commits: self.read(".git/refs/heads/main").is_some(),
            in_progress: self.read(".git/MERGE_HEAD").map(|_| "merge".into()),
        });
        scene
    }

    /// The changed files that `effect` would reach.
    pub fn reach(&self, effect: &Effect) -> Vec<ChangedFile> {
        let (words, states) = match &effect.target {
            Target::Tracked(tracked) => (&tracked.pathspecs, tracked.states),
            Target::Cleaned(cleaned) => (&cleaned.pathspecs, cleaned.states),
            Target::Files(files) => (&files.paths, GitState::all()),
            other => panic!("no test builds {other:?}"),
        };
        let words: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
        let mut files = self.changed(&effect.directory, &words);
        files.retain(|file| file.state.intersects(states));
        files
    }
}

fn literally(path: &str) -> String {
    shlex::try_quote(&format!(":(top,literal){path}")).unwrap().into()
}
