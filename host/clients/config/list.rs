//! Adds to and takes from a bracketed, comma-separated list in a text, in the list's own style.

use super::newline;
use std::ops::Range;

pub struct List {
    /// With the brackets.
    pub span: Range<usize>,
    pub items: Vec<Range<usize>>,
}

/// The blanks that begin the line on which `at` lies.
fn indent_at(text: &str, at: usize) -> &str {
    let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// One step of the text's indentation.
pub fn indent_step(text: &str) -> &str {
    let keys = text.match_indices('"').map(|(at, _)| at).take(1);
    keys.map(|at| indent_at(text, at)).find(|indent| !indent.is_empty()).unwrap_or("  ")
}

fn comma_after(text: &str, end: usize) -> Option<usize> {
    let rest = text[end..].trim_start();
    rest.starts_with(',').then_some(text.len() - rest.len())
}

impl List {
    /// What follows the items of a list that was empty before we came. The blank line tells it
    /// from a list that we made, which goes when its items go.
    fn mark(&self, text: &str) -> String {
        newline(text).repeat(2) + indent_at(text, self.span.start)
    }

    /// Whether the list is there only for its one item.
    pub fn goes_with_its_item(&self, text: &str) -> bool {
        let [item] = &self.items[..] else { return false };
        text[self.span.start + 1..item.start].trim().is_empty()
            && text[item.end..self.span.end - 1].trim().is_empty()
            && !text[item.end..].starts_with(&self.mark(text))
    }

    /// `item` may span lines, with `\n` between them.
    pub fn append(&self, text: &mut String, item: &str) {
        let on_own_lines =
            |indent: &str| format!("\n{item}").replace('\n', &[newline(text), indent].concat());
        let Some(last) = self.items.last() else {
            let indent = [indent_at(text, self.span.start), indent_step(text)].concat();
            let added = on_own_lines(&indent) + &self.mark(text);
            return text.insert_str(self.span.start + 1, &added);
        };
        let mut added = if text[self.span.clone()].contains('\n') {
            on_own_lines(indent_at(text, last.start))
        } else {
            item.lines().flat_map(|line| [" ", line.trim_start()]).collect()
        };
        let has_comma = comma_after(text, last.end).is_some();
        added.extend(has_comma.then_some(','));
        text.insert_str(text[..self.span.end - 1].trim_end().len(), &added);
        if !has_comma {
            text.insert(last.end, ',');
        }
    }

    pub fn remove(&self, text: &mut String, index: usize) {
        let item = &self.items[index];
        let comma = comma_after(text, item.end);
        let mut end = comma.map_or(item.end, |comma| comma + 1);
        let before = text[..item.start].trim_end();
        // What shares the item's line must not move up into a comment.
        let shares_line = text[end..].lines().next().is_some_and(|rest| !rest.trim().is_empty());
        let line_above = before.lines().last().unwrap_or_default();
        let follows_comment = text[before.len()..item.start].contains('\n')
            && (line_above.contains("//") || line_above.contains('#'));
        let start = if shares_line && follows_comment { item.start } else { before.len() };
        let mark = self.mark(text);
        if self.items.len() == 1 && text[end..].starts_with(&mark) {
            end += mark.len();
        }
        text.drain(start..end);
        let previous = index.checked_sub(1).filter(|_| comma.is_none());
        if let Some(comma) = previous.and_then(|index| comma_after(text, self.items[index].end)) {
            text.remove(comma);
        }
    }
}
