//! Reads a case file, and names each mistake in it with its line.

use super::{
    settings, stage,
    story::{Actor, Case, Channel, Check, Deed, Dialect, Kind, Setup, Step, Stories, Tool},
    words::{self, Line, Words},
};
use crate::{
    files,
    runtime::{Catalog, World, has_extension, wit::Action},
    text,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::{fmt, path::Path, time::Duration};

pub const LARGEST_FILE: u64 = 16 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(3650 * 24 * 3600);
const OPERATIONS: [&str; 7] =
    ["commit", "push", "pr-create", "pr-merge", "pr-ready", "switch", "other"];

#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.line, text::clipped(&self.message, 400))
    }
}

impl std::error::Error for Mistake {}

pub struct Parser<'a> {
    /// Tells which clients and policies there are.
    pub catalog: &'a Catalog,
    /// Payload files are relative to this.
    pub folder: &'a Path,
}

pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(files::read_bounded(path, LARGEST_FILE)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + memchr::memchr_iter(b'\n', valid).count();
        anyhow!("line {line} is not UTF-8; save the file as UTF-8")
    })
}

impl Parser<'_> {
    pub fn parse(&self, source: &str) -> Result<Stories, Vec<Mistake>> {
        let (mut stories, mut mistakes) = (Stories::default(), Vec::new());
        for line in words::lines(source) {
            if let Err(error) = self.add(&line, &mut stories) {
                let here = |error| Mistake { line: line.number, message: format!("{error:#}") };
                mistakes.push(error.downcast().unwrap_or_else(here));
            }
        }
        // A line that was not understood would make its case look incomplete too.
        if mistakes.is_empty() {
            mistakes.extend(stories.cases.iter().filter_map(|case| gap(&stories.opening, case)));
        }
        if mistakes.is_empty() && stories.cases.is_empty() {
            let message = "there is no case; start one with `case: NAME`".to_owned();
            mistakes
                .extend(stories.opening.first().map(|step| Mistake { line: step.line, message }));
        }
        if mistakes.is_empty() { Ok(stories) } else { Err(mistakes) }
    }

    fn add(&self, line: &Line, stories: &mut Stories) -> Result<()> {
        let heading = line.text.split_once(':');
        if let Some((_, name)) =
            heading.filter(|(word, _)| word.trim().eq_ignore_ascii_case("case"))
        {
            let name = text::one_line(name);
            ensure!(!name.is_empty(), "the case needs a name");
            ensure!(line.continued.is_empty(), "a case's name cannot be continued with `|`");
            stories.cases.push(Case { name, line: line.number, steps: Vec::new() });
            return Ok(());
        }
        let mut words = Words::of(line);
        let kind = self.step(line, &mut words)?;
        words.finish()?;
        let steps = stories.cases.last_mut().map_or(&mut stories.opening, |case| &mut case.steps);
        steps.push(Step { line: line.number, text: text::clipped(line.text, 200), kind });
        Ok(())
    }

    fn step(&self, line: &Line, words: &mut Words) -> Result<Kind> {
        let first = words.keyword();
        Ok(Kind::Setup(match first.as_str() {
            "case" => bail!("a case starts with `case: NAME`, with the colon"),
            "expect" => {
                return Ok(Kind::Expect { negated: words.takes("not"), check: check(words)? });
            }
            "settings" => {
                Setup::Settings(settings::parse(&words.block("the TOML")?, line, self.catalog)?)
            }
            "file" => Setup::File {
                path: own_file(words.word("the path")?)?,
                text: words.text_after_with()?,
            },
            "branch" => Setup::Branch(git_name(words)?),
            "staged" => Setup::Staged(own_files(words)?),
            "committed" => {
                Setup::Committed { paths: own_files(words)?, message: words.text_after_with()? }
            }
            "project" => {
                words.needs("was")?;
                let folder = words.word("the folder")?.trim_end_matches('/').to_owned();
                ensure!(folder.starts_with('/'), "the folder must be an absolute path below /");
                Setup::ProjectWas(folder)
            }
            "time" => {
                words.needs("is")?;
                let time = words.word("the time")?.parse::<jiff::Timestamp>().ok();
                let time = time.filter(|time| time.as_second() >= 0);
                Setup::TimeIs(time.context("write the time as 2026-01-09T17:30:00Z")?.into())
            }
            number if number.starts_with(|c: char| c.is_ascii_digit()) => wait(number, words)?,
            name => return self.sentence(name, words),
        }))
    }

    fn sentence(&self, name: &str, words: &mut Words) -> Result<Kind> {
        let actor = actor(name)?;
        let session = || {
            ensure!(actor.subagent.is_none(), "say this of the session, not of its subagent");
            Ok(actor.session.clone())
        };
        let deed = match words.keyword().as_str() {
            "sends" => return self.payload(name, words),
            "uses" => {
                let client = words.keyword();
                let dialect = Dialect::ALL.into_iter().find(|dialect| dialect.name() == client);
                let dialect = dialect.context(
                    "a session uses claude, kimi or grok; another client's payloads go in `CLIENT sends`",
                )?;
                return Ok(Kind::Setup(Setup::Uses { session: session()?, dialect }));
            }
            "works" => {
                words.needs("in")?;
                words.needs("worktree")?;
                let worktree = Setup::Worktree { session: session()?, name: git_name(words)? };
                return Ok(Kind::Setup(worktree));
            }
            verb @ ("edits" | "writes" | "reads" | "runs") => {
                Deed::Call { tool: tool(verb, name, words)?, stays_in_flight: false }
            }
            "starts" if words.is_at_end() => Deed::Start,
            "starts" => {
                Deed::Call { tool: tool(&words.keyword(), name, words)?, stays_in_flight: true }
            }
            "finishes" => Deed::Finish { succeeds: true },
            "fails" => Deed::Finish { succeeds: false },
            "prompts" => Deed::Prompt(words.text()?),
            "stops" => Deed::Stop,
            "ends" => Deed::End,
            verb => bail!(
                "`{name} {verb}` is unknown; a line starts with case:, expect, settings, file, branch, staged, \
                 committed, or a session that edits, writes, reads, runs, prompts, starts, finishes, fails, \
                 stops, ends, uses or works"
            ),
        };
        Ok(Kind::Deed(actor, deed))
    }

    fn payload(&self, sender: &str, words: &mut Words) -> Result<Kind> {
        let bridges = self.catalog.of_world(World::Bridge);
        let clients: Vec<_> =
            bridges.filter_map(|slot| slot.first.name.strip_prefix("bridge-")).collect();
        ensure!(
            sender == "someone" || clients.contains(&sender),
            "`{sender}` is no client; a payload is sent by someone, {}",
            clients.join(", ")
        );
        let text = if words.starts_a_block() {
            words.block("the payload")?.trim_start().to_owned()
        } else {
            let name = words.word("the payload")?;
            let file = self.folder.join(&name);
            ensure!(has_extension(&file, "json"), "a payload starts with `{{`, or is a .json file");
            read_text(&file).with_context(|| format!("cannot read {name}"))?
        };
        Ok(Kind::Payload { client: (sender != "someone").then(|| sender.to_owned()), text })
    }
}

