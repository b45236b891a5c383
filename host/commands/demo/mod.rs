//! `svs-host demo`

mod stage;

use super::output;
use crate::text;
use anyhow::{Context, Result, ensure};
use stage::{Agent, Stage, Step};
use std::process::ExitCode;

const COLUMNS: usize = 100;
const MARGIN: usize = 10;
const HEADING: &str =
    "Two scripted agents share a temporary repository. The answers are the real hook's.";

const CLAUDE: Agent = Agent {
    client: "claude",
    id: "7d1e42aa-5b0c-4f6e-9a31-0c2f8e6b1d55",
    task: "Retry failed uploads",
    session_variable: "CLAUDE_CODE_SESSION_ID",
    edit_tool: "Edit",
    shell_tool: "Bash",
};

const GROK: Agent = Agent {
    client: "grok",
    id: "c90b77f3-2e14-4d08-8b6a-55aa01f2e9c4",
    task: "Update the docs",
    session_variable: "GROK_SESSION_ID",
    edit_tool: "search_replace",
    shell_tool: "run_terminal_command",
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut stage = Stage::new(&["api.py", "docs.md"])?;
    let ending = play(&mut stage);
    output::report(&stage.steps, arguments.json, |steps| {
        format!("{HEADING}\n\n{}", steps.iter().map(describe).collect::<String>())
    })?;
    ending.context("the demo did not go as it should")?;
    Ok(ExitCode::SUCCESS)
}

fn play(stage: &mut Stage) -> Result<()> {
    let holder = text::short_id(CLAUDE.id);
    stage.prompt(&CLAUDE)?;
    stage.edit(&CLAUDE, "api.py")?.passed()?;
    stage.prompt(&GROK)?;
    stage.edit(&GROK, "docs.md")?.passed()?.heard(&holder)?;
    stage.edit(&GROK, "api.py")?.refused()?;

    let message = "I need api.py next";
    stage.shell(&GROK, &format!("svs-host peers notify {holder} '{message}'"))?.passed()?;
    let work = stage.read("api.py")?;
    let offer = stage.shell(&GROK, "git reset --hard")?.offer()?;
    stage.shell(&GROK, &offer)?.passed()?;
    // The offer did what was asked to Grok's own file, and left Claude's as it was.
    let status = stage.sh(None, "git status --porcelain", "")?;
    ensure!(status == " M api.py" && stage.read("api.py")? == work, "`{offer}` left {status:?}");

    stage.edit(&CLAUDE, "api.py")?.passed()?.heard(message)?;
    stage.shell(&CLAUDE, &format!("git commit -qam '{}'", CLAUDE.task))?.passed()?;
    let commit = stage.sh(None, "git rev-parse --short HEAD", "")?;
    let look = r#"grep -E '"(sha|msg)"' ~/.claude/state/orchestkit/shop/*.json"#;
    let step = stage.shell(&GROK, look)?.passed()?.heard("is free now")?;
    ensure!(step.output.contains(&commit), "commit {commit} is not on the bus");
    stage.edit(&GROK, "api.py")?.passed().map(drop)
}

impl Step {
    fn passed(&self) -> Result<&Self> {
        ensure!(self.refusal.is_none(), "`{}` was refused", self.action);
        Ok(self)
    }

    fn refused(&self) -> Result<&str> {
        self.refusal.as_deref().with_context(|| format!("`{}` was let through", self.action))
    }

    /// The command that the refusal says to run instead.
    fn offer(&self) -> Result<String> {
        let quoted = self.refused()?.split_once("instead: `");
        let offer = quoted.and_then(|(_, rest)| Some(rest.split_once('`')?.0.to_owned()));
        offer.with_context(|| format!("nothing was offered in place of `{}`", self.action))
    }

    fn heard(&self, words: &str) -> Result<&Self> {
        ensure!(self.told.contains(words), "{} was not told {words:?}", self.client);
        Ok(self)
    }
}

fn describe(step: &Step) -> String {
    let mut lines = format!("{0}{1:MARGIN$}{2}{0:#}\n", output::STRONG, step.client, step.action);
    let parts = [
        (output::BAD, "  REFUSED", step.refusal.as_deref().unwrap_or_default()),
        (anstyle::Style::new(), "", &step.output),
        (output::DOUBTFUL, "  is told", &step.told),
    ];
    let wrapping = textwrap::Options::new(COLUMNS - MARGIN)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    for (style, mut label, text) in parts {
        for line in textwrap::wrap(text, &wrapping).iter().filter(|line| !line.is_empty()) {
            lines += &format!("{style}{:MARGIN$}{line}{style:#}\n", std::mem::take(&mut label));
        }
    }
    lines
}
