//! The folder itself: its format version, its locks, and writes that are whole or absent.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use crate::{Error, Result, error::At};

const FORMAT: u32 = 1;
const FORMAT_FILE: &str = "format";
const FORMAT_PREFIX: &str = "toolsweep-data ";
const FORMAT_DRAFT: &str = ".toolsweep-format-";
const TABLES_LOCK: &str = "tables.lock";
const TABLE_DRAFTS: &str = "index/tmp";
const READERS_LOCK: &str = "readers.lock";

/// A data folder, for reading. Clones share one list of damage.
#[derive(Debug, Clone)]
pub struct DataFolder {
    root: PathBuf,
    damage: Arc<Mutex<BTreeSet<String>>>,
}

/// The right to write either the snapshots or the tables of a data folder. It ends with its last
/// clone, or with the process.
#[derive(Debug, Clone)]
pub struct WriteLock {
    pub(crate) folder: DataFolder,
    held: Arc<Held>,
}

#[derive(Debug)]
struct Held {
    file: File,
    draft_folder: PathBuf,
    drafts: AtomicU64,
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is just starting shares the descriptor.
        let _ = self.file.unlock();
    }
}

impl DataFolder {
    /// Opens the folder, or makes one where there is nothing or an empty folder.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let root = path.as_ref();
        fs::create_dir_all(root).at(root)?;
        if is_unused(root)? {
            let draft = root.join(format!("{FORMAT_DRAFT}{}", std::process::id()));
            let text = format!("{FORMAT_PREFIX}{FORMAT}\n");
            write_through(&draft, &root.join(FORMAT_FILE), text.as_bytes())?;
        }
        Self::open(root)
    }

    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let root = path.as_ref().to_owned();
        let file = root.join(FORMAT_FILE);
        if !file.try_exists().at(&root)? {
            return Err(if is_unused(&root)? {
                Error::NoFolder(root)
            } else {
                Error::NotOurs(root)
            });
        }
        let bytes = if file.is_file() {
            fs::read(&file).at(&file)?
        } else {
            Vec::new()
        };
        let text = String::from_utf8_lossy(&bytes);
        let version = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix(FORMAT_PREFIX)?.parse().ok());
        match version {
            Some(1..=FORMAT) => Ok(Self {
                root,
                damage: Arc::default(),
            }),
            Some(found @ 1..) => Err(Error::NewerFormat {
                path: root,
                found,
                known: FORMAT,
            }),
            _ if root.join(super::snapshot::FOLDER).is_dir() => {
                Err(Error::damaged(&file, "it names no format version"))
            }
            _ => Err(Error::NotOurs(root)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// For a sweep, a crawl or an import. Only one of them runs at a time, and no other command
    /// takes this lock.
    pub fn lock(&self) -> Result<WriteLock> {
        self.take_lock("lock", "tmp", File::try_lock)
    }

    /// Waits for any other update of the tables to end.
    pub fn lock_tables(&self) -> Result<WriteLock> {
        self.take_lock(TABLES_LOCK, TABLE_DRAFTS, |file| {
            file.lock().map_err(TryLockError::Error)
        })
    }

    pub(crate) fn try_lock_tables(&self) -> Result<WriteLock> {
        self.take_lock(TABLES_LOCK, TABLE_DRAFTS, File::try_lock)
    }

    /// While this is open, no file of the tables is removed. A folder that is read-only needs none.
    pub(crate) fn keep_table_files(&self) -> Option<File> {
        self.lock_file(READERS_LOCK)
            .ok()
            .filter(|file| file.lock_shared().is_ok())
    }

    /// `None` while any command reads the tables.
    pub(crate) fn exclude_readers(&self) -> Option<File> {
        self.lock_file(READERS_LOCK)
            .ok()
            .filter(|file| file.try_lock().is_ok())
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.root.join(name);
        File::options()
            .create(true)
            .append(true)
            .open(&path)
            .at(&path)
    }

    fn take_lock(
        &self,
        name: &str,
        drafts: &str,
        take: fn(&File) -> Result<(), TryLockError>,
    ) -> Result<WriteLock> {
        let file = self.lock_file(name)?;
        match take(&file) {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::Locked(self.root.clone())),
            Err(TryLockError::Error(cause)) => return Err(cause).at(&self.root.join(name)),
        }
        let draft_folder = self.root.join(drafts);
        if draft_folder.exists() {
            fs::remove_dir_all(&draft_folder).at(&draft_folder)?;
        }
        fs::create_dir_all(&draft_folder).at(&draft_folder)?;
        Ok(WriteLock {
            folder: self.clone(),
            held: Arc::new(Held {
                file,
                draft_folder,
                drafts: AtomicU64::new(0),
            }),
        })
    }

    /// One message for each file that was passed over so far because it could not be read. Show
    /// them.
    pub fn damage(&self) -> Vec<String> {
        self.damage
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .cloned()
            .collect()
    }

    /// Lets work go on without one unreadable file, which `damage` then names.
    pub fn tolerate<T>(&self, read: Result<T>) -> Option<T> {
        let note = |error: Error| {
            self.damage
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(error.to_string());
        };
        read.map_err(note).ok()
    }

    /// The names, sorted and without the suffix, of the files in a subfolder that end with it.
    pub(crate) fn stems(&self, subfolder: &str, suffix: &str) -> Result<Vec<String>> {
        let names = names_in(&self.root.join(subfolder))?;
        let visible = names.iter().filter(|name| !name.starts_with('.'));
        Ok(visible
            .filter_map(|name| Some(name.strip_suffix(suffix)?.to_owned()))
            .collect())
    }
}

impl WriteLock {
    /// A new name on the folder's own disk. The next writer removes whatever is left under it.
    pub(crate) fn draft(&self) -> PathBuf {
        self.held
            .draft_folder
            .join(self.held.drafts.fetch_add(1, Ordering::Relaxed).to_string())
    }

    /// After a crash or a power cut, the file is whole: either as it was, or as given here.
    pub(crate) fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        write_through(&self.draft(), path, bytes)
    }
}

fn write_through(draft: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let written = File::create(draft).and_then(|mut file| {
        file.write_all(bytes)?;
        file.sync_all()
    });
    written
        .at(path)
        .and_then(|()| move_into_place(draft, path))
        .inspect_err(|_| {
            let _ = fs::remove_file(draft);
        })
}

pub(crate) fn move_into_place(draft: &Path, path: &Path) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    make_folder(parent).at(parent)?;
    fs::rename(draft, path)
        .and_then(|()| sync_folder(parent))
        .at(path)
}

fn make_folder(path: &Path) -> std::io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    make_folder(parent)?;
    fs::create_dir_all(path)?;
    sync_folder(parent)
}

fn sync_folder(path: &Path) -> std::io::Result<()> {
    // Windows cannot open a folder as a file.
    if cfg!(unix) {
        File::open(path)?.sync_all()
    } else {
        Ok(())
    }
}

/// Sorted. A folder that does not exist has none.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.at(folder)?,
    };
    let names =
        entries.map(|entry| Ok(entry.at(folder)?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// A fresh volume has a `lost+found`, and a killed `create` may have left its draft.
fn is_unused(root: &Path) -> Result<bool> {
    let harmless = |name: &String| {
        name == "lost+found" || name == ".DS_Store" || name.starts_with(FORMAT_DRAFT)
    };
    Ok(names_in(root)?.iter().all(harmless))
}
