//! Files of lines that only grow. Each has its own lock, so any command may add to one beside a
//! sweep.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, ErrorKind, Write},
    os::unix::fs::FileExt,
    path::Path,
};

/// When this returns, the lines are on disk.
pub(crate) fn append(path: &Path, lines: &str) -> io::Result<()> {
    let mut file = File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)?;
    file.lock()?;
    let mut last = [b'\n'];
    if let Some(at) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, at)?;
    }
    let after_torn_line = if last == [b'\n'] { "" } else { "\n" };
    file.write_all(format!("{after_torn_line}{lines}\n").as_bytes())?;
    file.sync_data()?;
    file.unlock()
}

/// A file that does not exist has no lines.
pub(crate) fn read(path: &Path, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        file => file?,
    };
    BufReader::new(file)
        .split(b'\n')
        .try_for_each(|line| line.map(|line| visit(&line)))
}
