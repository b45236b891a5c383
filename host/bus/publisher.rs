//! Follows a session's events: notes attempts, publishes what came of them, and keeps the status true.

use super::{
    Bus, Occasion,
    attempt::{Aim, Attempt, Background},
    github::Opened,
    inquiry::{Finding, Inquiry, Shipped},
    ledger::{Ledger, Made, Open},
    record::{COMPLETED, Commit, RUNNING},
    tree::{self, Fields},
};
use crate::{
    debug::debug,
    files,
    runtime::wit::{
        EventKind, ToolKind,
        events::{Ending, Status, ToolCall},
    },
    text,
};
use anyhow::Result;
use serde_json::json;
use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
    time::Duration,
};

const HEARTBEAT: Duration = Duration::from_secs(30);
const OUTPUT_TAIL_BYTES: u64 = 256 << 10;

impl Occasion<'_> {
    /// With nothing pending, this tries to open two small files: the ledger and the record.
    pub fn observe(&self) -> Result<()> {
        let open = Open::read(self.state, self.session);
        let call = self.event.tool.as_ref().filter(|call| call.kind == ToolKind::Shell);
        let mut results = Vec::new();
        for attempt in open.attempts.iter().filter(|attempt| attempt.background.is_some()) {
            results.push(self.follow_up(attempt));
        }
        match (self.event.kind, call) {
            (EventKind::BeforeTool, Some(call)) => results.push(self.begin(call)),
            (EventKind::AfterTool, Some(call)) => results.push(self.close(call, &open)),
            _ => results.push(self.forget_unclosed(&open)),
        }
        results.push(self.keep_status(&open));
        results.into_iter().collect()
    }

    fn plan(&self, call: &ToolCall) -> Option<Attempt> {
        Attempt::plan(self, call, self.script?)
    }

    fn begin(&self, call: &ToolCall) -> Result<()> {
        let Some(attempt) = self.plan(call) else { return Ok(()) };
        Open::change(self.state, self.session, |open| {
            open.attempts.retain(|earlier| !earlier.is_of(call));
            open.attempts.push(attempt);
        })
    }

    fn close(&self, call: &ToolCall, open: &Open) -> Result<()> {
        let begun = open.attempts.iter().find(|attempt| attempt.is_of(call));
        let (Some(ending), Some(mut attempt)) =
            (&call.ending, begun.cloned().or_else(|| self.plan(call)))
        else {
            return Ok(());
        };
        let settled = self.create_records(&attempt, ending).and_then(|()| {
            let output_file = ending.output_file.as_ref().map(PathBuf::from);
            let output = whole_output(output_file.as_deref(), &ending.output);
            let settled = self.settle(&mut attempt, &output, ending.status);
            attempt.background = Some(Background { task: ending.task.clone(), output_file });
            settled
        });
        let goes_on = settled.is_ok()
            && attempt.outstanding > 0
            && (ending.status == Status::Backgrounded || attempt.outlives_shell(self.state.now));
        if begun.is_some() || goes_on {
            Open::change(self.state, self.session, |open| {
                open.attempts.retain(|known| !known.is_of(call));
                open.attempts.extend(goes_on.then_some(attempt));
            })?;
        }
        settled
    }

    /// A session appears on the bus with its first structural command, even one that shipped nothing.
    fn create_records(&self, attempt: &Attempt, ending: &Ending) -> Result<()> {
        let bus = Bus::of(self.environment);
        for step in attempt.steps.iter().filter(|step| !step.is_astray) {
            let root = step.filed_under();
            let is_real = root == self.state.project.root || step.repository().is_some();
            if ending.status != Status::Failed
                && is_real
                && bus.record_in(&tree::folder_name(&root), self.session).is_none()
            {
                self.publish(&root, Fields::new())?;
            }
        }
        Ok(())
    }

    /// Looks again at a command that was still running when its call returned.
    fn follow_up(&self, known: &Attempt) -> Result<()> {
        let Some(background) = &known.background else { return Ok(()) };
        let finished = self.event.finished_tasks.iter().find(|task| {
            background.task.as_ref() == Some(&task.id)
                || known.id == Some(text::fingerprint(task.id.as_str()))
        });
        let reported = finished.and_then(|task| task.output.as_deref()).unwrap_or_default();
        let output = whole_output(background.output_file.as_deref(), reported);
        let status = finished.map_or(Status::Backgrounded, |task| task.status);
        let mut attempt = known.clone();
        let settled = self.settle(&mut attempt, &output, status);
        let goes_on = settled.is_ok()
            && attempt.outstanding > 0
            && self.state.now <= attempt.until
            && self.event.kind != EventKind::SessionEnd
            && (finished.is_none() || attempt.outlives_shell(self.state.now));
        if !goes_on || finished.is_some() || attempt.published != known.published {
            Open::change(self.state, self.session, |open| {
                let is_it = |it: &Attempt| (it.started, &it.line) == (known.started, &known.line);
                if let Some(at) = open.attempts.iter().position(is_it) {
                    open.attempts.splice(at..=at, goes_on.then_some(attempt));
                }
            })?;
        }
        settled
    }

    /// A call that was refused or interrupted gets no closing event. The end of a turn proves
    /// nothing, since Kimi closes a background call after it.
    fn forget_unclosed(&self, open: &Open) -> Result<()> {
        let agent = self.event.subagent.as_deref().map(text::fingerprint);
        let is_over = |attempt: &Attempt| {
            attempt.background.is_none()
                && (attempt.until < self.state.now
                    || self.event.kind == EventKind::BatchEnd && attempt.agent == agent
                    || self.event.kind == EventKind::SessionEnd && self.has_ended)
        };
        if !open.attempts.iter().any(is_over) {
            return Ok(());
        }
        debug!("bus: a command is not recorded: the client never reported its end");
        Open::change(self.state, self.session, |open| open.attempts.retain(|it| !is_over(it)))
    }

    fn settle(&self, attempt: &mut Attempt, output: &str, status: Status) -> Result<()> {
        let inquiry = Inquiry { occasion: self, attempt, output, status, others: OnceCell::new() };
        let findings = inquiry.findings();
        if findings.is_empty() {
            return Ok(());
        }
        for batch in findings.chunk_by(|one, other| one.root == other.root) {
            let fields = batch.iter().map(|finding| match &finding.shipped {
                Shipped::Commit(Commit { sha, msg }) => {
                    // The file is read with `cat` and `jq -r`, so JSON's escapes are not enough.
                    (
                        "last_commit".into(),
                        json!(Commit { sha: sha.clone(), msg: text::plain(msg) }),
                    )
                }
                Shipped::Push(push) => ("last_push".into(), json!(push)),
                Shipped::PullRequest(request) => ("last_pr".into(), json!(request)),
            });
            self.publish(&batch[0].root, fields.collect())?;
        }
        attempt.outstanding = attempt.outstanding.saturating_sub(findings.len());
        attempt.published.extend(findings.iter().map(|finding| finding.key.clone()));
        Made::change(self.state, self.session, |made| {
            findings.into_iter().for_each(|finding| remember(made, attempt, finding));
        })
    }

    fn publish(&self, root: &Path, mut fields: Fields) -> Result<()> {
        let (folder, project) = (tree::folder_name(root), &self.state.project.root);
        if root != project {
            fields.insert("project_path".into(), json!(files::paths::text(project)));
        }
        for (field, value) in &fields {
            debug!("bus: {folder}: {field} = {value}");
        }
        Bus::of(self.environment).publish(root, self.session, fields)?;
        self.note_folder(folder)
    }

    fn note_folder(&self, folder: String) -> Result<()> {
        if folder == tree::folder_name(&self.state.project.root) {
            return Ok(());
        }
        Open::change(self.state, self.session, |open| {
            open.elsewhere.retain(|known| *known != folder);
            open.elsewhere.push(folder);
        })
    }

    fn keep_status(&self, open: &Open) -> Result<()> {
        let (bus, kind) = (Bus::of(self.environment), self.event.kind);
        let mut folders = vec![tree::folder_name(&self.state.project.root)];
        folders.extend(open.elsewhere.iter().cloned());
        // The state directory may have been deleted or swept, so these two look everywhere.
        if matches!(kind, EventKind::SessionStart | EventKind::SessionEnd) {
            folders = bus.folder_names();
        }
        for folder in folders {
            let Some(record) = bus.record_in(&folder, self.session) else { continue };
            let (now, beat) = (self.state.now, record.last_heartbeat);
            if self.has_ended {
                if kind == EventKind::SessionEnd {
                    bus.touch(&folder, self.session, Some(COMPLETED))?;
                }
            } else if !record.is_running() {
                bus.touch(&folder, self.session, Some(RUNNING))?;
            } else if now.since(beat) > HEARTBEAT || beat.is_future_dated(now) {
                bus.touch(&folder, self.session, None)?;
            }
            if kind == EventKind::SessionStart {
                self.note_folder(folder)?;
            }
        }
        if kind == EventKind::SessionStart {
            bus.sweep();
        }
        Ok(())
    }
}

/// Clients cut long output, and some keep all of it in a file.
fn whole_output(file: Option<&Path>, reported: &str) -> String {
    let kept = file.and_then(|file| files::last_lines(file, OUTPUT_TAIL_BYTES).ok());
    let output = kept.as_deref().filter(|kept| kept.len() > reported.len()).unwrap_or(reported);
    anstream::adapter::strip_str(output).to_string()
}

fn remember(made: &mut Made, attempt: &Attempt, finding: Finding) {
    let step = &attempt.steps[finding.step];
    match (finding.shipped, &step.aim) {
        (Shipped::Commit(_), _) => made.commits.push(finding.key),
        (Shipped::Push(_), _) => made.pushes.push(finding.key),
        (Shipped::PullRequest(request), Aim::Create { .. }) => {
            made.pull_requests.extend(request.url.map(|url| Opened::by(step, &url)));
        }
        (Shipped::PullRequest(_), _) => {}
    }
}
