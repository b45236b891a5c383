//! Cases: short stories that are played through the hook, to test its guests.

mod event;
pub mod junit;
mod observed;
mod parse;
mod plan;
mod play;
pub mod results;
mod settings;
mod speech;
mod stage;
mod story;
mod words;

pub use parse::LARGEST_FILE;

use crate::{
    config::Config,
    environment::Environment,
    files::paths,
    git::Repository,
    hook::Rules,
    project::Project,
    runtime::{Catalog, Runtime},
};
use anyhow::{Context, Result, bail};
use parse::Parser;
use plan::{Guests, Pairing};
use results::{CaseResult, LoadedGuest, Results, SuiteResult};
use std::{
    env, io,
    num::NonZero,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::Instant,
};
use story::Stories;
use tempfile::TempDir;

/// One case file, with the guests and the settings that it runs against.
struct Suite {
    rules: Rules,
    /// The project's `svs.toml`, if that is in force.
    settings: toml::Table,
    stories: Stories,
}

struct Loader<'a> {
    runtime: &'a Runtime,
    environment: &'a Environment,
    project: &'a Project,
    has_loaded_project: bool,
}

/// Runs the cases at these paths, or the project's if there are none.
pub fn test(named: &[PathBuf], environment: &Environment) -> Result<Results> {
    let started = Instant::now();
    let (runtime, project) = (Runtime::new(environment)?, Project::of(environment));
    let plan = plan::plan(named, project.hooks_entry("policies").as_deref())?;
    let mut loader =
        Loader { runtime: &runtime, environment, project: &project, has_loaded_project: false };
    let (suites, mut results): (Vec<_>, Vec<_>) =
        plan.iter().map(|pairing| loader.load(pairing)).unzip();
    for (suite, case) in play_all(&runtime, &suites)? {
        results[suite].cases.push(case);
    }
    Ok(Results::new(results, started.elapsed()))
}

impl Loader<'_> {
    /// The suite has no cases if something keeps them from running.
    fn load(&mut self, pairing: &Pairing) -> (Suite, SuiteResult) {
        let (mut catalog, files, settings_file) = self.sources(&pairing.guests);
        catalog.fill(files, self.runtime);
        let mut config = Config::read(settings_file.as_deref(), &catalog);
        let (mut guests, mut errors) = (Vec::new(), config.mistakes.split_off(0));
        for guest in catalog.slots.iter().map(|slot| &slot.first) {
            let file = guest.file.as_deref().map(|file| self.shown(file));
            match (self.runtime.warm(guest), file) {
                (Err(fault), file) => {
                    errors.push(format!(
                        "{} does not load: {fault}",
                        file.unwrap_or(guest.to_string())
                    ));
                }
                (Ok(()), Some(file)) => {
                    guests.push(LoadedGuest::new(guest, file, &config, self.environment))
                }
                (Ok(()), None) => {}
            }
        }
        let can_run = errors.is_empty();
        errors.append(&mut catalog.passed_over);
        if pairing.guests == Guests::OfProject
            && std::mem::replace(&mut self.has_loaded_project, true)
        {
            errors.clear();
        }
        let file = pairing.cases.as_deref().filter(|_| can_run);
        let stories = file.map(|file| self.read(file, &catalog, &mut errors)).unwrap_or_default();
        let source = settings_file.and_then(|file| parse::read_text(&file).ok());
        let settings = source.and_then(|source| settings::table(&source).ok()).unwrap_or_default();
        let file = pairing.cases.as_deref().map(|file| self.shown(file));
        let suite = Suite { rules: Rules { catalog, config }, settings, stories };
        (suite, SuiteResult { file, guests, errors, cases: Vec::new() })
    }

    /// An empty catalog, the files to fill it with, and `svs.toml`.
    fn sources(&self, guests: &Guests) -> (Catalog, Vec<PathBuf>, Option<PathBuf>) {
        if let Guests::Files(files) = guests {
            return (Catalog::default(), files.clone(), None);
        }
        // Filled a second time, since a bridge under test needs no trust.
        let folder = self.project.hooks_entry("policies");
        let mut catalog = Catalog::discover(folder, self.runtime, self.environment);
        let files = catalog.slots.drain(..).filter_map(|slot| slot.first.file).collect();
        (catalog, files, self.project.hooks_entry("svs.toml"))
    }

    fn read(&self, file: &Path, catalog: &Catalog, errors: &mut Vec<String>) -> Stories {
        let (parser, name) =
            (Parser { catalog, folder: file.parent().unwrap_or(file) }, self.shown(file));
        match parse::read_text(file).map(|source| parser.parse(&source)) {
            Ok(Ok(stories)) => return stories,
            Ok(Err(mistakes)) => {
                errors.extend(mistakes.iter().map(|mistake| format!("{name}:{mistake}")))
            }
            Err(error) => errors.push(format!("cannot read {name}: {error:#}")),
        }
        Stories::default()
    }

    fn shown(&self, file: &Path) -> String {
        paths::text(file.strip_prefix(&self.environment.cwd).unwrap_or(file))
    }
}

/// In memory where there is such a place, since most of a case's time goes into making files.
fn temporary_folder() -> io::Result<TempDir> {
    let in_memory = env::var_os("TMPDIR").is_none().then(|| tempfile::tempdir_in("/dev/shm"));
    in_memory.and_then(Result::ok).map_or_else(tempfile::tempdir, Ok)
}

/// On every core. The results are in order, each with the index of its suite.
fn play_all(runtime: &Runtime, suites: &[Suite]) -> Result<Vec<(usize, CaseResult)>> {
    let temporary = temporary_folder().context("cannot make a temporary folder")?;
    let folder = paths::real(&std::path::absolute(temporary.path())?);
    if let Some(repository) = Repository::containing(&folder) {
        let repository = repository.work_tree.display();
        bail!(
            "cases would count as part of the repository {repository}; set TMPDIR to a folder outside it"
        );
    }
    let numbered = suites.iter().enumerate();
    let jobs: Vec<_> = numbered
        .flat_map(|(index, suite)| suite.stories.cases.iter().map(move |case| (index, case)))
        .collect();
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<_>> {
        let mut done = Vec::new();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let Some(&(suite, case)) = jobs.get(number) else { return Ok(done) };
            let home = folder.join(number.to_string());
            done.push((suite, play::play(runtime, &suites[suite], case, home)?));
        }
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let shares = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores.min(jobs.len())).map(|_| scope.spawn(work)).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined
            .map(|share| share.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect::<Result<Vec<_>>>()
    })?;
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_key(|(suite, case)| (*suite, case.line));
    Ok(results)
}
