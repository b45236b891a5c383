//! Keeps per-user files out of `git status`, through the repository's `info/exclude`.

use super::config::{append_paragraph, remove_paragraph};

const HEADING: &str = "# Per-user file from `svs-host init`";

/// Adds or removes our paragraph for `path`, which is relative to a checkout.
pub fn set(text: &mut String, path: &str, wanted: bool) {
    let find = |newline| {
        let paragraph = format!("{HEADING}{newline}/{path}");
        text.find(&paragraph).map(|start| start..start + paragraph.len())
    };
    match (find("\n").or_else(|| find("\r\n")), wanted) {
        (None, true) => append_paragraph(text, &format!("{HEADING}\n/{path}")),
        (Some(span), false) => remove_paragraph(text, span),
        _ => {}
    }
}
