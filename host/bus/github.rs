//! What `gh` did to a pull request, from its command and its output. GitHub is never asked.

use super::{
    Bus,
    attempt::{Aim, Step},
    inquiry::{Finding, Inquiry, Shipped},
    ledger::{Ledger, Made},
    record::PullRequest,
    status,
};
use crate::{runtime::wit::shell, text};
use serde::{Deserialize, Serialize};

const GITHUB: &str = "github.com";
const LONGEST_NAME: usize = 200;
/// With any of these, `gh pr merge` exits with 0 and has merged nothing.
const NOT_MERGED_YET: [&str; 4] = [
    "will be automatically merged",
    "will be added to the merge queue",
    "is already queued to merge",
    "is set by the merge queue",
];

/// Claude reports `gh ... && grep ...` as a success even if it exits with 1.
const REFUSALS: [&str; 4] =
    ["is not mergeable", "is closed. Only", "no pull requests found", "GraphQL: "];

/// A repository on GitHub.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slug {
    host: Option<String>,
    /// `owner/name`.
    name: String,
}

impl Slug {
    /// `owner/name`, with or without a host, or any of git's forms of URL. Credentials are dropped.
    fn parse(address: &str) -> Option<Self> {
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let address = address.rsplit_once('@').map_or(address, |(_, rest)| rest);
        if address.starts_with(['/', '.', '~']) || address.len() > LONGEST_NAME {
            return None;
        }
        let path = address.trim_end_matches('/');
        let parts: Vec<_> = path.strip_suffix(".git").unwrap_or(path).split(['/', ':']).collect();
        let [host @ .., owner, name] = &parts[..] else { return None };
        // An alias from the ssh configuration, such as `github.com-work`, is no web address.
        let is_real = |host: &&&str| host.contains('.') && !host.contains(GITHUB);
        let host = host.first().filter(is_real).map(|host| (*host).to_owned());
        Some(Self { host, name: format!("{owner}/{name}") })
    }

    fn url(&self, number: u64) -> String {
        format!("https://{}/{}/pull/{number}", self.host.as_deref().unwrap_or(GITHUB), self.name)
    }

    fn is(&self, other: &Self) -> bool {
        self.name.eq_ignore_ascii_case(&other.name)
    }
}

/// How a command, or a line of output, names a pull request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selector {
    number: Option<u64>,
    branch: Option<String>,
    repository: Option<Slug>,
    /// The line may name it through a variable.
    is_doubtful: bool,
}

impl Selector {
    pub fn of(request: &shell::PullRequest, script: &shell::Script) -> Self {
        let word = request.selector.as_deref();
        let named = word.and_then(Self::from_url).unwrap_or_else(|| {
            let number = word.and_then(|word| word.trim_start_matches('#').parse().ok());
            let branch = word.filter(|_| number.is_none());
            Self {
                number,
                branch: branch.map(|name| text::fitting(name, LONGEST_NAME).to_owned()),
                repository: request.repository.as_deref().and_then(Slug::parse),
                is_doubtful: false,
            }
        });
        let has_unknown_word = |command: &shell::Command| {
            !command.literal
                && ["merge", "ready"].iter().any(|verb| status::runs(command, "gh", verb))
        };
        Self {
            is_doubtful: word.is_none() && script.commands.iter().any(has_unknown_word),
            ..named
        }
    }

    fn from_url(url: &str) -> Option<Self> {
        let (repository, rest) = url.rsplit_once("/pull/").filter(|_| url.starts_with("http"))?;
        let number = Some(rest.split(['/', '#', '?']).next()?.parse().ok()?);
        Some(Self { number, repository: Some(Slug::parse(repository)?), ..Self::default() })
    }
}

