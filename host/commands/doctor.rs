//! `svs-host doctor`

use super::output::{self, BAD, DOUBTFUL, GOOD, STRONG};
use crate::{
    clients::Client,
    clock,
    doctor::{self, Finding, Report, Status},
    environment::Environment,
    project::Project,
    state::log::{Entry, Kind},
    text,
};
use anstyle::Style;
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this client; may be repeated [default: those that are installed]
    #[arg(long = "client", value_name = "CLIENT", ignore_case = true, value_delimiter = ',')]
    clients: Vec<Client>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, environment: &Environment) -> Result<ExitCode> {
    let project = Project::containing(&environment.cwd);
    let report = doctor::examine(&arguments.clients, &project, environment)?;
    output::report(&report, arguments.json, |report| describe(report, environment))?;
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(report: &Report, environment: &Environment) -> String {
    let mut lines: Vec<_> = report.checks.iter().map(finding).collect();
    if !report.recent.is_empty() {
        lines.push(format!("\n{STRONG}Recent faults and refusals:{STRONG:#}"));
        lines.extend(report.recent.iter().map(|entry| logged(entry, environment)));
    }
    lines.join("\n")
}

fn finding(finding: &Finding) -> String {
    let (style, word) = match finding.status {
        Status::Ok => (GOOD, "ok"),
        Status::Skipped => (Style::new(), "skip"),
        Status::Warning => (DOUBTFUL, "warn"),
        Status::Failure => (BAD, "FAIL"),
    };
    let fix = finding.fix.iter().map(|fix| format!("\n{:14}fix: {}", "", text::one_line(fix)));
    let (text, fix) = (text::one_line(&finding.text), fix.collect::<String>());
    format!("{style}{word:<4}{style:#}  {:<8}{text}{fix}", finding.subject)
}

fn logged(entry: &Entry, environment: &Environment) -> String {
    let kind = if entry.kind == Kind::Fault { "fault" } else { "refusal" };
    let session = entry.session_id.as_deref().map(text::short_id).unwrap_or_default();
    let age = clock::rounded(environment.now.since(entry.ts));
    format!("{age:>7} ago  {kind:<7}  {session:<8}  {}", text::one_line(&entry.text))
}
