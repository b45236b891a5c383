//! Copies of a peer's files, made before another session may overwrite or discard them.

use super::State;
use crate::{
    files::{self, Stamp},
    project::Place,
    text,
};
use anyhow::{Context, Result};
use std::path::PathBuf;

const FOLDER: &str = "saved";
const MOST_BYTES: u64 = 256 << 20;
const LARGEST_FILE: u64 = 16 << 20;

impl State {
    /// None if there is no content to save. The same content gets the same name.
    pub fn save_copy(&self, place: &Place) -> Result<Option<PathBuf>> {
        let path = place.absolute();
        if !path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            return Ok(None);
        }
        let bytes = files::read_bounded(&path, LARGEST_FILE).context("it cannot be copied")?;
        let tail =
            &place.path[place.path.ceil_char_boundary(place.path.len().saturating_sub(100))..];
        let name = format!("{}-{}", &text::sha256(&bytes)[..12], text::stem(tail));
        let folder = self.ensure_folder(FOLDER)?;
        folder.replace(&name, &bytes)?;
        Ok(Some(folder.path().join(name)))
    }

    /// Removes copies that are too old, and the oldest of the rest while there are too many bytes.
    pub fn trim_copies(&self) {
        if let Some(folder) = self.folder(FOLDER) {
            folder.trim(self.now, self.thresholds.delete, MOST_BYTES, Stamp::modified);
        }
    }
}
