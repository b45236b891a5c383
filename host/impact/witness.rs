//! Asks git whether holdings are still uncommitted, and remembers what it said.

use crate::{
    clock::Time,
    debug::debug,
    files::{Stamp, paths},
    git::{FileStatus, Repository, Status},
    project::Place,
    runtime::wit::shell::GitState,
    state::{Holding, State},
};
use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

/// Past this many paths, a status of the whole tree is quicker.
const MOST_NAMED: usize = 50;
const MOST_COMMITS: &str = "--max-count=500";

#[derive(Clone, Debug)]
pub struct HeldFile {
    pub place: Place,
    /// The root of the repository that tracks it.
    pub work_tree: Option<PathBuf>,
    /// None outside git, or if git did not answer.
    pub status: Option<FileStatus>,
    pub holdings: Vec<Holding>,
}

#[derive(Default)]
pub struct Witness {
    whole_trees: HashMap<PathBuf, Option<Arc<Status>>>,
    answers: HashMap<(PathBuf, Vec<String>), Option<Arc<str>>>,
    /// Holdings that turned out to be over. [`State::release`] them, so that git is not asked again.
    pub ended: Vec<Holding>,
}

struct Commit<'a> {
    id: &'a str,
    second: i64,
    files: Vec<&'a str>,
}

impl Witness {
    pub fn status(&mut self, repository: &Repository) -> Option<Arc<Status>> {
        self.whole_trees
            .entry(repository.work_tree.clone())
            .or_insert_with(|| read_status(repository, &[]))
            .clone()
    }

    /// None if git fails.
    pub fn ask(
        &mut self,
        repository: &Repository,
        directory: &Path,
        arguments: &[impl AsRef<str>],
    ) -> Option<Arc<str>> {
        let arguments: Vec<_> = arguments.iter().map(|word| word.as_ref().to_owned()).collect();
        let ask = |(_, arguments): &(_, Vec<String>)| {
            repository.ask_in(directory, arguments).ok().map(Arc::from)
        };
        self.answers.entry((directory.to_owned(), arguments)).or_insert_with_key(ask).clone()
    }

    pub fn is_revision(&mut self, repository: &Repository, word: &str) -> bool {
        let commit = format!("{word}^{{commit}}");
        let arguments = ["rev-parse", "--verify", "--quiet", "--end-of-options", &commit];
        self.ask(repository, &repository.work_tree, &arguments).is_some()
    }

    /// Groups holdings by file, without those whose work is no longer uncommitted.
    pub fn confirm(&mut self, state: &State, holdings: Vec<Holding>) -> Vec<HeldFile> {
        let mut by_file: BTreeMap<Place, Vec<Holding>> = BTreeMap::new();
        for held in holdings {
            by_file.entry(state.project.key(held.place.clone())).or_default().push(held);
        }
        let mut repositories = HashMap::new();
        let mut groups: BTreeMap<Option<PathBuf>, Vec<HeldFile>> = BTreeMap::new();
        for holdings in by_file.into_values() {
            let place = holdings[0].place.clone();
            let folder = place.absolute().parent().map(Path::to_owned);
            let repository =
                repositories.entry(folder).or_insert_with(|| state.project.repository_of(&place));
            let work_tree = repository.as_ref().map(|repository| repository.work_tree.clone());
            groups.entry(work_tree.clone()).or_default().push(HeldFile {
                place,
                work_tree,
                status: None,
                holdings,
            });
        }
        for (work_tree, files) in &mut groups {
            if let Some(repository) = work_tree.as_deref().and_then(Repository::at) {
                self.confirm_in(&repository, files, state.project.ignores_case());
            }
        }
        groups.into_values().flatten().filter(|file| !file.holdings.is_empty()).collect()
    }

