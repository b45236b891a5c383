//! Commands that move HEAD under a peer: `commit --amend` and branch switches.

use crate::{Notice, context::Context, text};
use svs_sdk::policy::Peer;
use svs_sdk::policy::shell::{Operation, OperationKind, Switch};

const MOST_NAMED_PEERS: usize = 3;

/// The live peer whose commit the line would rewrite.
pub fn amended_peer(operations: &[Operation], context: &dyn Context) -> Option<Peer> {
    let amends = |operation: &Operation| matches!(&operation.kind, OperationKind::Commit(commit) if commit.amend);
    let last = operations.iter().rposition(amends)?;
    let mut moved = Vec::new();
    for operation in &operations[..=last] {
        let Some((directory, checkout)) = whereabouts(operation, context) else { continue };
        match &operation.kind {
            _ if moved.contains(&checkout) => {}
            OperationKind::Commit(commit) if commit.amend => match context.head_author(directory) {
                None => moved.push(checkout),
                author => return author,
            },
            OperationKind::Commit(_) => moved.push(checkout),
            OperationKind::Switch(switch) if leaves_branch(switch, directory, context) => {
                moved.push(checkout);
            }
            _ => {}
        }
    }
    None
}

/// Notes for the caller, and notices for the peers whose checkout it switches.
pub fn switches(
    operations: &[Operation],
    caller: Option<&str>,
    context: &dyn Context,
) -> (Vec<String>, Vec<Notice>) {
    let (mut notes, mut notices, mut switched) = (Vec::new(), Vec::new(), Vec::new());
    for operation in operations {
        let OperationKind::Switch(switch) = &operation.kind else { continue };
        let Some((directory, checkout)) = whereabouts(operation, context) else { continue };
        if switched.contains(&checkout) || !leaves_branch(switch, directory, context) {
            continue;
        }
        let mut peers = context.peers();
        peers.retain(|peer| peer.checkout == checkout);
        peers.sort_by(|a, b| a.id.cmp(&b.id));
        // A repository that the line has yet to make has neither.
        let exists =
            || context.branch(directory).is_some() || context.work_tree(directory).is_some();
        if peers.is_empty() || !exists() {
            continue;
        }
        switched.push(checkout);

        let to = switch.to.as_deref().map_or("another branch".into(), text::label);
        let named: Vec<_> = peers.iter().take(MOST_NAMED_PEERS).map(text::titled).collect();
        let others = if peers.len() > named.len() { " and others" } else { "" };
        notes.push(format!(
            "You share this checkout with session {}{others}, so switching to {to} changes \
             their branch and files too. They are told.",
            named.join(", ")
        ));
        let who = caller.map_or("A session".into(), |id| format!("Session {}", text::label(id)));
        let text = format!(
            "{who} is switching the checkout that you share to {to}. \
             Check the branch before you commit."
        );
        notices
            .extend(peers.into_iter().map(|peer| Notice { session: peer.id, text: text.clone() }));
    }
    (notes, notices)
}

/// The directory in which it runs, and that directory's checkout.
fn whereabouts<'a>(operation: &'a Operation, context: &dyn Context) -> Option<(&'a str, String)> {
    let directory = operation.directory.as_deref()?;
    Some((directory, context.locate(directory)?.checkout))
}

fn leaves_branch(switch: &Switch, directory: &str, context: &dyn Context) -> bool {
    match switch.to.as_deref() {
        None => true,
        Some("HEAD" | "@") => false,
        to => to != context.branch(directory).as_deref(),
    }
}
