//! Stages or commits all that the refused command would have, except the peers' files.

use super::pathspec::{self, Selection, below};
use super::{Git, MOST_WORDS};
use crate::{context::Context, table::Conflict};
use std::collections::BTreeSet;
use svs_sdk::policy::WorkTree;
use svs_sdk::policy::shell::{Commit, Effect, GitState, OperationKind, Script, Target, Tracked};

const LONGEST_MESSAGE: usize = 100;

pub fn offers(
    script: &Script,
    index: usize,
    refused: &[Conflict],
    context: &dyn Context,
) -> Option<Vec<String>> {
    let effect = &script.effects[index];
    let git = Git::at(&effect.directory, context)?;
    let places = refused.iter().map(|conflict| &conflict.hit.file.place);
    let spared: BTreeSet<_> = places
        .filter(|place| place.checkout == git.place.checkout)
        .map(|place| place.path.as_str())
        .collect();
    let tree = context.work_tree(&effect.directory)?;
    let repository = Repository { git, tree, spared, context };
    match effect.cause.as_str() {
        // Refused with it, an earlier change of the index would leave other files to take.
        "git add" if !script.effects[..index].iter().any(changes_index) => {
            let choice = repository.choose(effect, GitState::empty())?;
            Some(vec![repository.add(tracked(effect)?.states, &choice)?])
        }
        "git commit" => repository.commits(script, index),
        _ => None,
    }
}

struct Repository<'a> {
    git: Git,
    tree: WorkTree,
    spared: BTreeSet<&'a str>,
    context: &'a dyn Context,
}

/// Files and folders to name, and files to leave out of them.
#[derive(Default)]
struct Choice {
    named: BTreeSet<String>,
    left_out: BTreeSet<String>,
}

impl Choice {
    fn covers(&self, file: &str) -> bool {
        self.named.iter().any(|path| below(path, file).is_some())
            && !self.left_out.iter().any(|path| below(path, file).is_some())
    }
}