/// The line with which `merge` or `ready` reports a state. Older releases leave `owner/name` out.
fn announcement(line: &str, merges: bool) -> Option<(Selector, &'static str)> {
    let (before, rest) = line.split_once("ull request ")?;
    let (name, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let (repository, number) = name.split_once('#')?;
    let state = match after.trim_end() {
        _ if merges && (before.ends_with("Merged p") || before.ends_with("and merged p")) => {
            "merged"
        }
        "was already merged" if merges => "merged",
        "is marked as \"ready for review\"" | "is already \"ready for review\"" if !merges => {
            "open"
        }
        "is converted to \"draft\"" | "is already \"in draft\"" if !merges => "draft",
        _ => return None,
    };
    let (number, repository) = (Some(number.parse().ok()?), Slug::parse(repository));
    Some((Selector { number, repository, ..Selector::default() }, state))
}

/// Where the line has other commands that print a pull request's URL just as `create` does.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct OtherUrls {
    before: bool,
    after: bool,
}

impl OtherUrls {
    pub fn of(script: &shell::Script) -> Self {
        let runs_pr = |command: &shell::Command, verb| {
            status::runs(command, "gh", "pr") && status::runs(command, "gh", verb)
        };
        let creates =
            |command: &shell::Command| runs_pr(command, "create") || runs_pr(command, "new");
        let prints = |command: &shell::Command| {
            let selects_url = ["pr", "api"].iter().any(|group| status::runs(command, "gh", group))
                && command.argv.iter().any(|word| word.contains(".url"));
            !creates(command) && (runs_pr(command, "edit") || selects_url)
        };
        let commands = &script.commands;
        let (before, after) = commands.split_at(commands.iter().position(creates).unwrap_or(0));
        Self { before: before.iter().any(prints), after: after.iter().any(prints) }
    }
}

/// `create` prints the URL alone on a line. So does its refusal to open a second one.
fn created(output: &str) -> Vec<Option<(u64, &str)>> {
    let mut previous = "";
    let url = |line| {
        let is_refusal = std::mem::replace(&mut previous, line).ends_with("already exists:");
        let (_, number) = str::rsplit_once(line, "/pull/")?;
        Selector::from_url(line).filter(|_| !line.contains(char::is_whitespace))?;
        Some(Some((number.parse().ok()?, line)).filter(|_| !is_refusal))
    };
    output.lines().map(str::trim_end).filter_map(url).collect()
}

/// Those of the output's URLs that the line's `create` commands printed, in their order.
fn own_urls<'a>(inquiry: &Inquiry<'a>) -> Vec<Option<(u64, &'a str)>> {
    let (mut urls, others) = (created(inquiry.output), inquiry.attempt.other_urls);
    if others.before {
        // The last ones are theirs only if each of them printed one, and nothing later did.
        let creates = inquiry.steps(|aim| matches!(aim, Aim::Create { .. }));
        let is_sure =
            !others.after && creates.iter().all(|(_, step)| inquiry.succeeded(step) == Some(true));
        crate::state::keep_newest(&mut urls, if is_sure { creates.len() } else { 0 });
    }
    urls
}

pub fn find(inquiry: &Inquiry) -> Vec<Finding> {
    let steps = inquiry.steps(|aim| matches!(aim, Aim::Create { .. } | Aim::Change { .. }));
    if steps.is_empty() {
        return Vec::new();
    }
    let mut opened = Made::read(inquiry.occasion.state, inquiry.occasion.session).pull_requests;
    let mut urls = own_urls(inquiry).into_iter();
    let mut findings = Vec::new();
    for (index, step) in steps {
        let found = match &step.aim {
            Aim::Change { merges, state, selector } => {
                changed(inquiry, step, &opened, selector, *merges, state.as_deref())
            }
            aim => (urls.next().flatten().filter(|_| inquiry.succeeded(step) != Some(false)))
                .map(|(number, url)| {
                    let state =
                        if matches!(aim, Aim::Create { draft: true }) { "draft" } else { "open" };
                    opened.push(Opened::by(step, url));
                    PullRequest { number, url: Some(url.to_owned()), state: state.to_owned() }
                })
                .ok_or("gh printed no URL that is surely a new pull request's"),
        };
        match found {
            Ok(request) => findings.push(Finding {
                step: index,
                key: text::fingerprint(&request),
                root: step.filed_under(),
                shipped: Shipped::PullRequest(request),
            }),
            Err(why) => inquiry.pass_over("pull request", why),
        }
    }
    findings
}

