//! What `init` is going to change. Every file is read and parsed before any is written.

use super::{
    CLAUDE_LOCAL_FILE, Client, Entry,
    config::{Config, read_text},
    exclude, local_checkout, skill, this_program,
};
use crate::{
    environment::Environment,
    files::{self, Dir, paths},
    git::Repository,
    project::Project,
};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::{
    fs,
    path::{Path, PathBuf},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// This user, in this project.
    Project,
    /// The same, and everyone who clones the project.
    Shared,
    /// This user, everywhere.
    User,
}

impl Scope {
    /// What follows `svs-host init`.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Project => "",
            Self::Shared => " --shared",
            Self::User => " --user",
        }
    }
}

pub struct Request<'a> {
    pub clients: Vec<Client>,
    pub scope: Scope,
    pub remove: bool,
    pub project: &'a Project,
    pub environment: &'a Environment,
}

#[derive(Serialize)]
pub struct Change {
    pub action: &'static str,
    pub path: PathBuf,
    pub purpose: String,
    /// Empty to delete the file.
    #[serde(skip)]
    text: String,
}

pub struct Plan<'a> {
    request: &'a Request<'a>,
    program: String,
    pub changes: Vec<Change>,
    /// `/svs-peers` files that are not ours, and so stay as they are.
    pub foreign_skills: Vec<PathBuf>,
}

impl<'a> Plan<'a> {
    pub fn new(request: &'a Request) -> Result<Self> {
        let Request { project, environment, scope, .. } = *request;
        ensure!(
            scope == Scope::User || project.checkout != paths::real(&environment.home),
            "this is your home directory; run init in a project, or use --user for all projects"
        );
        let program = this_program(environment)?;
        let mut plan = Self { request, program, changes: Vec::new(), foreign_skills: Vec::new() };
        for &client in &request.clients {
            if scope == Scope::Shared {
                plan.shared(client)?;
            }
            match client {
                Client::Claude if scope != Scope::User => plan.claude_local()?,
                _ => plan.user_level(client)?,
            }
        }
        if scope != Scope::User {
            plan.mark()?;
        }
        Ok(plan)
    }

    fn shared(&mut self, client: Client) -> Result<()> {
        let checkout = &self.request.project.checkout;
        let wanted = !self.request.remove;
        if let Some(file) = client.shared_file(checkout) {
            self.hooks(client, &Config::read(&file)?, wanted.then(|| Entry::shared(client)))?;
        }
        self.skill(client, &checkout.join(client.folder()), wanted)
    }

    fn claude_local(&mut self) -> Result<()> {
        let Request { project, scope, remove, .. } = *self.request;
        let (client, checkout) = (Client::Claude, local_checkout(project));
        let (file, folder) = (checkout.join(CLAUDE_LOCAL_FILE), checkout.join(client.folder()));
        let entries = if is_tracked(&paths::real(&file)) {
            Entry::shared(client)
        } else {
            Entry::personal(client, &self.program, false)
        };
        self.hooks(client, &Config::read(&file)?, (!remove).then_some(entries))?;

        let team = client.shared_file(&project.checkout).map(|file| Config::read(&file));
        let is_committed = is_tracked(&folder.join(skill::FILE));
        let skill_is_shared = is_committed
            || scope == Scope::Shared
            || team.transpose()?.is_some_and(|config| config.ours().next().is_some());
        if !skill_is_shared {
            self.skill(client, &folder, !remove)?;
        } else if scope == Scope::Shared && !is_committed && checkout != project.checkout {
            // The main checkout's own copy would stand in the way of merging the team's.
            self.skill(client, &folder, false)?;
        }

        let Some(repository) = &project.repository else { return Ok(()) };
        let path = repository.common_dir.join("info/exclude");
        let before = read_text(&path)?;
        let mut after = before.clone();
        let hides_skill = !remove && !skill_is_shared && self.foreign_skills.is_empty();
        exclude::set(&mut after, CLAUDE_LOCAL_FILE, !remove);
        exclude::set(&mut after, &format!(".claude/{}", skill::FILE), hides_skill);
        self.change(&path, "keeps per-user files out of git".into(), &before, after)
    }

    /// Kimi reads hooks nowhere else, and Grok reads a project's only from the worktree that it is
    /// in. So for them one entry serves both `--user` and all the projects that were set up.
    fn user_level(&mut self, client: Client) -> Result<()> {
        let Request { environment, scope, remove, .. } = *self.request;
        let config = Config::read(&client.user_file(environment))?;
        let launches: Vec<_> = config.ours().filter_map(Entry::launch).collect();
        let everywhere = match scope {
            Scope::User => !remove,
            _ => launches.iter().any(|launch| !launch.if_set_up),
        };
        let serves_projects = client != Client::Claude && self.other_projects_are_set_up();
        let wanted = !remove || !launches.is_empty() && (everywhere || serves_projects);
        if remove && wanted && (scope != Scope::User || launches.iter().all(|it| it.if_set_up)) {
            return Ok(());
        }
        let entries = wanted.then(|| Entry::personal(client, &self.program, !everywhere));
        self.hooks(client, &config, entries)?;
        self.skill(client, &client.home(environment), wanted)
    }

