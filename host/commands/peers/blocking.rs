//! Asks the policies in force what they would say to a newcomer who writes a held file.

use super::Context;
use crate::{
    commands::explain,
    files::paths,
    hook::{Faults, judge::Judge},
    impact::{HeldFile, Hit, Witness},
    runtime::wit::{Action, Verdict, context::Contact},
};
use anyhow::Result;
use serde_json::json;
use std::sync::Arc;

/// The first of edit and replace that is not simply let through.
/// `witness` has confirmed the file, and serves for all of them so that git is not asked about each.
pub fn mildest_refused(
    file: &Arc<HeldFile>,
    witness: &mut Witness,
    context: &Context,
) -> Result<Option<Action>> {
    let Context { runtime, rules, environment, state, .. } = context;
    for (tool, action) in [("Edit", Action::Edit), ("Write", Action::Replace)] {
        let input = json!({"file_path": paths::text(&file.place.absolute())});
        let payload =
            json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
        let (payload, state) = (payload.to_string(), context.state_of(state.project.clone()));
        let (mut scene, bridge) = explain::stage(&payload, runtime, state, environment)?;
        scene.take_aim(None);
        let judge = Judge { runtime, rules, input: payload.len() };
        let hits =
            vec![Hit { file: Arc::clone(file), action, contact: Contact::Direct, effect: None }];
        let (judgement, _) =
            judge.judge_hits(&Arc::new(scene), hits, witness, Some(bridge), &mut Faults::default());
        if matches!(judgement.verdict, Verdict::Ask(_) | Verdict::Deny(_)) {
            return Ok(Some(action));
        }
    }
    Ok(None)
}
