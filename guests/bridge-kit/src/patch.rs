//! The format of the `apply_patch` tool.

use svs_sdk::bridge::{Action, ToolFile};

pub(crate) fn files(patch: &str, whole: bool) -> Vec<ToolFile> {
    let mut files: Vec<ToolFile> = Vec::new();
    let mut updating = false;
    // The last line of a cut patch may hold half a path.
    for line in patch.split_inclusive('\n').filter(|line| whole || line.ends_with('\n')) {
        // Within an update, a line that starts with a space is the file's own text.
        let line = if updating { line } else { line.trim_start() };
        let header = line.strip_prefix("*** ").and_then(|header| header.split_once(':'));
        let Some((verb, path)) = header else { continue };
        let action = match verb {
            "Add File" | "Move to" => Action::Replace,
            "Update File" => Action::Edit,
            "Delete File" => Action::Discard,
            _ => continue,
        };
        if let ("Move to", true, Some(source)) = (verb, updating, files.last_mut()) {
            source.action = Action::Discard;
        }
        updating = matches!(verb, "Update File" | "Move to");
        if !path.trim().is_empty() {
            files.push(ToolFile { path: path.trim().into(), action });
        }
    }
    files
}

pub(crate) fn added(patch: &str) -> String {
    patch.split_inclusive('\n').filter_map(|line| line.strip_prefix('+')).collect()
}
