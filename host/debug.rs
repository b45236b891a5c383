//! `SVS_DEBUG=1`: why a call passed or did not, on stderr.

use std::{io::Write, sync::LazyLock};

pub static ENABLED: LazyLock<bool> = LazyLock::new(|| {
    std::env::var_os("SVS_DEBUG").is_some_and(|value| !value.is_empty() && value != "0")
});

pub fn print(line: &str) {
    _ = writeln!(std::io::stderr(), "svs-host: {}", crate::text::plain(line));
}

/// Like `format!`; the arguments are evaluated only when the trace is on.
macro_rules! debug {
    ($($argument:tt)*) => {
        if *$crate::debug::ENABLED {
            $crate::debug::print(&format!($($argument)*));
        }
    };
}

pub(crate) use debug;
