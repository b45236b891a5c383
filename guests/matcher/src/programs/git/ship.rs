//! `git commit` and `git push`.

use svs_sdk::matcher::{Commit, GitState, OperationKind, Push};

use super::{CHANGED, Git, tracked};
use crate::argument::{Argument, has_stand_in};
use crate::options::{Options, Style};

const COMMIT: &str = "q,quiet v,verbose F,file= author= date= m,message= c,reedit-message= C,reuse-message= fixup= \
    squash= reset-author trailer= s,signoff t,template= e,edit cleanup= status S,gpg-sign? a,all i,include \
    interactive p,patch o,only n verify dry-run short branch ahead-behind porcelain long z,null amend post-rewrite \
    u,untracked-files? pathspec-from-file= pathspec-file-nul allow-empty allow-empty-message";
const PUSH: &str = "v,verbose q,quiet repo= branches,all mirror d,delete tags n,dry-run porcelain f,force \
    force-with-lease? force-if-includes recurse-submodules= thin receive-pack,exec= u,set-upstream progress prune \
    verify follow-tags signed? atomic o,push-option= 4,ipv4 6,ipv6";

/// An attempt counts even with an option of a later git, since the host asks git what came of it.
fn attempt(
    git: &mut Git,
    grammar: &'static str,
    arguments: &[Argument],
    dry_runs: &[&str],
) -> Option<Options> {
    let options = Options::parse(grammar, Style::Git, arguments);
    git.shell.script.opaque |= options.invalid;
    (!options.help && !options.has_any(dry_runs)).then_some(options)
}

pub fn commit(git: &mut Git, arguments: &[Argument]) {
    let Some(options) =
        attempt(git, COMMIT, arguments, &["dry-run", "short", "porcelain", "long", "null"])
    else {
        return;
    };
    let message = message(git, &options);
    git.operate(OperationKind::Commit(Commit { message, amend: options.has("amend") }));
    if options.invalid || git.shell.state.exported("GIT_INDEX_FILE").is_some() {
        return;
    }
    if options.has("all") {
        // Git refuses paths with `-a`, so a word that is not known must be something else.
        if !options.operands.iter().any(Argument::is_known) {
            git.absorb(tracked(Vec::new(), CHANGED));
        }
        return;
    }
    let pathspecs = git.pathspecs(&options, &options.operands);
    let rewords = options.value("fixup").is_some_and(|target| target.text.starts_with("reword:"));
    let chooses = options.has_any(&["patch", "interactive"]);
    let names_none = pathspecs.as_ref().is_some_and(Vec::is_empty);
    if let Some(pathspecs) = pathspecs.filter(|_| !names_none && !chooses) {
        git.absorb(tracked(pathspecs, CHANGED));
    }
    if options.has("include") || chooses || (names_none && !options.has("only") && !rewords) {
        git.absorb(tracked(Vec::new(), GitState::STAGED));
    }
}

fn message(git: &mut Git, options: &Options) -> Option<String> {
    if options.has_any(&["fixup", "squash", "reuse-message", "reedit-message", "edit"]) {
        return None;
    }
    let message = match options.value("file") {
        Some(file) if matches!(file.text.as_str(), "-" | "/dev/stdin") => git.shell.input.take()?,
        Some(_) => return None,
        None => {
            let paragraphs = options
                .values("message")
                .into_iter()
                .map(|paragraph| Some(paragraph.literal()?.trim_end()));
            paragraphs.collect::<Option<Vec<_>>>()?.join("\n\n")
        }
    };
    Some(message.trim_end().to_owned())
        .filter(|message| !message.is_empty() && !has_stand_in(message))
}

pub fn push(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = attempt(git, PUSH, arguments, &["dry-run"]) else { return };
    let remote = options.operands.first().or(options.value("repo"));
    let mut words = options.operands.iter().skip(1);
    let mut refspecs = Vec::new();
    while let Some(word) = words.next() {
        let tag = if word.text == "tag" { words.next() } else { None };
        refspecs.push(tag.map_or_else(|| word.shown(), |tag| format!("refs/tags/{}", tag.shown())));
    }
    let known = remote.into_iter().chain(&options.operands).all(Argument::is_known);
    git.shell.script.opaque |= !known;
    let only_deletes = !refspecs.is_empty()
        && refspecs.iter().all(|refspec| refspec.len() > 1 && refspec.starts_with(':'));
    let push = Push {
        remote: remote.map(Argument::shown),
        literal: known,
        delete: options.has("delete") || only_deletes,
        force: options.has_any(&["force", "force-with-lease", "mirror"])
            || refspecs.iter().any(|refspec| refspec.starts_with('+')),
        all_branches: options.has_any(&["all", "mirror"]),
        tags: options.has("tags"),
        refspecs,
    };
    git.operate(OperationKind::Push(push));
}
