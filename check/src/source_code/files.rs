//! Which files are source code.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use toolsweep_model::regex_bytes;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    Python,
    TypeScript,
    /// Also JavaScript, in which JSX may stand anywhere.
    Tsx,
}

pub(crate) fn language_of(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "py" | "pyw" => Some(Language::Python),
        "ts" | "mts" | "cts" => Some(Language::TypeScript),
        "tsx" | "js" | "jsx" | "mjs" | "cjs" => Some(Language::Tsx),
        _ => None,
    }
}

/// Languages in which MCP servers are written, and which are not read.
fn other_language_of(path: &Path) -> Option<&'static str> {
    Some(
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "go" => "Go",
            "rs" => "Rust",
            "java" => "Java",
            "kt" | "kts" => "Kotlin",
            "scala" => "Scala",
            "groovy" => "Groovy",
            "clj" | "cljs" | "cljc" => "Clojure",
            "cs" => "C#",
            "fs" => "F#",
            "vb" => "Visual Basic",
            "rb" => "Ruby",
            "php" => "PHP",
            "swift" => "Swift",
            "dart" => "Dart",
            "ex" | "exs" => "Elixir",
            "erl" => "Erlang",
            "hs" => "Haskell",
            "ml" => "OCaml",
            "c" | "h" => "C",
            "cc" | "cpp" | "cxx" | "hpp" => "C++",
            "zig" => "Zig",
            "lua" => "Lua",
            "pl" | "pm" => "Perl",
            "r" => "R",
            "jl" => "Julia",
            "ps1" => "PowerShell",
            "ipynb" => "Jupyter notebook",
            _ => return None,
        },
    )
}

/// The name of such a file's language, if the file uses an MCP SDK or speaks the protocol itself.
pub(crate) fn other_mcp_language(path: &Path) -> Result<Option<&'static str>, String> {
    let uses_mcp = regex_bytes!(
        r#"(?imR-u)modelcontextprotocol|tools/list|\b(?:fast|r)_?mcp|\bmcp_?(?:server|tool)|\bmcp(?:::|\.[a-z]+[.(]|\\)|^\W*(?:import|use|using|require|require_once|include|library|alias|open)\b.*mcp|^\s*(?:\w+ )?"[\w./-]*mcp[\w./-]*"\s*$"#
    );
    let bytes = super::decode::bytes(path)?;
    let text = toolsweep_model::text_file::decode(&bytes, None).text;
    Ok(other_language_of(path).filter(|_| uses_mcp.is_match(text.as_bytes())))
}

/// Whether the extension is that of a language in which servers are written.
pub fn is_source(path: &Path) -> bool {
    language_of(path).is_some() || other_language_of(path).is_some()
}

/// The source files under a folder, sorted, and what could not be read, with why.
pub fn source_files(folder: &Path) -> (Vec<PathBuf>, Vec<(PathBuf, String)>) {
    let (mut files, mut unread) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        let entries = entries_once(&folder, &mut seen).unwrap_or_else(|error| {
            unread.push((folder, format!("cannot list the folder: {error}")));
            Vec::new()
        });
        for path in entries {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let wanted = is_source(&path)
                && ![".d.ts", ".d.mts", ".d.cts"]
                    .iter()
                    .any(|end| name.ends_with(end));
            match fs::metadata(&path) {
                Ok(found) if found.is_dir() => {
                    if is_foreign(&path, &name) {
                        continue;
                    }
                    if !path.is_symlink() {
                        folders.push(path);
                    } else if let Some(why) = why_link_is_unread(&path, &seen) {
                        unread.push((path, why));
                    }
                }
                _ if !wanted => {}
                Ok(found) if found.is_file() => files.push(path),
                Ok(_) => unread.push((path, "not a regular file".into())),
                Err(error) => unread.push((path, format!("cannot read the file: {error}"))),
            }
        }
    }
    files.sort();
    unread.sort();
    (files, unread)
}

fn entries_once(folder: &Path, seen: &mut HashSet<PathBuf>) -> io::Result<Vec<PathBuf>> {
    if !seen.insert(folder.canonicalize()?) {
        return Ok(Vec::new());
    }
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect()
}

/// A link into the folder loses nothing. One that leaves it could lead to the whole disk.
fn why_link_is_unread(link: &Path, seen: &HashSet<PathBuf>) -> Option<String> {
    let inside = link
        .canonicalize()
        .is_ok_and(|target| target.ancestors().any(|above| seen.contains(above)));
    (!inside)
        .then(|| "a link to a folder elsewhere, which is not followed; name it as a target".into())
}

fn is_foreign(folder: &Path, name: &str) -> bool {
    name.starts_with('.')
        || matches!(
            name,
            "node_modules" | "__pycache__" | "site-packages" | "venv"
        )
        || folder.join("CACHEDIR.TAG").exists()
        || folder.join("pyvenv.cfg").exists()
        || folder.join("conda-meta").exists()
}
