//! Says what a shell command line would do, as far as its text tells.
//!
//! `syntax` parses the line, `shell` walks it as Bash would, and `programs` knows what each command does.

mod argument;
mod limits;
mod options;
mod paths;
mod programs;
mod shell;
mod syntax;
#[cfg(test)]
mod tests;

use svs_sdk::matcher::Script;

svs_sdk::matcher!(analyse);

pub fn analyse(line: &str) -> Script {
    let mut shell = shell::Shell::new(limits::work(line.len()));
    if line.len() > limits::LINE_BYTES || argument::has_stand_in(line) {
        shell.lose_track();
    } else {
        shell.run_text(line);
    }
    shell.finish()
}
