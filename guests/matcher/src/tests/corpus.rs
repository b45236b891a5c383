//! The model-labelled lines of `commands.jsonl`.

use svs_sdk::matcher::{Action, Effect, OperationKind, Placement, Target, Word};

use crate::{analyse, paths};

pub fn cases() -> Vec<serde_json::Value> {
    let lines = include_str!("../../../../tests/fixtures/commands.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn written(effect: &Effect) -> Vec<String> {
    let texts = |words: &[Word]| words.iter().map(|word| word.text.clone()).collect::<Vec<_>>();
    let names = match &effect.target {
        _ if effect.action == Action::Absorb || effect.cause == "git stash" => Vec::new(),
        Target::Files(files) => texts(&files.paths),
        Target::Copies(copies) if copies.placement == Placement::IntoDirectory => {
            let place = |source: &Word| {
                format!("{}/{}", copies.destination.text, paths::base_name(&source.text))
            };
            copies.sources.iter().map(place).collect()
        }
        Target::Copies(copies) => vec![copies.destination.text.clone()],
        Target::Tracked(tracked) => {
            texts(&tracked.pathspecs).into_iter().filter(|text| !text.contains('*')).collect()
        }
        Target::Cleaned(_) | Target::Unstaged(_) => Vec::new(),
    };
    names
        .iter()
        .map(|name| paths::enter(&format!("/{}", effect.directory), name)[1..].to_owned())
        .collect()
}

#[test]
fn every_labelled_line_has_its_operations_and_writes() {
    for case in cases() {
        let line = case["command"].as_str().unwrap();
        let script = analyse(line);
        let names = script.operations.iter().filter_map(|operation| match operation.kind {
            OperationKind::Commit(_) => Some("git-commit"),
            OperationKind::Push(_) => Some("git-push"),
            OperationKind::PrCreate(_) => Some("pr-create"),
            OperationKind::PrMerge(_) => Some("pr-merge"),
            OperationKind::PrReady(_) => Some("pr-ready"),
            OperationKind::Switch(_) | OperationKind::Other(_) => None,
        });
        assert_eq!(names.collect::<serde_json::Value>(), case["ops"], "{line}");
        let writes: std::collections::BTreeSet<_> =
            script.effects.iter().flat_map(written).collect();
        assert_eq!(writes.into_iter().collect::<serde_json::Value>(), case["writes"], "{line}");
    }
}
