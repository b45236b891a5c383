//! The pull request commands of GitHub's `gh`.

use svs_sdk::matcher::{OperationKind, PullRequest, Switch};

use super::{git, literal};
use crate::argument::Argument;
use crate::options::{Options, Style};
use crate::shell::Shell;

const CREATE: &str = "R,repo= h,help a,assignee= B,base= b,body= F,body-file= d draft? dry-run? e,editor f,fill \
    fill-first fill-verbose H,head= l,label= m,milestone= no-maintainer-edit p,project= recover= r,reviewer= \
    T,template= t,title= w web?";
const MERGE: &str = "R,repo= h,help admin A,author-email= auto? b,body= F,body-file= d delete-branch? disable-auto? \
    match-head-commit= m,merge r,rebase s,squash t,subject=";
const READY: &str = "R,repo= h,help undo?";
const CHECKOUT: &str = "R,repo= h,help b,branch= detach f,force recurse-submodules";

pub fn run(shell: &mut Shell, arguments: &[Argument]) {
    // `-R` may come before either word of the command.
    let group = Options::parse("R,repo=", Style::Leading, arguments);
    let Some((_, rest)) = group.operands.split_first().filter(|(name, _)| name.text == "pr") else {
        return;
    };
    let command = Options::parse("R,repo=", Style::Leading, rest);
    let Some((name, rest)) = command.operands.split_first() else { return };
    let (grammar, kind): (_, fn(PullRequest) -> OperationKind) = match name.text.as_str() {
        "create" | "new" => (CREATE, OperationKind::PrCreate),
        "merge" => (MERGE, OperationKind::PrMerge),
        "ready" => (READY, OperationKind::PrReady),
        "checkout" => {
            (CHECKOUT, |_| OperationKind::Switch(Switch { to: None, may_be_path: false }))
        }
        _ => return shell.script.opaque |= !name.is_known(),
    };
    let options = Options::parse(grammar, Style::Gnu, rest);
    let is_on = |flag| {
        options.has(flag)
            && options.value(flag).is_none_or(|value| !matches!(&*value.text, "false" | "0"))
    };
    // With `--web` the person creates it, later.
    if [&group, &command].iter().any(|outer| outer.help || outer.invalid)
        || ["help", "dry-run", "w", "web"].into_iter().any(is_on)
    {
        return;
    }
    let repository =
        [&options, &command, &group].into_iter().find_map(|options| options.value("repo"));
    let repository = repository
        .or(shell.state.exported("GH_REPO"))
        .filter(|name| !name.text.is_empty())
        .cloned();
    let selector = options.operands.first().filter(|_| grammar != CREATE);
    shell.script.opaque |=
        options.invalid || !repository.iter().chain(selector).all(Argument::is_known);
    // Off a terminal, gh takes a merge with no strategy only for a merge queue, and prints nothing.
    let only_queues = grammar == MERGE && !options.has_any(&["merge", "rebase", "squash"]);
    let request = PullRequest {
        selector: selector.and_then(literal),
        repository: repository.as_ref().and_then(literal),
        draft: is_on("draft") || is_on("undo") || (grammar == CREATE && is_on("d")),
        deferred: is_on("auto") || is_on("disable-auto") || only_queues,
    };
    shell.operate(kind(request), git::repository_directory(&shell.state.directory));
}
