//! `svs-host peers release`

use super::{Context, list::shown_from, output};
use crate::{
    files::paths,
    impact::Witness,
    project::{Place, Project},
    state::{Holding, State},
    text,
};
use anyhow::{Context as _, Result, bail, ensure};
use serde::Serialize;
use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, IsTerminal},
    path::Path,
};

const MOST_FILES_NAMED: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories [default: all that the calling session holds]
    #[arg(value_name = "FILE")]
    files: Vec<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    file: String,
    session_id: &'a str,
    #[serde(skip)]
    holder: String,
}

/// The files that are being freed, by session.
type Freed<'a> = BTreeMap<&'a str, BTreeSet<&'a Place>>;

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (state, caller) = (&context.state, context.caller()?);
    check_standing(caller.as_deref(), arguments, state)?;
    let holdings = choose(&arguments.files, caller.as_deref(), context)?;
    let mut freed = Freed::new();
    for held in &holdings {
        freed.entry(held.session_id()).or_default().insert(&held.place);
    }
    if !holdings.is_empty() {
        let named = context.sessions_in_environment();
        let _lock = state.lock()?;
        state.release(&holdings)?;
        for (id, places) in &freed {
            drop_claims(state, id, places)?;
            if let Some(releaser) = other_releaser(id, &named) {
                state.tell(id, notice(&releaser, places))?;
            }
        }
    }
    let rows = freed.iter().flat_map(|(id, places)| {
        places.iter().map(|place| Row {
            file: shown_from(&state.project.checkout, place),
            session_id: id,
            holder: text::short_id(id),
        })
    });
    output::report(&rows.collect::<Vec<_>>(), context.options.json, |rows| {
        let line = |row: &Row| match caller {
            Some(_) => format!("Released {}.\n", text::quoted(&row.file)),
            None => format!("Released {} from {}.\n", text::quoted(&row.file), row.holder),
        };
        if rows.is_empty() { "Nothing to release.".into() } else { rows.iter().map(line).collect() }
    })
}

fn check_standing(caller: Option<&str>, arguments: &Arguments, state: &State) -> Result<()> {
    if let Some(id) = caller {
        ensure!(
            state.record(id).is_some(),
            "the calling session {} is not known in this project; `svs-host peers list` shows those that are",
            text::quoted(id)
        );
        return Ok(());
    }
    ensure!(
        io::stdin().is_terminal(),
        "cannot tell which session is calling: no session variable is set, and stdin is not a terminal. \
         A session frees its own files with --session ID; only a person at a terminal can free another's"
    );
    ensure!(
        !arguments.files.is_empty(),
        "name the files to free (a directory frees all below it), or their holder with --session ID"
    );
    Ok(())
}

/// Holdings and claims that still stand. A name that only others hold is an error.
fn choose(names: &[String], caller: Option<&str>, context: &Context) -> Result<Vec<Holding>> {
    let (state, project) = (&context.state, &context.state.project);
    let named = names.iter().map(|name| locate(name, context)).collect::<Result<Vec<_>>>()?;
    let may_free = |held: &Holding| caller.is_none_or(|id| id == held.session_id());
    let mut holdings = state.holdings(&[""]);
    holdings.retain(|held| match named.is_empty() {
        true => may_free(held),
        false => named.iter().any(|place| covers(project, place, held)),
    });
    let files = Witness::default().confirm(state, holdings);
    let (ours, theirs): (Vec<_>, Vec<_>) =
        files.into_iter().flat_map(|file| file.holdings).partition(may_free);
    for place in &named {
        if !ours.iter().any(|held| covers(project, place, held))
            && let Some(held) = theirs.iter().find(|held| covers(project, place, held))
        {
            let holder = &held.holder.record;
            bail!(
                "{} is held by {}, not by you, so nothing was released; ask for it with `svs-host peers notify {} TEXT`",
                text::quoted(&held.place.path),
                holder.label(),
                text::shell_word(&holder.short_id())
            );
        }
    }
    Ok(ours)
}

fn locate(name: &str, context: &Context) -> Result<Place> {
    let (project, environment) = (&context.state.project, context.environment);
    // An unset shell variable must not stand for the whole directory.
    ensure!(!name.is_empty(), "a file name is empty");
    let real = project.real(&paths::absolute(name, &environment.cwd, &environment.home));
    project.locate(&real).with_context(|| format!("{} is outside the project", text::quoted(name)))
}

fn covers(project: &Project, named: &Place, held: &Holding) -> bool {
    named.checkout == held.place.checkout
        && project.below(Path::new(&held.place.path), Path::new(&named.path)).is_some()
}

/// Needs the lock.
fn drop_claims(state: &State, id: &str, places: &BTreeSet<&Place>) -> Result<()> {
    let Some((mut record, is_archived)) = state.record(id) else { return Ok(()) };
    let before = record.svs.calls.clone();
    for call in &mut record.svs.calls {
        call.claims.retain(|claim| !places.contains(&claim.place));
    }
    match (record.svs.calls == before, is_archived) {
        (true, _) => Ok(()),
        (false, true) => state.archive(&record),
        (false, false) => state.save(&record),
    }
}

/// Who is freeing the files, if it is evidently not their holder: `--session` can name anyone.
fn other_releaser(holder: &str, in_environment: &[String]) -> Option<String> {
    match in_environment {
        [] => io::stdin().is_terminal().then(|| "a person".to_owned()),
        ids if ids.iter().any(|id| id == holder) => None,
        [only] => Some(format!("session {}", text::short_id(only))),
        _ => Some("another session".to_owned()),
    }
}

fn notice(releaser: &str, places: &BTreeSet<&Place>) -> String {
    let mut files: Vec<_> =
        places.iter().take(MOST_FILES_NAMED).map(|place| text::quoted(&place.path)).collect();
    if places.len() > files.len() {
        files.push(format!("{} more", places.len() - files.len()));
    }
    format!(
        "svs-host: {releaser} has released your hold on {}. Other sessions may now change or commit that work.",
        files.join(", ")
    )
}