    /// Whether a project that this run leaves alone was set up, and still exists.
    fn other_projects_are_set_up(&self) -> bool {
        let Request { project, environment, scope, .. } = *self.request;
        let mark = project.set_up_mark(environment);
        let Some(marks) = mark.parent().and_then(|marks| Dir::open(marks).ok()) else {
            return false;
        };
        let names = marks.names().into_iter();
        let others = names.filter(|name| scope == Scope::User || !mark.ends_with(name));
        let mut roots = others.filter_map(|name| String::from_utf8(marks.read(&name)?).ok());
        roots.any(|root| Path::new(&root).is_dir())
    }

    fn mark(&mut self) -> Result<()> {
        let Request { project, environment, remove, ref clients, .. } = *self.request;
        let mut users = [Client::Kimi, Client::Grok].into_iter();
        if !users.clone().any(|client| clients.contains(&client)) {
            return Ok(());
        }
        let still_needs_it = |client: Client| {
            let is_limited = |config: Config| {
                config.ours().filter_map(Entry::launch).any(|launch| launch.if_set_up)
            };
            !clients.contains(&client)
                && Config::read(&client.user_file(environment)).is_ok_and(is_limited)
        };
        if remove && users.any(still_needs_it) {
            return Ok(());
        }
        let path = project.set_up_mark(environment);
        let after = if remove { String::new() } else { paths::text(&project.root) };
        self.change(&path, "marks this project as set up".into(), &read_text(&path)?, after)
    }

    fn hooks(&mut self, client: Client, config: &Config, wanted: Option<Vec<Entry>>) -> Result<()> {
        let after = config.text_with(&wanted.unwrap_or_default())?;
        self.change(&config.path, format!("{} hooks", client.name()), &config.text, after)
    }

    fn skill(&mut self, client: Client, folder: &Path, wanted: bool) -> Result<()> {
        let path = folder.join(skill::FILE);
        let before = read_text(&path)?.replace("\r\n", "\n");
        if !before.is_empty() && !skill::is_ours(&before) {
            self.foreign_skills.extend(wanted.then_some(path));
            return Ok(());
        }
        let reader = Some(client).filter(|_| !self.skill_is_also_anothers(client, &path));
        let after = if wanted { skill::text(reader) } else { String::new() };
        self.change(&path, format!("{} /svs-peers", client.name()), &before, after)
    }

    /// People link their clients' skill folders together.
    fn skill_is_also_anothers(&self, client: Client, path: &Path) -> bool {
        let Request { project, environment, .. } = *self.request;
        let folders = |it: Client| [it.home(environment), project.checkout.join(it.folder())];
        let mut others = Client::ALL.into_iter().filter(|&it| it != client).flat_map(folders);
        others.any(|folder| paths::real(&folder.join(skill::FILE)) == paths::real(path))
    }

    fn change(&mut self, path: &Path, purpose: String, before: &str, text: String) -> Result<()> {
        let is_same = |it: &Change| it.text == text && paths::real(&it.path) == paths::real(path);
        if before == text || self.changes.iter().any(is_same) {
            return Ok(());
        }
        self.refuse_committed_link(path)?;
        let action = match (path.exists(), text.is_empty()) {
            (_, true) => "remove",
            (true, _) => "update",
            (false, _) => "create",
        };
        self.changes.push(Change { action, path: path.to_owned(), purpose, text });
        Ok(())
    }

    /// The user's own links are followed. One that came with a clone must not lead out of it.
    fn refuse_committed_link(&self, path: &Path) -> Result<()> {
        let Some(place) = self.request.project.locate(path) else { return Ok(()) };
        let real = paths::real(path);
        let stays =
            real.starts_with(&place.checkout) && !real.starts_with(place.checkout.join(".git"));
        let mut inside = path.ancestors().take_while(|folder| *folder != place.checkout);
        ensure!(
            stays || !inside.any(|link| link.is_symlink() && is_tracked(link)),
            "a symlink in the repository leads {} to {}; remove the link, or use --user",
            path.display(),
            real.display()
        );
        Ok(())
    }

    pub fn apply(&self) -> Result<()> {
        for Change { path, text, .. } in &self.changes {
            if !text.is_empty() {
                // A client's home is going to hold its API keys, so it is made private.
                let Request { project, scope, .. } = *self.request;
                let is_per_user = scope == Scope::User || project.locate(path).is_none();
                if let Some(folder) = path.parent().filter(|it| is_per_user && !it.exists()) {
                    Dir::create(folder)?;
                }
                files::rewrite(path, text.as_bytes())?;
            } else if path.is_symlink() {
                // The link is the user's, and must not be left dangling.
                let is_json = path.extension() == Some("json".as_ref());
                files::rewrite(path, if is_json { b"{}\n" } else { b"" })?;
            } else {
                self.delete(path).with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
        Ok(())
    }

    /// Also removes the folders that this leaves empty.
    fn delete(&self, path: &Path) -> std::io::Result<()> {
        let Request { project, environment, .. } = self.request;
        fs::remove_file(path)?;
        let is_spare = |folder: &&Path| {
            ![&project.checkout, &project.root, &environment.home].iter().any(|top| top == folder)
        };
        _ = path.ancestors().skip(1).take_while(is_spare).try_for_each(fs::remove_dir);
        Ok(())
    }
}

fn is_tracked(path: &Path) -> bool {
    let list = ["--literal-pathspecs", "ls-files", "--"].map(Path::new).into_iter().chain([path]);
    let repository = path.parent().and_then(Repository::containing);
    repository.is_some_and(|git| git.ask(list).is_ok_and(|found| !found.is_empty()))
}
