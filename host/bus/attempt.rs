//! What a shell call set out to ship, kept from its start until the result is known.

use super::{
    Occasion,
    github::{OtherUrls, Selector},
    reflog, status,
};
use crate::{
    clock::Time,
    files::paths,
    git::Repository,
    project::Project,
    runtime::wit::{
        events::ToolCall,
        shell::{self, Operation, OperationKind, Script},
    },
    text,
};
use serde::{Deserialize, Serialize};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

const MOST_STEPS: usize = 32;
const MOST_REFSPECS: usize = 32;
const LONGEST_WORD: usize = 200;
/// Where no event marked a call's start, it is taken to be this long before the start that the
/// client's duration gives, or this long ago if there is no duration.
const HOOK_DELAY: Duration = Duration::from_secs(5);
const UNTIMED_CALL: Duration = Duration::from_secs(120);
const LONGEST_CALL: Duration = Duration::from_secs(2 * 3600);
/// No event reports the end of a command that was started with `&`.
const LONGEST_DETACHED: Duration = Duration::from_secs(600);

#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub id: Option<String>,
    /// A fingerprint of the command line, since not every payload has an id.
    pub line: String,
    pub agent: Option<String>,
    pub started: Time,
    pub until: Time,
    /// Where the reflogs ended at the start. None if no event marked it.
    pub marks: Option<Vec<String>>,
    pub steps: Vec<Step>,
    /// The line also runs something that prints like a push, or like a commit that failed.
    pub rehearses_push: bool,
    pub shows_status: bool,
    pub other_urls: OtherUrls,
    /// Set once the call has returned with work still running.
    pub background: Option<Background>,
    /// The keys of the findings that are on the bus already.
    pub published: Vec<String>,
    /// How many more may come.
    pub outstanding: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Background {
    pub task: Option<String>,
    pub output_file: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub aim: Aim,
    pub directory: PathBuf,
    /// The line does not say where it runs, and `directory` is where the call starts.
    pub is_astray: bool,
    /// What it is filed under if there is no repository in `directory` afterwards.
    pub root: PathBuf,
    pub work_tree: Option<PathBuf>,
    /// The branch that it runs on, if known.
    pub branch: Option<String>,
    pub detached: bool,
    pub link: status::Link,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Aim {
    Commit {
        subject: Option<String>,
        amend: bool,
    },
    Push(PushAim),
    Create {
        draft: bool,
    },
    /// `gh pr merge` or `gh pr ready`. `state` is what success means, if it means anything.
    Change {
        merges: bool,
        state: Option<String>,
        selector: Selector,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PushAim {
    /// Empty for a URL, which may hold a password.
    pub remote: Option<String>,
    /// As the remote names them. None if the line leaves them to git, or to a variable.
    pub branches: Option<Vec<String>>,
    pub all_branches: bool,
}

/// A message's first line, as the reflog would hold it.
pub fn subject(message: &str) -> String {
    let first = message.trim_start().lines().next().unwrap_or_default();
    text::fitting(&text::one_line(first), LONGEST_WORD).to_owned()
}

impl Attempt {
    /// None if the line ships nothing.
    pub fn plan(occasion: &Occasion, call: &ToolCall, script: &Script) -> Option<Self> {
        let line = call.command.as_deref().unwrap_or_default();
        let steps = steps(occasion, call, script);
        if steps.is_empty() {
            return None;
        }
        let now = occasion.environment.now;
        let (started, marks) = match &call.ending {
            None => (now, Some(marks(&steps))),
            Some(ending) => {
                let timed = |millis| Duration::from_millis(millis).min(LONGEST_CALL) + HOOK_DELAY;
                let length = ending.duration_ms.map_or(UNTIMED_CALL, timed);
                (Time::from_millis(now.millis() - length.as_millis() as i64), None)
            }
        };
        let git_with = |subcommand, flags: &[&str]| {
            script.commands.iter().any(|command| {
                status::runs(command, "git", subcommand)
                    && (flags.is_empty()
                        || command.argv.iter().any(|word| flags.contains(&&**word)))
            })
        };
        Some(Self {
            id: call.id.as_deref().map(text::fingerprint),
            line: text::fingerprint(line),
            agent: occasion.event.subagent.as_deref().map(text::fingerprint),
            started,
            until: now + LONGEST_CALL,
            marks,
            outstanding: steps.len(),
            steps,
            rehearses_push: git_with("push", &["--dry-run", "-n"]),
            shows_status: git_with("status", &[])
                || git_with("commit", &["--dry-run"])
                || git_with("stash", &["pop", "apply"]),
            other_urls: OtherUrls::of(script),
            background: None,
            published: Vec::new(),
        })
    }

    pub fn is_of(&self, call: &ToolCall) -> bool {
        self.background.is_none()
            && match (&self.id, &call.id) {
                (Some(ours), Some(id)) => *ours == text::fingerprint(id.as_str()),
                _ => self.line == text::fingerprint(call.command.as_deref().unwrap_or_default()),
            }
    }

    /// The shell has exited. Whether a command that it started with `&` may still ship something.
    pub fn outlives_shell(&mut self, now: Time) -> bool {
        self.steps.retain(|step| step.detached);
        self.until = now + LONGEST_DETACHED;
        self.background.get_or_insert(Background { task: None, output_file: None }).task = None;
        self.outstanding = self.outstanding.min(self.steps.len());
        self.outstanding > 0
    }
}

impl Step {
    pub fn repository(&self) -> Option<Repository> {
        self.directory.is_dir().then(|| Repository::containing(&self.directory))?
    }

    /// The main checkout of the repository that it is filed under.
    pub fn filed_under(&self) -> PathBuf {
        self.repository().map_or_else(|| self.root.clone(), |git| git.main_checkout().to_owned())
    }
}

fn steps(occasion: &Occasion, call: &ToolCall, script: &Script) -> Vec<Step> {
    let mut steps = Vec::new();
    for (index, operation) in script.operations.iter().enumerate().rev() {
        if steps.len() == MOST_STEPS {
            break;
        }
        if matches!(operation.kind, OperationKind::Switch(_) | OperationKind::Other(_)) {
            continue;
        }
        let directory = directory(occasion, call, script, operation);
        let repository = Repository::containing(&directory);
        let root = match &repository {
            Some(repository) => repository.main_checkout().to_owned(),
            None => root_without_git(occasion, &directory),
        };
        let switch =
            script.operations[..index].iter().rev().find_map(|earlier| match &earlier.kind {
                OperationKind::Switch(switch) if earlier.directory == operation.directory => {
                    Some(switch.to.clone())
                }
                _ => None,
            });
        let branch = switch.unwrap_or_else(|| {
            // A worktree that the line itself adds is not on the branch of the checkout around it.
            repository.as_ref().filter(|_| directory.is_dir())?.branch()
        });
        let Some(aim) = aim(&operation.kind, branch.as_deref(), script) else { continue };
        steps.push(Step {
            branch: branch.filter(|_| !matches!(aim, Aim::Create { .. }) || !names_head(script)),
            aim,
            directory,
            is_astray: operation.directory.is_none(),
            root,
            work_tree: repository.map(|repository| repository.work_tree),
            detached: operation.detached,
            link: status::Link::of(operation),
        });
    }
    steps.reverse();
    steps
}

/// What work in a directory outside git is filed under.
fn root_without_git(occasion: &Occasion, directory: &Path) -> PathBuf {
    let Occasion { environment, state, event, .. } = occasion;
    if directory.starts_with(&state.project.root) {
        return state.project.root.clone();
    }
    let named = environment.variable("CLAUDE_PROJECT_DIR").or_else(|| event.cwd.clone());
    let named = named.filter(|_| directory.starts_with(paths::real(occasion.directory)));
    named.map_or_else(
        || directory.to_owned(),
        |name| Project::containing(&environment.cwd.join(name)).root,
    )
}

/// `gh pr create --head` opens a pull request for another branch than the current one.
fn names_head(script: &Script) -> bool {
    let mut words =
        script.commands.iter().filter(|gh| status::runs(gh, "gh", "pr")).flat_map(|gh| &gh.argv);
    words.any(|word| word.starts_with("--head") || word.starts_with("-H"))
}

fn directory(
    occasion: &Occasion,
    call: &ToolCall,
    script: &Script,
    operation: &Operation,
) -> PathBuf {
    let ends_there = call.ending.as_ref().is_some_and(|ending| ending.cwd_is_final)
        && operation.directory == script.final_directory;
    let last_name = operation.directory.as_deref().map(Path::new).and_then(Path::file_name);
    // After `cd ../other` the start is lost, but the client says where the shell ended up.
    let named = match &occasion.event.cwd {
        Some(cwd) if ends_there && last_name.is_none_or(|name| Path::new(cwd).ends_with(name)) => {
            cwd
        }
        _ => operation.directory.as_deref().unwrap_or("."),
    };
    paths::real(&paths::absolute(named, occasion.directory, &occasion.environment.home))
}

fn aim(kind: &OperationKind, branch: Option<&str>, script: &Script) -> Option<Aim> {
    let change = |merges, state: &str, request: &shell::PullRequest| Aim::Change {
        merges,
        state: (!request.deferred).then(|| state.to_owned()),
        selector: Selector::of(request, script),
    };
    Some(match kind {
        OperationKind::Commit(commit) => {
            Aim::Commit { subject: commit.message.as_deref().map(subject), amend: commit.amend }
        }
        OperationKind::Push(push) => Aim::Push(push_aim(push, branch)),
        OperationKind::PrCreate(request) => Aim::Create { draft: request.draft },
        OperationKind::PrMerge(request) => change(true, "merged", request),
        OperationKind::PrReady(request) if request.draft => change(false, "draft", request),
        OperationKind::PrReady(request) => change(false, "open", request),
        OperationKind::Switch(_) | OperationKind::Other(_) => return None,
    })
}

fn push_aim(push: &shell::Push, current: Option<&str>) -> PushAim {
    let destination = |refspec: &String| {
        let refspec = refspec.trim_start_matches('+');
        let name = match refspec.rsplit_once(':').map_or(refspec, |(_, name)| name) {
            "HEAD" | "@" => current?,
            name => name.strip_prefix("refs/heads/").unwrap_or(name),
        };
        (!name.is_empty() && !name.contains('*')).then(|| text::fitting(name, LONGEST_WORD).into())
    };
    let branches = if push.delete || push.tags && push.refspecs.is_empty() {
        Some(Vec::new())
    } else if push.literal && (1..=MOST_REFSPECS).contains(&push.refspecs.len()) {
        push.refspecs.iter().map(destination).collect()
    } else {
        None
    };
    let name = |remote: &String| {
        let is_url = remote.contains(':') || remote.starts_with(['.', '/', '~']);
        if is_url { String::new() } else { text::fitting(remote, LONGEST_WORD).to_owned() }
    };
    let remote = push.remote.as_ref().filter(|remote| push.literal || !remote.contains(['$', '`']));
    PushAim { remote: remote.map(name), branches, all_branches: push.all_branches }
}

fn marks(steps: &[Step]) -> Vec<String> {
    let (mut marks, mut seen) = (Vec::new(), Vec::new());
    for step in steps {
        let logs = match step.aim {
            Aim::Commit { .. } => reflog::Logs::Head,
            Aim::Push(_) => reflog::Logs::Tracking,
            _ => continue,
        };
        if !seen.contains(&(logs, &step.work_tree)) {
            seen.push((logs, &step.work_tree));
            marks.extend(step.repository().iter().flat_map(|git| logs.marks(git)));
        }
    }
    marks
}