/// What keeps a case from testing anything.
fn gap(opening: &[Step], case: &Case) -> Option<Mistake> {
    let mut early = opening.iter().chain(&case.steps).take_while(|step| !step.reaches_the_hook());
    let (line, message) = match early.find(|step| step.is_expectation()) {
        Some(step) => (step.line, "no session has done anything yet"),
        None if case.steps.iter().any(Step::is_expectation) => return None,
        None => (case.line, "this case expects nothing; add a line such as `expect pass`"),
    };
    Some(Mistake { line, message: message.to_owned() })
}

fn actor(name: &str) -> Result<Actor> {
    let (session, subagent) = name.split_once('/').map_or((name, None), |(a, b)| (a, Some(b)));
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    ensure!(
        is_name(session) && subagent.is_none_or(is_name),
        "`{name}` is neither a keyword nor a session's name, which has only a-z, 0-9, - and _"
    );
    Ok(Actor { session: session.to_owned(), subagent: subagent.map(str::to_owned) })
}

fn tool(verb: &str, author: &str, words: &mut Words) -> Result<Tool> {
    let mut file = || -> Result<_> {
        let path = words.word("the path")?;
        Ok((path, words.text_after_with()?.unwrap_or_else(|| format!("by {author}\n"))))
    };
    Ok(match verb {
        "edits" | "editing" => file().map(|(path, text)| Tool::Edit { path, text })?,
        "writes" | "writing" => file().map(|(path, text)| Tool::Write { path, text })?,
        "reads" | "reading" => Tool::Read { path: words.word("the path")? },
        "runs" | "running" => {
            Tool::Shell { command: words.block("the command")?.trim_start().to_owned() }
        }
        _ => bail!("a session starts editing, writing, reading or running, not `{verb}`"),
    })
}

