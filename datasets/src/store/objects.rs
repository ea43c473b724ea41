//! Compressed files named by the SHA-256 of their content.
//!
//! A long list that is much like an earlier one is stored as a zstd patch on it. Such a file starts
//! with a skippable frame that names its base. A base is never a patch itself, so a read opens at
//! most two files.

use std::{
    fs,
    io::{self, Read, Write},
    path::PathBuf,
};

use serde::{Serialize, de::DeserializeOwned};
use toolsweep_model::sha256_hex;

use crate::{DataFolder, Error, Result, WriteLock, error::At};

/// A skippable frame's magic number and its length, 64.
const PATCH_MARK: [u8; 8] = [0x50, 0x2A, 0x4D, 0x18, 64, 0, 0, 0];
const LEVEL: i32 = 6;
const MAX_WINDOW_LOG: u32 = 30;
/// Patches grow as a list moves away from its base. Past this share of the base, the list is a new
/// base.
const MAX_PATCH_SHARE: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(crate) enum ObjectKind {
    Offers,
    Parts,
    Dependencies,
    Listings,
    Manifests,
}

impl DataFolder {
    fn object_path(&self, kind: ObjectKind, hash: &str) -> Result<PathBuf> {
        let (name, is_large) = match kind {
            ObjectKind::Offers => ("offers", true),
            ObjectKind::Parts => ("parts", true),
            ObjectKind::Dependencies => ("dependencies", true),
            ObjectKind::Listings => ("listings", false),
            ObjectKind::Manifests => ("manifests", false),
        };
        let folder = self.path().join(name);
        if hash.len() != 64 || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::damaged(&folder, format!("`{hash}` is not a hash")));
        }
        Ok(if is_large {
            folder.join(&hash[..2])
        } else {
            folder
        }
        .join(format!("{hash}.json.zst")))
    }

    pub(crate) fn object<T: DeserializeOwned>(&self, kind: ObjectKind, hash: &str) -> Result<T> {
        let path = self.object_path(kind, hash)?;
        serde_json::from_slice(&self.content(kind, hash)?).map_err(|why| Error::damaged(&path, why))
    }

    fn content(&self, kind: ObjectKind, hash: &str) -> Result<Vec<u8>> {
        let stored = self.stored(kind, hash)?;
        let base = match base_of(&stored) {
            Some(base) => self.unpack(kind, base, &self.stored(kind, base)?, &[])?,
            None => Vec::new(),
        };
        self.unpack(kind, hash, &stored, &base)
    }

    fn stored(&self, kind: ObjectKind, hash: &str) -> Result<Vec<u8>> {
        let path = self.object_path(kind, hash)?;
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(Error::damaged(&path, "it is missing"))
            }
            read => read.at(&path),
        }
    }

    fn unpack(&self, kind: ObjectKind, hash: &str, stored: &[u8], base: &[u8]) -> Result<Vec<u8>> {
        let path = self.object_path(kind, hash)?;
        let frame = if base_of(stored).is_some() {
            &stored[PATCH_MARK.len() + 64..]
        } else {
            stored
        };
        let content = decompress(frame, base).map_err(|why| Error::damaged(&path, why))?;
        match sha256_hex(&content) == hash {
            true => Ok(content),
            false => Err(Error::damaged(&path, "its content does not match its hash")),
        }
    }

    /// The content as a patch on the base of `like`, where that base is sound and the patch is
    /// small.
    fn patch(&self, kind: ObjectKind, content: &[u8], like: &str) -> Option<Vec<u8>> {
        let stored = self.stored(kind, like).ok()?;
        let base_hash = base_of(&stored).unwrap_or(like);
        let stored_base = self.stored(kind, base_hash).ok()?;
        let base = self.unpack(kind, base_hash, &stored_base, &[]).ok()?;
        let patch = [
            PATCH_MARK.as_slice(),
            base_hash.as_bytes(),
            &compress_on(&base, content).ok()?,
        ]
        .concat();
        (patch.len() * MAX_PATCH_SHARE <= stored_base.len()).then_some(patch)
    }
}

impl WriteLock {
    /// Stores the value once and gives its hash. `like` is an object that it probably resembles.
    pub(crate) fn put(
        &self,
        kind: ObjectKind,
        value: &impl Serialize,
        like: Option<&str>,
    ) -> Result<String> {
        let content = serde_json::to_vec(value).at(self.folder.path())?;
        let hash = sha256_hex(&content);
        // Reading it back, where looking for the file would do, is what mends a damaged copy.
        if self.folder.content(kind, &hash).is_err() {
            let path = self.folder.object_path(kind, &hash)?;
            // A damaged file may be the base of others, so it must not come back as a patch.
            let like = like.filter(|_| !path.exists());
            let stored = match like.and_then(|like| self.folder.patch(kind, &content, like)) {
                Some(patch) => patch,
                None => zstd::bulk::compress(&content, LEVEL).at(&path)?,
            };
            self.write(&path, &stored)?;
        }
        Ok(hash)
    }
}

fn base_of(stored: &[u8]) -> Option<&str> {
    str::from_utf8(stored.strip_prefix(&PATCH_MARK)?.get(..64)?).ok()
}

fn compress_on(base: &[u8], content: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), LEVEL, base)?;
    encoder.window_log(((base.len() + content.len()).max(1024).ilog2() + 1).min(MAX_WINDOW_LOG))?;
    encoder.long_distance_matching(true)?;
    encoder.set_pledged_src_size(Some(content.len() as u64))?;
    encoder.write_all(content)?;
    encoder.finish()
}

fn decompress(frame: &[u8], base: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoder = zstd::Decoder::with_ref_prefix(frame, base)?;
    decoder.window_log_max(MAX_WINDOW_LOG)?;
    // With room for all of it, the decoder needs no buffer of its own.
    let size = zstd::zstd_safe::get_frame_content_size(frame)
        .ok()
        .flatten();
    let mut content = vec![0; size.unwrap_or(0).min(1 << MAX_WINDOW_LOG) as usize];
    decoder.read_exact(&mut content)?;
    decoder.read_to_end(&mut content)?;
    Ok(content)
}
