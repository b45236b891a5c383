//! What `peers list` shows of the state bus.

use super::Context;
use crate::{
    bus::{Bus, Commit, PullRequest, Push, Record},
    clock::{self, Time},
    files::paths,
    project::Project,
    state::{Presence, State},
    text,
};
use serde::Serialize;
use std::{collections::HashMap, path::PathBuf};

const STOPPED: &str = "stopped";
const LONGEST_DETAIL: usize = 200;

#[derive(Default, Serialize)]
pub struct Shipped {
    last_commit: Option<Commit>,
    last_push: Option<Push>,
    last_pr: Option<PullRequest>,
}

impl From<Record> for Shipped {
    fn from(Record { last_commit, last_push, last_pr, .. }: Record) -> Self {
        Self { last_commit, last_push, last_pr }
    }
}

impl Shipped {
    /// To go below a session's row.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let commit = |commit: &Commit| format!("{} {}", commit.sha, text::quoted(&commit.msg));
        let push = |push: &Push| match push.commit == push.branch {
            true => push.branch.clone(),
            false => format!("{} {}", push.branch, push.commit),
        };
        let pr = |pr: &PullRequest| {
            format!("#{} {} {}", pr.number, pr.state, pr.url.as_deref().unwrap_or_default())
        };
        let details = [
            ("commit", self.last_commit.as_ref().map(commit)),
            ("push", self.last_push.as_ref().map(push)),
            ("PR", self.last_pr.as_ref().map(pr)),
        ];
        details.into_iter().filter_map(|(label, detail)| {
            Some(format!(
                "    {label:8}{}",
                text::clipped(&text::one_line(&detail?), LONGEST_DETAIL)
            ))
        })
    }
}

#[derive(Serialize)]
pub struct Published {
    repo: String,
    repo_path: Option<String>,
    session_id: String,
    status: String,
    last_heartbeat: Time,
    #[serde(flatten)]
    shipped: Shipped,
}

pub fn whole_bus(context: &Context) -> Vec<Published> {
    let mut states: HashMap<PathBuf, State> = HashMap::new();
    let publish = |record: Record| {
        let there = record.project().map(|root| {
            &*states
                .entry(root.to_owned())
                .or_insert_with_key(|root| context.state_of(Project::containing(root)))
        });
        let is_stopped = record.is_running() && has_stopped(&record, there, &context.state);
        Published {
            repo: record.repo.clone(),
            repo_path: record.repo_path.as_deref().map(paths::text),
            session_id: record.session_id.clone(),
            status: if is_stopped { STOPPED.to_owned() } else { record.status.clone() },
            last_heartbeat: record.last_heartbeat,
            shipped: record.into(),
        }
    };
    Bus::of(context.environment).records().into_iter().map(publish).collect()
}

/// The session's own record knows of its process. Without one, the heartbeat decides.
fn has_stopped(record: &Record, there: Option<&State>, here: &State) -> bool {
    match there.into_iter().chain([here]).find_map(|state| state.session(&record.session_id)) {
        Some(session) => session.presence == Presence::Gone,
        None => here.now.since(record.last_heartbeat) > here.thresholds.archive,
    }
}

pub fn describe_bus(bus: &[Published], now: Time) -> Vec<String> {
    let heading = if bus.is_empty() { "Nothing on the state bus." } else { "On the state bus:" };
    let mut lines = vec![String::new(), heading.to_owned()];
    for row in bus {
        lines.push(format!(
            "  [{}] {} in {} idle={}",
            text::one_line(&row.status),
            text::short_id(&row.session_id),
            text::one_line(row.repo_path.as_ref().unwrap_or(&row.repo)),
            clock::rounded(now.since(row.last_heartbeat))
        ));
        lines.extend(row.shipped.lines());
    }
    lines
}
