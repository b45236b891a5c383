//! `svs-host peers locks`

use super::{Context, blocking, list::shown_from, output};
use crate::{
    clock::Time,
    impact::Witness,
    project::Place,
    runtime::wit::Action,
    state::{Holding, Presence, State},
    text,
};
use anyhow::Result;
use serde::Serialize;
use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// How far to look back; fractions are allowed
    #[arg(long, value_name = "N", default_value = "10", allow_negative_numbers = true, value_parser = positive)]
    minutes: f64,
}

fn positive(word: &str) -> Result<f64, &'static str> {
    let number = word.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("expected a positive number")
}

struct Write {
    place: Place,
    session: String,
    tool: String,
    at: Time,
}

#[derive(Serialize)]
struct Row {
    file: String,
    session_id: String,
    /// None if the session has no record.
    title: Option<String>,
    state: &'static str,
    tool: String,
    ts: Time,
    held_by: Vec<String>,
    /// The mildest write that another session would be refused now.
    blocks: Option<&'static str>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (state, minutes) = (&context.state, arguments.minutes);
    let key = |place: &Place| state.project.key(place.clone());
    let mut holdings = state.holdings(&[""]);
    let mut writes = newest_writes(state, &holdings);
    writes.retain(|_, write| state.now.since(write.at).as_secs_f64() <= minutes * 60.0);
    holdings.retain(|held| writes.contains_key(&key(&held.place)));

    let mut witness = Witness::default();
    let mut held = HashMap::new();
    for file in witness.confirm(state, holdings).into_iter().map(Arc::new) {
        let refused = blocking::mildest_refused(&file, &mut witness, context)?;
        held.insert(key(&file.place), (file, refused));
    }

    let mut sessions = HashMap::new();
    let row = |(place, write): (Place, Write)| {
        let session =
            sessions.entry(write.session.clone()).or_insert_with_key(|id| state.session(id));
        let holdings = held.get(&place).into_iter().flat_map(|(file, _)| &file.holdings);
        let mut held_by: Vec<_> = holdings.map(|held| held.session_id().to_owned()).collect();
        held_by.dedup();
        Row {
            file: shown_from(&state.project.checkout, &write.place),
            session_id: write.session,
            title: session.as_ref().map(|session| session.record.title.clone()),
            state: session.as_ref().map_or(Presence::Gone, |session| session.presence).name(),
            tool: write.tool,
            ts: write.at,
            held_by,
            blocks: held.get(&place).and_then(|(_, refused)| refused.map(Action::name)),
        }
    };
    let mut rows: Vec<_> = writes.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse(row.ts));
    output::report(&rows, context.options.json, |rows| {
        if rows.is_empty() {
            return format!("No file touches in the last {minutes}min.");
        }
        let rows: String = rows.iter().map(|row| describe(row, state.now)).collect();
        format!("File touches in the last {minutes}min (most-recent first):\n{rows}")
    })
}

/// The holdings add writes in flight, and those that rotation has moved out of the log.
fn newest_writes(state: &State, holdings: &[Holding]) -> BTreeMap<Place, Write> {
    let logged = state.touches().into_iter().filter_map(|touch| {
        let place = touch.place(&state.project)?;
        Some(Write { place, session: touch.session_id, tool: touch.tool, at: touch.ts })
    });
    let held = holdings.iter().map(|held| Write {
        place: held.place.clone(),
        session: held.session_id().to_owned(),
        tool: held.tool.clone(),
        at: held.at,
    });
    let mut writes: Vec<_> = logged.chain(held).collect();
    writes.sort_by_key(|write| write.at);
    let mut newest = BTreeMap::new();
    newest.extend(writes.into_iter().map(|write| (state.project.key(write.place.clone()), write)));
    newest
}

fn describe(row: &Row, now: Time) -> String {
    let title = match &row.title {
        Some(title) => format!(" {}", text::quoted(&text::clipped(title, 80))),
        None => "(gone)".to_owned(),
    };
    let others = row.held_by.iter().filter(|id| **id != row.session_id);
    let others: String = others.map(|id| format!(", held by {}", text::short_id(id))).collect();
    let mark = row.blocks.map(|action| {
        let what = if action == Action::Edit.name() { "edits" } else { "overwrites" };
        format!("  {0}(blocks {what}{others}){0:#}", output::BAD)
    });
    format!(
        "  {}  <-  {}{title} [{}] via {}, {:.0}s ago{}\n",
        text::one_line(&row.file),
        text::short_id(&row.session_id),
        row.state,
        text::one_line(&row.tool),
        now.since(row.ts).as_secs_f64(),
        mark.unwrap_or_default()
    )
}
