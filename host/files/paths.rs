//! Real paths, for files that need not exist yet.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

/// As in the kernel, so that a loop of links ends.
const MOST_LINKS: u32 = 40;
/// No system opens a longer path, so it names no file.
pub const LONGEST: usize = 4096;

/// Joins `path` to `base`, or to `home` if it starts with `~`.
pub fn absolute(path: &str, base: &Path, home: &Path) -> PathBuf {
    match path.strip_prefix('~') {
        Some("") => home.to_owned(),
        Some(rest) if rest.starts_with('/') => home.join(rest.trim_start_matches('/')),
        _ => base.join(path),
    }
}

/// Resolves symlinks, dangling ones too, and `..` in an absolute path.
pub fn real(path: &Path) -> PathBuf {
    real_below(Path::new("/"), path)
}

/// The same, without looking again at `known`, which is real already.
pub fn real_below(known: &Path, path: &Path) -> PathBuf {
    let (mut resolved, rest) = match path.strip_prefix(known) {
        Ok(rest) => (known.to_owned(), rest),
        Err(_) => (PathBuf::new(), path),
    };
    follow(&mut resolved, rest, &mut 0);
    resolved
}

fn follow(resolved: &mut PathBuf, rest: &Path, links: &mut u32) {
    for component in rest.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            Component::RootDir | Component::Prefix(_) => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                if *links < MOST_LINKS
                    && let Ok(target) = fs::read_link(&resolved)
                {
                    *links += 1;
                    resolved.pop();
                    follow(resolved, &target, links);
                }
            }
        }
    }
}

/// Removes `.` and `..` without asking the file system.
pub fn normal(path: &Path) -> PathBuf {
    let (mut normal, mut no_links_left) = (PathBuf::new(), MOST_LINKS);
    follow(&mut normal, path, &mut no_links_left);
    normal
}

/// The way from `base` to `path`, both absolute and normal.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
