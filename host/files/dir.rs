//! A directory of our own. It is held open and no name in it is followed if it is a symlink, so
//! nothing that a cloned repository plants there can lead a write elsewhere.

use crate::{clock::Time, os};
use anyhow::{Context, Result, ensure};
use rustix::{
    fs::{self as unix, AtFlags, FileType, Mode, OFlags, Stat},
    io::Errno,
};
use serde::{Deserialize, Serialize};
use std::{
    cmp::Reverse,
    fs::{DirBuilder, File},
    io::{self, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::fs::{DirBuilderExt, FileExt},
    },
    path::{Path, PathBuf},
    time::Duration,
};

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);
const FILE: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);
const OWNER_ONLY: Mode = Mode::RUSR.union(Mode::WUSR);
/// A directory may be deleted again before it is opened.
const MOST_CREATIONS: u32 = 4;
/// After this, a temporary file is abandoned even if some process has its writer's pid.
const LONGEST_WRITE: Duration = Duration::from_secs(600);

pub struct Dir {
    fd: OwnedFd,
    path: PathBuf,
}

/// Differs whenever a file has changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified_ns: i64,
    pub changed_ns: i64,
}

impl Stamp {
    /// Follows symlinks. None if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        unix::stat(path).ok().map(Self::from)
    }

    pub fn of_open(file: &File) -> io::Result<Self> {
        Ok(unix::fstat(file)?.into())
    }

    pub fn modified(self) -> Time {
        Time::from_millis(self.modified_ns / 1_000_000)
    }

    pub fn changed(self) -> Time {
        Time::from_millis(self.changed_ns / 1_000_000)
    }
}