    fn confirm_in(&mut self, repository: &Repository, files: &mut [HeldFile], ignores_case: bool) {
        let path_of = |file: &HeldFile| {
            paths::text(&paths::relative(&file.place.absolute(), &repository.work_tree))
        };
        let names: Vec<_> = files.iter().map(path_of).collect();
        let status = if names.len() > MOST_NAMED
            || ignores_case
            || self.whole_trees.contains_key(&repository.work_tree)
        {
            self.status(repository)
        } else {
            read_status(repository, &names.iter().map(String::as_str).collect::<Vec<_>>())
        };
        let Some(status) = status else { return };
        let head = repository.head();
        let oldest = files
            .iter()
            .flat_map(|file| &file.holdings)
            .map(|held| held.at)
            .min()
            .unwrap_or_default();
        let since = format!("--since=@{} +0000", oldest.millis() / 1000 - 1);
        let log = std::cell::LazyCell::new(|| {
            repository
                .ask([
                    "log",
                    "-z",
                    "--name-only",
                    "--no-renames",
                    "--no-show-signature",
                    "--format=%x01%H %ct",
                    MOST_COMMITS,
                    &since,
                ])
                .unwrap_or_default()
        });
        let commits = std::cell::LazyCell::new(|| parse_log(&log));
        for (file, name) in files.iter_mut().zip(&names) {
            let found = if ignores_case { status.of_any_case(name) } else { status.of(name) };
            file.status = Some(found);
            let is_over = |held: &mut Holding| {
                let head_has_moved =
                    held.head.as_ref().zip(head.as_ref()).map(|(then, now)| !now.starts_with(then));
                let commits_since = || commits_since(&commits, held, repository);
                if found.state == GitState::IGNORED {
                    held.tool == "Bash"
                } else if held.in_flight {
                    false
                } else if found.state == GitState::CLEAN {
                    held.fresh_for.is_none()
                        || head_has_moved.unwrap_or_else(|| commits_since().next().is_some())
                } else {
                    // Committed, and changed again since by someone whom no hook saw.
                    head_has_moved == Some(true)
                        && Stamp::of(&held.place.absolute())
                            .is_none_or(|now| now.modified() > held.at)
                        && commits_since()
                            .any(|commit| commit.files.binary_search(&name.as_str()).is_ok())
                }
            };
            for held in file.holdings.extract_if(.., is_over) {
                debug!(
                    "{} no longer holds {name}: it is committed or ignored",
                    held.holder.record.short_id()
                );
                self.ended.push(held);
            }
        }
    }
}

fn read_status(repository: &Repository, paths: &[&str]) -> Option<Arc<Status>> {
    Status::read(repository, paths)
        .inspect_err(|error| debug!("holdings stand unchecked: {error:#}"))
        .ok()
        .map(Arc::new)
}

fn parse_log(log: &str) -> Vec<Commit<'_>> {
    let parse = |entry| {
        let mut parts = str::split_terminator(entry, '\0');
        let (id, second) = parts.next()?.split_once(' ')?;
        let mut files: Vec<_> = parts.map(|file| file.trim_start_matches('\n')).collect();
        files.sort_unstable();
        Some(Commit { id, second: second.trim().parse().ok()?, files })
    };
    log.split('\u{1}').filter_map(parse).collect()
}

fn commits_since<'a>(
    commits: &'a [Commit<'a>],
    held: &'a Holding,
    repository: &'a Repository,
) -> impl Iterator<Item = &'a Commit<'a>> {
    let second = held.at.millis() / 1000;
    // A commit's time has whole seconds, so a tie goes by the finer time of the reflog.
    let moved_at = move || {
        Stamp::of(&repository.git_dir.join("logs/HEAD")).map_or(Time::default(), Stamp::modified)
    };
    commits
        .iter()
        .take_while(|commit| held.head.as_ref().is_none_or(|then| !commit.id.starts_with(then)))
        .filter(move |commit| {
            commit.second > second
                || commit.second == second && (held.head.is_some() || moved_at() > held.at)
        })
}
