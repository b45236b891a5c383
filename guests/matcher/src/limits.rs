//! Whatever lies past one of these is opaque. `docs/shell.md` states them.

pub const LINE_BYTES: usize = 4 << 20;
/// Brackets, quotes, substitutions and compound commands inside one another.
pub const NESTING: usize = 48;
/// The parser recurses once for each command of a list.
pub const COMMANDS: usize = 1000;
/// Words, operators and expansions.
pub const TOKENS: usize = 20_000;
pub const ARITHMETIC_BYTES: usize = 1024;
/// Levels of the walk, which goes on through functions, `eval` and `bash -c`.
pub const WALK_DEPTH: usize = 128;
/// Words that one word's braces may make.
pub const BRACE_WORDS: usize = 1024;
pub const VARIABLES: usize = 128;
pub const PATH_BYTES: usize = 4096;

/// What a command or a word costs beside its bytes.
pub const STEP: usize = 64;

/// Loops and variables multiply text, so the walk may handle only this many bytes in all.
pub fn work(line_bytes: usize) -> usize {
    (4 << 20) + 8 * line_bytes.min(LINE_BYTES)
}