fn own_file(path: String) -> Result<String> {
    ensure!(
        stage::may_write(&path),
        "`{path}` is outside the project, or is one of git's own files"
    );
    Ok(path)
}

fn own_files(words: &mut Words) -> Result<Vec<String>> {
    words.words("a path")?.into_iter().map(own_file).collect()
}

/// The name of a branch or a worktree, which becomes part of a path.
fn git_name(words: &mut Words) -> Result<String> {
    let name = words.word("the name")?;
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
    };
    ensure!(name.split('/').all(is_plain), "`{name}` is no name for a branch");
    Ok(name)
}

fn wait(number: &str, words: &mut Words) -> Result<Setup> {
    const FORM: &str = "write time as `4 minutes pass`, in seconds, minutes, hours or days";
    let seconds = match words.keyword().trim_end_matches('s') {
        "second" => 1.0,
        "minute" => 60.0,
        "hour" => 3600.0,
        "day" => 86_400.0,
        _ => bail!(FORM),
    };
    let number: f64 = number.parse().ok().context(FORM)?;
    ensure!(words.takes("pass") || words.takes("passes"), FORM);
    let wait = Duration::try_from_secs_f64(number * seconds).ok();
    Ok(Setup::Wait(wait.filter(|wait| *wait <= LONGEST_WAIT).context("at most ten years pass")?))
}

fn check(words: &mut Words) -> Result<Check> {
    let says = |channel, words: &mut Words| {
        Ok::<_, anyhow::Error>(Check::Says(channel, words.all_quoted()?))
    };
    let field = |words: &mut Words| -> Result<_> {
        let name = words.word("the field")?;
        words.needs("=")?;
        Ok((name, words.json()?))
    };
    let list = |words: &mut Words| match words.takes("nothing") {
        true => Ok(Vec::new()),
        false => words.words("a list, or `nothing`,"),
    };
    Ok(match words.keyword().as_str() {
        "pass" => Check::Verdict("pass", Vec::new()),
        "note" => Check::Verdict("note", words.all_quoted()?),
        "ask" => Check::Verdict("ask", words.all_quoted()?),
        "deny" => Check::Verdict("deny", words.all_quoted()?),
        "model" => words.needs("told").and_then(|()| says(Channel::Model, words))?,
        "user" => words.needs("told").and_then(|()| says(Channel::User, words))?,
        "log" => says(Channel::Log, words)?,
        "fault" => says(Channel::Fault, words)?,
        "stdout" => says(Channel::Stdout, words)?,
        "stderr" => says(Channel::Stderr, words)?,
        "event" => field(words).map(|(name, value)| Check::Event(name.to_lowercase(), value))?,
        "reply" => field(words).map(|(name, value)| Check::Reply(name, value))?,
        "status" => Check::Status(words.keyword().parse().ok().context("a status is 0 to 255")?),
        "ignored" => Check::Ignored,
        "silence" => Check::Silence,
        "opaque" => Check::Opaque,
        "command" => Check::Command(words.words("the command")?),
        "operations" => {
            let kinds: Vec<_> = list(words)?.iter().map(|kind| kind.to_lowercase()).collect();
            if let Some(kind) = kinds.iter().find(|kind| !OPERATIONS.contains(&kind.as_str())) {
                bail!("`{kind}` is no operation; there are: {}", OPERATIONS.join(", "));
            }
            Check::Operations(kinds)
        }
        "writes" => Check::Files(&[Action::Edit, Action::Replace], list(words)?),
        "edits" => Check::Files(&[Action::Edit], list(words)?),
        "replaces" => Check::Files(&[Action::Replace], list(words)?),
        "discards" => Check::Files(&[Action::Discard], list(words)?),
        "absorbs" => Check::Files(&[Action::Absorb], list(words)?),
        word => bail!(
            "`expect {word}` is unknown; expect pass, note, ask, deny, model told, user told, log, fault, \
             event, ignored, reply, stdout, stderr, status, silence, command, operations, writes, edits, \
             replaces, discards, absorbs or opaque"
        ),
    })
}
