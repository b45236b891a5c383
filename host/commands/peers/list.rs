//! `svs-host peers list`

use super::{
    Context, output, present_sessions,
    shipped::{self, Published, Shipped},
};
use crate::{
    bus::Bus,
    clock::Time,
    impact::Witness,
    project::Place,
    state::{Session, State},
    text,
};
use anyhow::Result;
use serde::Serialize;
use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

const MOST_FILES_NAMED: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Add every session on the state bus, whatever its repository
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    project: String,
    sessions: Vec<Row<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bus: Option<Vec<Published>>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(skip)]
    session: &'a Session,
    session_id: &'a str,
    short_id: String,
    title: &'a str,
    state: &'static str,
    is_caller: bool,
    client: Option<&'a str>,
    branch: Option<&'a str>,
    checkout: String,
    last_seen_at: Time,
    holds: Vec<String>,
    #[serde(flatten)]
    shipped: Shipped,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (state, bus) = (&context.state, Bus::of(context.environment));
    let (root, sessions) = (&state.project.root, present_sessions(state));
    // The list is right without it, so an ambiguous caller is no error here.
    let caller = sessions.first().and_then(|_| context.caller().ok()?);
    let mut held = held_files(state, &sessions);
    let rows = sessions.iter().map(|session| {
        let (record, id) = (&session.record, &session.record.session_id);
        let checkout = record.checkout(root);
        let places = held.remove(id).unwrap_or_default();
        Row {
            session,
            session_id: id,
            short_id: record.short_id(),
            title: &record.title,
            state: session.presence.name(),
            is_caller: caller.as_ref() == Some(id),
            client: record.target.as_deref(),
            branch: record.git_branch.as_deref(),
            checkout: checkout.to_string_lossy().into_owned(),
            last_seen_at: record.last_seen_at,
            holds: places.iter().map(|place| shown_from(checkout, place)).collect(),
            shipped: bus.record(root, id).map(Shipped::from).unwrap_or_default(),
        }
    });
    let report = Report {
        project: root.to_string_lossy().into_owned(),
        sessions: rows.collect(),
        bus: arguments.all.then(|| shipped::whole_bus(context)),
    };
    output::report(&report, context.options.json, |report| describe(report, state))
}

/// By session. With no holdings to confirm, no git is started.
fn held_files(state: &State, sessions: &[Session]) -> HashMap<String, BTreeSet<Place>> {
    let by_id: HashMap<_, _> = sessions.iter().map(|it| (&*it.record.session_id, it)).collect();
    let holdings = state.survey(&[""]).holdings_of(state, |id| by_id.get(id).copied().cloned());
    let mut held: HashMap<_, BTreeSet<_>> = HashMap::new();
    for file in Witness::default().confirm(state, holdings) {
        for holding in file.holdings {
            held.entry(holding.session_id().to_owned()).or_default().insert(holding.place);
        }
    }
    held
}

/// Relative within `checkout`, absolute in any other.
pub fn shown_from(checkout: &Path, place: &Place) -> String {
    if place.checkout == checkout {
        return place.path.clone();
    }
    place.absolute().to_string_lossy().into_owned()
}

fn describe(report: &Report, state: &State) -> String {
    let mut lines = vec![match report.sessions.is_empty() {
        true => "No peer sessions in this project.".to_owned(),
        false => format!("Sessions registered for {}:", text::one_line(&report.project)),
    }];
    for row in &report.sessions {
        let you = if row.is_caller { " (you)" } else { "" };
        lines.push(format!("  {}{you}", state.describe(row.session)));
        if !row.holds.is_empty() {
            let named = &row.holds[..row.holds.len().min(MOST_FILES_NAMED)];
            let more = match row.holds.len() - named.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            lines.push(format!("    holds   {}{more}", text::one_line(&named.join(", "))));
        }
        lines.extend(row.shipped.lines());
    }
    lines.extend(report.bus.iter().flat_map(|bus| shipped::describe_bus(bus, state.now)));
    lines.join("\n")
}
