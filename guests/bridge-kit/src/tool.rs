//! What a tool call asks for, in any client's tool set.

use crate::{event::same_name, json::Json, patch};
use svs_sdk::bridge::{Action, ToolCall, ToolFile, ToolKind};

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Edit,
    Write,
    MultiEdit,
    Notebook,
    Patch,
    Delete,
    Shell,
    Read,
}

const TOOLS: &[(Sort, &[&str])] = &[
    (Sort::Edit, &["Edit", "search_replace", "StrReplace", "StrReplaceFile", "hashline_edit"]),
    (Sort::Write, &["Write", "write_file"]),
    (Sort::MultiEdit, &["MultiEdit"]),
    (Sort::Notebook, &["NotebookEdit", "EditNotebook"]),
    (Sort::Patch, &["apply_patch"]),
    (Sort::Delete, &["Delete"]),
    (Sort::Shell, &["Bash", "Shell", "run_terminal_command", "run_terminal_cmd", "Monitor"]),
    (Sort::Read, &["Read", "read_file", "hashline_read"]),
];

const NAME_KEYS: &[&str] = &["tool_name", "toolName"];
const INPUT_KEYS: &[&str] = &["tool_input", "toolInput"];
const PATH_KEYS: &[&str] = &["file_path", "path", "target_file", "filePath", "targetFile"];
const NOTEBOOK_KEYS: &[&str] = &["notebook_path", "target_notebook", "notebookPath"];
const TEXT_KEYS: &[&str] = &["content", "contents", "new_string", "newString", "new_source"];

impl Sort {
    fn of(name: &str) -> Option<Self> {
        let found =
            TOOLS.iter().find(|(_, names)| names.iter().any(|known| same_name(known, name)));
        found.map(|&(sort, _)| sort)
    }

    fn name_and_kind(self) -> (&'static str, ToolKind) {
        match self {
            Self::Edit => ("Edit", ToolKind::Edit),
            Self::Write => ("Write", ToolKind::Edit),
            Self::MultiEdit | Self::Patch => ("MultiEdit", ToolKind::Edit),
            Self::Notebook => ("NotebookEdit", ToolKind::Edit),
            Self::Delete => ("Delete", ToolKind::Edit),
            Self::Shell => ("Bash", ToolKind::Shell),
            Self::Read => ("Read", ToolKind::Read),
        }
    }
}

/// Hands `read` the object that `value` is, or that it holds as text. Grok sends an object of over
/// 128 KiB as a string with its first part.
pub(crate) fn with_object<T>(value: &Json, read: impl FnOnce(&Json) -> T) -> T {
    match value.text() {
        Some(text) => read(&Json::parse(text.trim_end_matches(" [truncated]").as_bytes())),
        None => read(value),
    }
}

fn with_input<T>(payload: &Json, read: impl FnOnce(&Json) -> T) -> T {
    with_object(payload.find(INPUT_KEYS, |input| input.is_object() || input.is_string()), read)
}

pub(crate) fn read(payload: &Json) -> Option<ToolCall> {
    let spelled = payload.string(NAME_KEYS)?;
    let sort = Sort::of(&spelled);
    let (name, kind) =
        sort.map_or((spelled.as_str(), ToolKind::Other), |sort| sort.name_and_kind());
    let mut call = ToolCall {
        id: payload.string(&["tool_use_id", "toolUseId", "tool_call_id"]),
        name: name.into(),
        kind,
        files: Vec::new(),
        path_lost: false,
        command: None,
        directory: None,
        ending: None,
    };
    match sort {
        None | Some(Sort::Read) => {}
        Some(Sort::Shell) => with_input(payload, |input| {
            call.command = input.string(&["command"]);
            call.directory = input.string(&["cwd", "workdir", "working_directory"]);
        }),
        Some(sort) => with_input(payload, |input| {
            let cut = input.is_object() && !input.is_whole();
            if sort == Sort::Patch {
                let patch = input.get("patch");
                call.files = patch::files(&patch.text().unwrap_or_default(), patch.is_whole());
                call.path_lost = cut && !patch.is_whole();
            } else {
                call.files.extend(file(sort, input));
                call.path_lost = cut && call.files.is_empty();
            }
        }),
    }
    Some(call)
}

fn file(sort: Sort, input: &Json) -> Option<ToolFile> {
    let (usual, unusual) = if sort == Sort::Notebook {
        (NOTEBOOK_KEYS, PATH_KEYS)
    } else {
        (PATH_KEYS, NOTEBOOK_KEYS)
    };
    let path = input.string(usual).or_else(|| input.string(unusual))?;
    // One of `hashline_edit`'s operations overwrites the file.
    let rewrites = || input.get("edits").items().any(|edit| edit.get("op").is("write"));
    let action = match sort {
        Sort::Delete => Action::Discard,
        Sort::Write if !input.get("mode").is("append") => Action::Replace,
        Sort::Edit if rewrites() => Action::Replace,
        _ => Action::Edit,
    };
    Some(ToolFile { path, action })
}

pub(crate) fn raw_input(payload: &Json) -> Option<String> {
    payload.any(INPUT_KEYS).source()
}

/// The pieces of a call with several edits are joined by line breaks.
pub(crate) fn written_text(payload: &Json) -> Option<String> {
    let text_of = |edit: &Json| edit.find(TEXT_KEYS, |text| text.is_string()).text();
    match Sort::of(&payload.string(NAME_KEYS)?)? {
        Sort::Shell | Sort::Read | Sort::Delete => None,
        Sort::Patch => with_input(payload, |input| Some(patch::added(&input.get("patch").text()?))),
        _ => with_input(payload, |input| {
            let pieces = input.get("edits").items().filter_map(|edit| text_of(&edit));
            text_of(input).or_else(|| pieces.reduce(|all, piece| all + "\n" + &piece))
        }),
    }
}
