//! Processes, as `/proc` shows them.

use std::{fs, io::Read, os::unix::fs::MetadataExt, path::Path, sync::LazyLock};

/// None for a zombie too.
pub fn start_and_name(pid: u32) -> Option<(u64, String)> {
    let mut buffer = [0; 1024];
    let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut buffer).ok()?;
    let stat = String::from_utf8_lossy(&buffer[..length]);
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let mut fields = rest.split(' ');
    if matches!(fields.next()?, "Z" | "X") {
        return None;
    }
    // The start time is field 22, and the state was field 3.
    Some((fields.nth(18)?.parse().ok()?, name.to_owned()))
}

/// The process exists, but a sandbox or `hidepid` keeps us from reading about it.
pub fn is_hidden(pid: u32) -> bool {
    super::exists(pid) && fs::File::open(Path::new("/proc").join(format!("{pid}/stat"))).is_err()
}

pub fn parent(pid: u32) -> Option<u32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
}

pub fn pid_namespace() -> Option<u64> {
    static OURS: LazyLock<Option<u64>> =
        LazyLock::new(|| fs::metadata("/proc/self/ns/pid").ok().map(|link| link.ino()));
    *OURS
}

pub fn arguments(pid: u32) -> Vec<String> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
}

pub fn tune_engine(_: &mut wasmtime::Config) {}
