//! Keeps agents from force-pushing or deleting the branches that everyone builds on.

use svs_sdk::policy::shell::{OperationKind, Push};
use svs_sdk::policy::{Request, Verdict, ask, branch, deny, pass, script, texts};

svs_sdk::policy!(check, on: BEFORE_OPERATION, settings: { "branches": Texts });

fn check(_: &Request) -> Verdict {
    let Some(script) = script() else { return pass() };
    let protected = texts("branches").unwrap_or_else(|| vec!["main".into(), "master".into()]);
    // The matcher reads -f, --force and --force-with-lease as `force`; --mirror forces too.
    let mirror = script.commands.iter().any(|it| it.argv.iter().any(|word| word == "--mirror"));
    let mut verdict = pass();
    for operation in &script.operations {
        let OperationKind::Push(push) = &operation.kind else { continue };
        let current = operation.directory.as_deref().and_then(branch);
        let at_risk = |name: &&String| rewrites(push, mirror, current.as_deref(), name);
        if let Some(name) = protected.iter().find(at_risk) {
            return deny(format!(
                "This would force-push or delete {name:?}, which is protected. \
                 Push without force, or to another branch."
            ));
        }
        if (push.force || push.delete) && !(push.literal && operation.directory.is_some()) {
            verdict =
                ask("This may force-push or delete a protected branch. Spell out its target.");
        }
    }
    verdict
}

fn rewrites(push: &Push, mirror: bool, current: Option<&str>, name: &str) -> bool {
    if push.refspecs.is_empty() {
        let pushed = push.all_branches || !push.tags && current == Some(name);
        return pushed && (push.force || mirror && push.all_branches);
    }
    push.refspecs.iter().any(|refspec| {
        let deletes = push.delete || refspec.starts_with(':') && refspec != ":";
        let target = refspec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        let matches = match target.trim_start_matches("refs/").trim_start_matches("heads/") {
            "HEAD" | "@" => current == Some(name),
            "" => true,
            target => target.strip_suffix('*').map_or(target == name, |it| name.starts_with(it)),
        };
        matches && (push.force || deletes || refspec.starts_with('+'))
    })
}

#[cfg(test)]
mod tests;