impl From<Stat> for Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the field types differ between systems")]
    fn from(stat: Stat) -> Self {
        let nanos = |seconds: i64, part| seconds.saturating_mul(1_000_000_000).saturating_add(part);
        Self {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            modified_ns: nanos(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed_ns: nanos(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }
}

impl Dir {
    /// Opens a directory whose last component is no symlink.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { fd: unix::open(path, DIRECTORY, Mode::empty())?, path: path.to_owned() })
    }

    /// The same, creating it and its parents if need be.
    pub fn create(path: &Path) -> Result<Self> {
        let create = || DirBuilder::new().recursive(true).mode(0o700).create(path);
        let retry = |opened: io::Result<Self>, _| {
            opened.or_else(|_| create().and_then(|()| Self::open(path)))
        };
        (0..MOST_CREATIONS)
            .fold(Self::open(path), retry)
            .with_context(|| format!("cannot use {} as a directory", path.display()))
    }

    /// The same, refusing a directory that another user could write to.
    pub fn private(path: &Path) -> Result<Self> {
        let dir = Self::create(path)?;
        let stat = unix::fstat(&dir.fd)?;
        ensure!(
            stat.st_uid == rustix::process::geteuid().as_raw() && stat.st_mode & 0o022 == 0,
            "other users can write to {}; remove it, or make it yours with mode 700",
            path.display()
        );
        Ok(dir)
    }

    pub fn make_private(&self) -> io::Result<()> {
        Ok(unix::fchmod(&self.fd, Mode::RWXU)?)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The subdirectory, if it exists.
    pub fn child(&self, name: &str) -> Option<Self> {
        self.open_child(name).ok()
    }

    /// The subdirectory, created in place of whatever else has its name.
    pub fn ensure_child(&self, name: &str) -> Result<Self> {
        let create = |error| {
            if error != Errno::NOENT {
                self.remove(name);
            }
            match unix::mkdirat(&self.fd, name, Mode::RWXU) {
                Ok(()) | Err(Errno::EXIST) => self.open_child(name),
                Err(error) => Err(error),
            }
        };
        self.writing(name, self.open_child(name).or_else(create).map_err(Into::into))
    }

    fn open_child(&self, name: &str) -> Result<Self, Errno> {
        let fd = unix::openat(&self.fd, name, DIRECTORY, Mode::empty())?;
        Ok(Self { fd, path: self.path.join(name) })
    }

    /// In no order.
    pub fn names(&self) -> Vec<String> {
        self.each_name().collect()
    }

    /// How many names it has, if no more than `most`.
    pub fn count(&self, most: usize) -> usize {
        self.each_name().take(most).count()
    }

    fn each_name(&self) -> impl Iterator<Item = String> {
        let entries = unix::Dir::read_from(&self.fd).into_iter().flatten().map_while(Result::ok);
        entries
            .filter_map(|entry| entry.file_name().to_str().ok().map(str::to_owned))
            .filter(|name| name != "." && name != "..")
    }

    pub fn stamp(&self, name: &str) -> Option<Stamp> {
        unix::statat(&self.fd, name, AtFlags::SYMLINK_NOFOLLOW).ok().map(Stamp::from)
    }

    /// For reading. None if it is missing or a symlink.
    pub fn file(&self, name: &str) -> Option<File> {
        unix::openat(&self.fd, name, FILE, Mode::empty()).ok().map(File::from)
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        // Through `take`, so that it asks for no size first: most of these files are small.
        let mut bytes = Vec::with_capacity(8 << 10);
        self.file(name)?.take(u64::MAX).read_to_end(&mut bytes).ok().map(|_| bytes)
    }

    /// For reading and appending, created in place of a symlink if need be.
    pub fn ensure_file(&self, name: &str) -> Result<File> {
        let flags = FILE | OFlags::RDWR | OFlags::APPEND | OFlags::CREATE;
        let open = || unix::openat(&self.fd, name, flags, OWNER_ONLY);
        let opened = open().or_else(|error| match error {
            Errno::LOOP | Errno::ISDIR if self.remove_all(name) => open(),
            _ => Err(error),
        });
        self.writing(name, opened.map(File::from).map_err(Into::into))
    }

    /// Adds whole lines in one write, after ending a line that a killed writer left torn.
    /// Returns the file's new size.
    pub fn append(&self, name: &str, lines: &[u8]) -> Result<u64> {
        let mut file = self.ensure_file(name)?;
        let mut append = || {
            let size = Stamp::of_open(&file)?.size;
            let mut last = [b'\n'];
            if size > 0 {
                file.read_at(&mut last, size - 1)?;
            }
            let bytes = [if last == [b'\n'] { &[][..] } else { b"\n" }, lines].concat();
            file.write_all(&bytes).map(|()| size + bytes.len() as u64)
        };
        self.writing(name, append())
    }

    /// Carries over what a script, which takes no lock, has added to `replaced` since it was read.
    pub fn append_rest(&self, name: &str, mut replaced: &File) -> Result<()> {
        let mut late = Vec::new();
        if replaced.read_to_end(&mut late)? > 0 {
            self.append(name, &late)?;
        }
        Ok(())
    }

    /// A reader sees the old bytes or the new, never a mix. A power cut may leave the file empty.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.replace_with(name, |file| file.write_all(bytes))
    }

    pub fn replace_with(
        &self,
        name: &str,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let staged = format!("{name}.{}.tmp", std::process::id());
        let replace = || {
            let flags = FILE | OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC;
            fill(&mut unix::openat(&self.fd, &staged, flags, OWNER_ONLY)?.into())?;
            os::move_over(self.fd.as_fd(), &staged, name)
        };
        let result = replace();
        self.remove_all(&staged);
        self.writing(name, result)
    }

    pub fn rename(&self, name: &str, to: &Self, new_name: &str) -> Result<()> {
        to.writing(new_name, unix::renameat(&self.fd, name, &to.fd, new_name).map_err(Into::into))
    }

    /// Whether a file was removed.
    pub fn remove(&self, name: &str) -> bool {
        unix::unlinkat(&self.fd, name, AtFlags::empty()).is_ok()
    }

    /// Whether a file, or a directory with all that is in it, was removed.
    pub fn remove_all(&self, name: &str) -> bool {
        self.remove(name)
            || unix::statat(&self.fd, name, AtFlags::SYMLINK_NOFOLLOW)
                .is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_dir())
                && std::fs::remove_dir_all(self.path.join(name)).is_ok()
    }

    /// Removes what killed writers left, and returns the names of everything else.
    pub fn names_after_tidying(&self, now: Time) -> Vec<String> {
        let mut names = self.names();
        names.retain(|name| {
            let Some(rest) = name.strip_suffix(".tmp") else { return true };
            let writer = rest.rsplit('.').next().and_then(|pid| pid.parse().ok());
            if writer.is_some_and(|pid| !os::exists(pid))
                || self
                    .stamp(name)
                    .is_some_and(|file| now.distance(file.modified()) > LONGEST_WRITE)
            {
                self.remove(name);
            }
            false
        });
        names
    }

    /// Removes files that are older than `longest`, and the oldest of the rest beyond `most_bytes`.
    pub fn trim(&self, now: Time, longest: Duration, most_bytes: u64, date: fn(Stamp) -> Time) {
        let stamped = |name: String| Some((self.stamp(&name)?, name));
        let mut files: Vec<_> =
            self.names_after_tidying(now).into_iter().filter_map(stamped).collect();
        files.sort_by_key(|(file, _)| Reverse(date(*file)));
        let mut total = 0;
        for (file, name) in files {
            total += file.size;
            if total > most_bytes || now.distance(date(file)) > longest {
                self.remove(&name);
            }
        }
    }

    fn writing<T>(&self, name: &str, result: io::Result<T>) -> Result<T> {
        result.with_context(|| format!("cannot write {}", self.path.join(name).display()))
    }
}