impl Repository<'_> {
    /// The changed files in any of these states that are not a peer's.
    fn free(&self, states: GitState) -> impl Iterator<Item = &str> {
        let changed = self.tree.changed.iter().filter(move |file| file.state.intersects(states));
        changed.map(|file| file.place.path.as_str()).filter(|path| !self.spared.contains(path))
    }

    /// The effect's pathspecs without the peers' files. One that has nothing left to take is
    /// dropped, because git may fail on it. Files in the states `also` count as well as its own.
    fn choose(&self, effect: &Effect, also: GitState) -> Option<Choice> {
        let Tracked { pathspecs, states, .. } = tracked(effect)?;
        if pathspecs.len() > MOST_WORDS {
            return None;
        }
        let Selection { included, excluded } =
            Selection::read(pathspecs, &effect.directory, &self.git.place.checkout, self.context)?;
        let is_excluded = |file: &str| excluded.iter().any(|pathspec| pathspec.covers(file));

        let mut choice = Choice::default();
        for pathspec in included {
            let mut files = self
                .free(*states | also)
                .filter(|file| pathspec.covers(file) && !is_excluded(file));
            // The work tree does not list ignored files, so `add -f` is taken at its word.
            let forced = states.contains(GitState::IGNORED);
            if pathspec.is_wildcard() {
                (!forced)
                    .then(|| choice.named.extend(files.take(MOST_WORDS + 1).map(Into::into)))?;
            } else if files.next().is_some() || forced && !self.spared.contains(&*pathspec.path) {
                choice.named.insert(pathspec.path.clone());
            }
        }
        if choice.named.len() > MOST_WORDS {
            return None;
        }
        let changed = self.tree.changed.iter().map(|file| file.place.path.as_str());
        let unwanted = changed.filter(|file| is_excluded(file)).chain(self.spared.iter().copied());
        choice.left_out = unwanted.filter(|file| choice.covers(file)).map(Into::into).collect();
        (choice.left_out.len() <= MOST_WORDS).then_some(choice)
    }

    fn pathspecs<'a>(
        &self,
        named: impl IntoIterator<Item = &'a String>,
        left_out: impl Iterator<Item = String>,
    ) -> Option<Vec<String>> {
        let mut words: Vec<_> =
            named.into_iter().map(|path| pathspec::naming(path, &self.git.place)).collect();
        (!words.is_empty()).then(|| words.extend(left_out))?;
        Some(words)
    }

    fn plain_pathspecs(&self, choice: &Choice) -> Option<Vec<String>> {
        self.pathspecs(&choice.named, choice.left_out.iter().map(|path| pathspec::excluding(path)))
    }

    fn add(&self, states: GitState, choice: &Choice) -> Option<String> {
        if states.contains(GitState::IGNORED) {
            return self.git.command(&["add", "-A", "-f"], &self.plain_pathspecs(choice)?);
        }
        if !states.contains(GitState::UNTRACKED) {
            return self.git.command(&["add", "-u"], &self.plain_pathspecs(choice)?);
        }
        // `add -A` fails on any pathspec, even an exclusion, that spells out an ignored path.
        // Any tracked file's folder may be one.
        let at_risk = self.tree.changed.iter().filter(|file| {
            file.state.contains(GitState::IGNORED)
                || file.state != GitState::UNTRACKED && file.place.path.contains('/')
        });
        let at_risk: BTreeSet<_> = at_risk.map(|file| &file.place.path).collect();
        let (tracked, rest): (Vec<_>, Vec<_>) =
            choice.named.iter().partition(|path| at_risk.contains(path));
        let left_out = choice.left_out.iter().map(|path| match at_risk.contains(path) {
            true => pathspec::excluding_by_pattern(path),
            false => pathspec::excluding(path),
        });
        let steps = [
            ("-u", self.pathspecs(tracked, std::iter::empty())),
            ("-A", self.pathspecs(rest, left_out)),
        ];
        let steps = steps.into_iter().filter_map(|(flag, words)| Some((flag, words?)));
        let steps = steps.map(|(flag, words)| self.git.command(&["add", flag], &words));
        Some(steps.collect::<Option<Vec<_>>>()?.join(" && ")).filter(|line| !line.is_empty())
    }

    fn commits(&self, script: &Script, index: usize) -> Option<Vec<String>> {
        let effect = &script.effects[index];
        let own = tracked(effect)?;
        // Refused with the commit, the line's earlier `git add`s have yet to run.
        let (mut steps, mut added) = (Vec::new(), Choice::default());
        for earlier in script.effects[..index].iter().filter(|it| it.cause.starts_with("git ")) {
            let states = tracked(earlier).filter(|_| earlier.cause == "git add")?.states;
            let choice = self.choose(earlier, GitState::empty())?;
            if !choice.named.is_empty() {
                steps.push(self.add(states, &choice)?);
            }
            added.named.extend(choice.named);
            added.left_out.extend(choice.left_out);
        }

        let pathspecs = if self.tree.in_progress.is_some() {
            // Git takes no paths for a commit that concludes a merge, so it takes the whole index.
            let staged = self.tree.changed.iter().filter(|it| it.state.contains(GitState::STAGED));
            let mut staged = staged.map(|file| file.place.path.as_str());
            if !own.pathspecs.is_empty() || staged.any(|path| self.spared.contains(path)) {
                return None;
            }
            let choice = self.choose(effect, GitState::empty())?;
            steps.push(self.add(GitState::UNSTAGED, &choice)?);
            Vec::new()
        } else {
            self.plain_pathspecs(&self.committed(effect, added)?)?
        };

        let commit = operation(script, index);
        let amend = commit.is_some_and(|commit| commit.amend);
        let message = commit.and_then(|commit| commit.message.as_deref()).map(str::trim);
        let short = message.filter(|message| (1..=LONGEST_MESSAGE).contains(&message.len()));
        let stand_in: &[&str] =
            if amend && message.is_none() { &["--no-edit"] } else { &["-m", "your message"] };
        let offer = |message: &[&str]| {
            let verb: &[&str] = if amend { &["commit", "--amend"] } else { &["commit"] };
            let commit = self.git.command(&[verb, message].concat(), &pathspecs)?;
            Some([&steps[..], &[commit]].concat().join(" && "))
        };
        let exact = short.and_then(|message| offer(&["-m", message]));
        Some(exact.into_iter().chain(offer(stand_in)).collect())
    }

    /// What a commit with paths must name. It takes them as they are on disk, and leaves the rest
    /// of the index alone, so a peer's staged file stays staged.
    fn committed(&self, effect: &Effect, added: Choice) -> Option<Choice> {
        let own = tracked(effect)?;
        let from_disk = own.states.contains(GitState::UNSTAGED);
        let is_added = |path: &str| added.covers(path);
        let mut choice = if from_disk {
            let adds_files = self.free(GitState::UNTRACKED).any(is_added);
            let whole_tree = own.pathspecs.is_empty();
            // Which pathspecs the new files would bring to life is not worked out.
            let also = if adds_files {
                whole_tree.then_some(GitState::UNTRACKED)?
            } else {
                GitState::empty()
            };
            self.choose(effect, also)?
        } else {
            let staged = self.free(GitState::STAGED).filter(|path| !is_added(path));
            let named = staged.take(MOST_WORDS + 1).map(String::from);
            Choice {
                named: named.chain(added.named.clone()).collect(),
                left_out: added.left_out.clone(),
            }
        };
        if choice.named.len() > MOST_WORDS {
            return None;
        }
        choice.left_out.retain(|path| !choice.named.contains(path));

        // Staged in part, or untracked by `git rm --cached`: the disk is not what was meant.
        let differs =
            if from_disk { GitState::UNTRACKED } else { GitState::UNTRACKED | GitState::UNSTAGED };
        let takes_more = self.tree.changed.iter().any(|file| {
            let path = &file.place.path;
            let staged = file.state.contains(GitState::STAGED);
            staged && file.state.intersects(differs) && choice.covers(path) && !is_added(path)
        });
        (!takes_more).then_some(choice)
    }
}

fn changes_index(effect: &Effect) -> bool {
    matches!(effect.target, Target::Indexed(_))
}

fn tracked(effect: &Effect) -> Option<&Tracked> {
    match &effect.target {
        Target::Tracked(tracked) => Some(tracked),
        _ => None,
    }
}

/// The commit behind the effect at `index`. An offer is made only for the line's first.
fn operation(script: &Script, index: usize) -> Option<&Commit> {
    script.operations.iter().find_map(|operation| match &operation.kind {
        OperationKind::Commit(commit)
            if operation.directory.as_ref() == Some(&script.effects[index].directory) =>
        {
            Some(commit)
        }
        _ => None,
    })
}
