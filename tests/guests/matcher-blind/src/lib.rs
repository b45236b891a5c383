//! A matcher that sees nothing, and panics on a line that contains `panic`.

use svs_sdk::matcher::Script;

svs_sdk::matcher!(analyse);

fn analyse(line: &str) -> Script {
    assert!(!line.contains("panic"), "matcher-blind was told to panic");
    Script {
        commands: Vec::new(),
        operations: Vec::new(),
        effects: Vec::new(),
        final_directory: None,
        opaque: false,
    }
}