/// A pull request that this session created, so that a later command can name it by its branch.
#[derive(Clone, Serialize, Deserialize)]
pub struct Opened {
    root: std::path::PathBuf,
    branch: Option<String>,
    url: String,
}

impl Opened {
    pub fn by(step: &Step, url: &str) -> Self {
        Self { root: step.filed_under(), branch: step.branch.clone(), url: url.to_owned() }
    }
}

fn changed(
    inquiry: &Inquiry,
    step: &Step,
    opened: &[Opened],
    selector: &Selector,
    merges: bool,
    state: Option<&str>,
) -> Result<PullRequest, &'static str> {
    let root = step.filed_under();
    let opened_here = || opened.iter().rev().filter(|opened| opened.root == root);
    let mut announced = inquiry.output.lines().filter_map(|line| announcement(line, merges));
    let announced =
        announced.rfind(|(named, _)| selector.number.is_none() || named.number == selector.number);
    let (named, state) = match (announced, state) {
        (Some(announced), _) => announced,
        (None, None) => return Err("with --auto or no strategy, only gh's word shows a merge"),
        _ if inquiry.succeeded(step) != Some(true) => {
            return Err(
                "gh reported no change, and the exit status does not show that it succeeded",
            );
        }
        _ if inquiry.lines_with(&REFUSALS) > 0 => return Err("gh reported an error"),
        _ if merges && inquiry.lines_with(&NOT_MERGED_YET) > 0 => return Err("it is only queued"),
        (None, Some(state)) if selector.number.is_some() => (selector.clone(), state),
        (None, Some(state)) => {
            let branch = selector.branch.as_ref().or(step.branch.as_ref());
            let is_knowable =
                !selector.is_doubtful && (branch.is_some() || step.work_tree.is_none());
            let known =
                opened_here().find(|opened| is_knowable && opened.branch.as_ref() == branch);
            let named = known.and_then(|opened| Selector::from_url(&opened.url));
            (
                named.ok_or("gh printed no number, and the session opened none on that branch")?,
                state,
            )
        }
    };
    let number = named.number.ok_or("its number is not known")?;
    let repository = selector.repository.as_ref().or(named.repository.as_ref());
    let recorded = Bus::of(inquiry.occasion.environment).record(&root, inquiry.occasion.session);
    let mut known_urls = (opened_here().map(|opened| opened.url.clone()))
        .chain(recorded.and_then(|record| record.last_pr?.url));
    let url = known_urls.find(|url| {
        Selector::from_url(url).is_some_and(|known| {
            known.number == Some(number)
                && repository.zip(known.repository).is_none_or(|(ours, known)| ours.is(&known))
        })
    });
    let url = url.or_else(|| Some(base_repository(step, repository)?.url(number)));
    Ok(PullRequest { number, url, state: state.to_owned() })
}

/// The remote that gh takes: the one set with `gh repo set-default`, else the first by its ranking.
fn base_repository(step: &Step, named: Option<&Slug>) -> Option<Slug> {
    if named.is_some_and(|slug| slug.host.is_some()) {
        return named.cloned();
    }
    let asked = ["config", "--get-regexp", r"^remote\..*\.(url|gh-resolved)$"];
    let config = step.repository().and_then(|git| git.ask(asked).ok()).unwrap_or_default();
    let mut remotes: Vec<_> = (config.lines())
        .filter_map(|line| {
            let (key, value) = line.strip_prefix("remote.")?.split_once(' ')?;
            let remote = key.strip_suffix(".url").filter(|_| value.contains(':'))?;
            let mut slug = Slug::parse(value)?;
            let prefix = format!("remote.{remote}.gh-resolved ");
            let resolved = config.lines().find_map(|line| line.strip_prefix(&prefix));
            if let Some(other) = resolved.and_then(Slug::parse) {
                slug.name = other.name;
            }
            let rank = ["origin", "github", "upstream"].iter().position(|name| *name == remote);
            Some(((resolved.is_some(), rank), slug))
        })
        .collect();
    remotes.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    let mut slugs = remotes.into_iter().map(|(_, slug)| slug);
    slugs.find(|slug| named.is_none_or(|named| named.is(slug))).or(named.cloned())
}
