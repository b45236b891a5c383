//! `sed -i` and `perl -i`.

use svs_sdk::matcher::Action;

use super::files::Writing;
use crate::argument::Argument;
use crate::options::Style;
use crate::shell::Shell;

const SED: &str = "n,quiet,silent debug e,expression= f,file= follow-symlinks i,I,in-place? l,line-length= posix \
    E,r,regexp-extended s,separate sandbox u,unbuffered z,null-data,zero-terminated b,binary a";

pub fn sed(shell: &mut Shell, arguments: &[Argument]) {
    let Some(options) =
        shell.options(SED, Style::Gnu, arguments).filter(|options| options.has("in-place"))
    else {
        return;
    };
    let mut suffix = options.value("in-place").map(|suffix| suffix.text.as_str());
    let mut operands = options.operands.as_slice();
    let scripts = usize::from(!options.has_any(&["expression", "file"]));
    if suffix.is_none()
        && operands.len() > scripts + 1
        && has_bsd_suffix(arguments, &operands[0], scripts == 1)
    {
        suffix = operands.split_off_first().map(|suffix| suffix.text.as_str());
    }
    let writing = Writing {
        follows_links: options.has("follow-symlinks"),
        ..Writing::new(Action::Edit, "sed -i")
    };
    edit_in_place(
        shell,
        writing,
        operands.get(scripts..).unwrap_or_default(),
        suffix.unwrap_or_default(),
    );
}

/// BSD sed takes the suffix as a word of its own. No script is empty or begins with a dot, but a file may.
fn has_bsd_suffix(
    arguments: &[Argument],
    first_operand: &Argument,
    script_is_operand: bool,
) -> bool {
    let text = &first_operand.text;
    let mut from_operand = arguments.windows(3).filter(|three| three[1] == *first_operand);
    let fits = |three: &[Argument]| {
        three[0].text.ends_with(['i', 'I']) && (script_is_operand || three[2].text.starts_with('-'))
    };
    text.is_empty()
        || (text.starts_with(['.', '~', '_']) && !text.contains('/') && from_operand.any(fits))
}

pub fn perl(shell: &mut Shell, arguments: &[Argument]) {
    let (mut suffix, mut has_program) = (None, false);
    let mut rest = arguments;
    while let Some(cluster) =
        rest.first().and_then(|first| first.text.strip_prefix('-')).filter(|text| !text.is_empty())
    {
        rest = &rest[1..];
        if cluster == "-" {
            break;
        }
        // Digits are the values of `-0` and `-l`. Each other switch that has a value ends the cluster.
        let valued = cluster.trim_start_matches(|switch: char| {
            switch.is_ascii_digit() || "afglnpsStTuUwWX".contains(switch)
        });
        match valued.split_at_checked(1) {
            Some(("i", value)) => suffix = Some(value),
            Some((switch @ ("e" | "E" | "I"), value)) => {
                has_program |= switch != "I";
                rest = rest.get(usize::from(value.is_empty())..).unwrap_or_default();
            }
            Some(("c" | "h" | "v" | "V" | "-", _)) => return,
            _ => {}
        }
    }
    // In `-pie` the `e` is the suffix, so perl takes the program for a file's name and stops.
    if let Some(suffix) = suffix.filter(|suffix| has_program || *suffix != "e") {
        let writing = Writing { follows_links: false, ..Writing::new(Action::Edit, "perl -i") };
        edit_in_place(
            shell,
            writing,
            rest.get(usize::from(!has_program)..).unwrap_or_default(),
            suffix,
        );
    }
}

fn edit_in_place(shell: &mut Shell, writing: Writing, files: &[Argument], suffix: &str) {
    shell.write_files(writing, files);
    if suffix.is_empty() || !shell.spend(suffix.len().saturating_mul(files.len())) {
        return;
    }
    // A `*` in the suffix stands for the file's name, and the backups of a glob's matches fit no glob.
    let backup = |file: &Argument| match file.glob.is_some() || suffix.contains('*') {
        true => Argument::unknown(),
        false => file.with_suffix(suffix),
    };
    let backups: Vec<_> = files.iter().filter(|file| !file.text.is_empty()).map(backup).collect();
    shell.write_files(Writing { action: Action::Replace, ..writing }, &backups);
}
