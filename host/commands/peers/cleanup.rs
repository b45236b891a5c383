//! `svs-host peers cleanup`

use super::{Context, output};
use crate::bus::Bus;
use anyhow::Result;

pub fn run(context: &Context) -> Result<()> {
    let state = &context.state;
    let exists = state.project.root.join(".claude/state").symlink_metadata().is_ok();
    let mut swept = if exists { state.sweep(&state.lock()?)? } else { Default::default() };
    swept.removed += Bus::of(context.environment).sweep();
    output::report(&swept, context.options.json, |swept| {
        format!("Cleanup done. Archived: {}. Removed: {}.", swept.archived, swept.removed)
    })
}
