//! Files: directories of our own, locks, real paths, and other people's config files.

mod dir;
mod lock;
pub mod paths;

pub use dir::{Dir, Stamp};
pub use lock::Lock;

use anyhow::{Context, Result, ensure};
use rustix::fs::OFlags;
use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

/// Opens a file that anyone may have put there: a FIFO cannot block it, nor a device flood it.
fn open_regular(path: &Path) -> Result<(File, u64)> {
    let flags = OFlags::NONBLOCK.bits().cast_signed();
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    Ok((file, metadata.len()))
}

/// The whole lines among the last `limit` bytes of a regular file.
pub fn last_lines(path: &Path, limit: u64) -> Result<String> {
    let (mut file, size) = open_regular(path)?;
    let start = file.seek(SeekFrom::Start(size.saturating_sub(limit)))?;
    let mut bytes = Vec::with_capacity((size - start) as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    let torn = if start == 0 { 0 } else { memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len()) };
    Ok(String::from_utf8_lossy(&bytes[torn..]).into_owned())
}

/// Reads a regular file of at most `limit` bytes.
pub fn read_bounded(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (file, size) = open_regular(path)?;
    ensure!(size <= limit, "it has {size} bytes; the limit is {limit}");
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether the file is there with exactly these bytes.
pub fn holds(path: &Path, bytes: &[u8]) -> bool {
    read_bounded(path, bytes.len() as u64).is_ok_and(|found| found == bytes)
}

pub fn is_not_found(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// Replaces a user's file durably, keeping its permissions and any symlink that leads to it.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = paths::real(path);
    let write = || -> io::Result<()> {
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(&target) {
            staged.as_file().set_permissions(old.permissions())?;
        }
        staged.write_all(bytes)?;
        staged.as_file().sync_data()?;
        staged.persist(&target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
