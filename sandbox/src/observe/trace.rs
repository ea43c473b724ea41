//! Reads one line of strace's output. A package chooses the strings in it, and strace escapes them.

/// A path as a call named it, with the folder that it is relative to if the call says.
#[derive(Debug, Clone, PartialEq)]
pub struct Named {
    pub folder: Option<String>,
    pub path: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Both,
    Write,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Syscall {
    Open {
        file: Named,
        access: Access,
        /// The file's real path. `None` if it was not opened.
        opened: Option<String>,
    },
    Remove(Named),
    /// A rename, or a hard link, which leaves the old name.
    Move {
        from: Named,
        to: Named,
        keeps_old: bool,
    },
    Exec {
        program: Named,
        args: Vec<String>,
        is_missing: bool,
    },
    Spawn {
        child: u32,
        is_thread: bool,
    },
    ChangeFolder(Named),
    /// It sent a signal to this process, or tried to take it over.
    Aim(u32),
    /// strace could not read the process's memory.
    Unreadable,
}

/// The process, and its call. `None` for a line that says nothing of interest.
pub fn parse(line: &str) -> Option<(u32, Syscall)> {
    let (pid, rest) = line.split_once(' ')?;
    let (name, rest) = rest.trim_start().split_once('(')?;
    let call = Arguments::read(rest)?;
    Some((pid.parse().ok()?, call.meaning(name)?))
}

#[derive(Default)]
struct Arguments<'a> {
    /// Each string, with the descriptor's path that came just before it.
    strings: Vec<Named>,
    /// A descriptor's path that no string followed.
    last_folder: Option<String>,
    /// All that is outside strings and paths, such as flags.
    bare: String,
    result: &'a str,
}

impl<'a> Arguments<'a> {
    fn read(mut rest: &'a str) -> Option<Self> {
        let (mut found, mut depth) = (Self::default(), 0);
        loop {
            let at = rest.find(['"', '<', '(', ')'])?;
            found.bare += &rest[..at];
            let mark = rest.as_bytes()[at];
            rest = &rest[at + 1..];
            match mark {
                b'"' => found.strings.push(Named {
                    path: unescape(&mut rest, b'"')?,
                    folder: found.last_folder.take(),
                }),
                // `1<<3` is a flag, and `<unfinished ...>` a remark.
                b'<' if rest.starts_with('/') => {
                    found.last_folder = Some(unescape(&mut rest, b'>')?);
                }
                b'(' => depth += 1,
                b')' if depth > 0 => depth -= 1,
                b')' => {
                    found.result = rest.trim_start().strip_prefix("= ")?;
                    return Some(found);
                }
                _ => {}
            }
        }
    }

    fn meaning(self, name: &str) -> Option<Syscall> {
        let has_failed = self.result.starts_with(['-', '?']);
        let has = |flag| self.bare.contains(flag);
        let mut strings = self.strings.iter().cloned();
        if matches!(name, "clone" | "clone3" | "fork" | "vfork") {
            return Some(Syscall::Spawn {
                child: self.result.split(' ').next()?.parse().ok()?,
                is_thread: has("CLONE_THREAD"),
            });
        }
        if matches!(name, "kill" | "ptrace" | "process_vm_writev") {
            // Signal 0 only asks whether the process is there.
            let aim = regex!(r"^(?:PTRACE_(?:ATTACH|SEIZE), )?(\d+)(?:$|, [^0])");
            let target = aim
                .captures(&self.bare)
                .filter(|_| !self.result.contains("ESRCH"))?;
            return target[1].parse().ok().map(Syscall::Aim);
        }
        if name == "fchdir" {
            let path = self.last_folder.filter(|_| !has_failed)?;
            return Some(Syscall::ChangeFolder(Named { folder: None, path }));
        }
        let Some(first) = strings.next() else {
            return (!has_failed).then_some(Syscall::Unreadable);
        };
        Some(match name {
            "open" | "openat" | "openat2" if has("O_DIRECTORY") || has("O_PATH") => return None,
            "open" | "openat" | "openat2" => Syscall::Open {
                file: first,
                access: if has("O_WRONLY") || has("O_TRUNC") || has("O_APPEND") || has("O_EXCL") {
                    Access::Write
                } else if has("O_RDWR") {
                    Access::Both
                } else {
                    Access::Read
                },
                opened: self.opened(),
            },
            "creat" | "truncate" | "symlink" | "symlinkat" => Syscall::Open {
                file: strings.next().unwrap_or(first),
                access: Access::Write,
                opened: self.opened(),
            },
            "unlink" | "unlinkat" if !self.result.contains("ENOENT") => Syscall::Remove(first),
            "rename" | "renameat" | "renameat2" | "link" | "linkat" if !has_failed => {
                Syscall::Move {
                    from: first,
                    to: strings.next()?,
                    keeps_old: name.starts_with("link"),
                }
            }
            "execve" | "execveat" => Syscall::Exec {
                program: first,
                args: strings.skip(1).map(|arg| arg.path).collect(),
                is_missing: self.result.contains("ENOENT"),
            },
            "chdir" if !has_failed => Syscall::ChangeFolder(first),
            _ => return None,
        })
    }

    fn opened(&self) -> Option<String> {
        let (descriptor, mut path) = self.result.split_once('<')?;
        descriptor.parse::<u32>().ok()?;
        unescape(&mut path, b'>')
    }
}

/// Takes the text up to `end` from the front, and undoes its C escapes.
fn unescape(rest: &mut &str, end: u8) -> Option<String> {
    let (text, mut bytes, mut at) = (rest.as_bytes(), Vec::new(), 0);
    while *text.get(at)? != end {
        if text[at] != b'\\' {
            bytes.push(text[at]);
            at += 1;
            continue;
        }
        let octal = (text[at + 1..].iter().take(3))
            .take_while(|byte| matches!(byte, b'0'..=b'7'))
            .count();
        bytes.push(match *text.get(at + 1)? {
            _ if octal > 0 => u8::from_str_radix(rest.get(at + 1..at + 1 + octal)?, 8).ok()?,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 0x0b,
            b'f' => 0x0c,
            other => other,
        });
        at += 1 + octal.max(1);
    }
    *rest = rest.get(at + 1..)?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn named(folder: Option<&str>, path: &str) -> Named {
        Named {
            folder: folder.map(str::to_owned),
            path: path.to_owned(),
        }
    }

    #[test]
    fn each_kind_of_call_is_read() {
        let open = |access, opened: Option<&str>| Syscall::Open {
            file: named(Some("/w"), "a"),
            access,
            opened: opened.map(str::to_owned),
        };
        for (call, expected) in [
            (
                r#"openat(AT_FDCWD</w>, "a", O_RDONLY|O_CLOEXEC) = 3</real\76 (x)>"#,
                Some(open(Access::Read, Some("/real> (x)"))),
            ),
            (
                r#"openat(4</w>, "a", O_RDWR|O_CREAT, 0644)  = -1 EROFS (Read-only file system)"#,
                Some(open(Access::Both, None)),
            ),
            (
                r#"execve("/bin/sh", ["x", "-c", "a \"b\"\n"...], 0x7f /* 9 vars */) = 0"#,
                Some(Syscall::Exec {
                    program: named(None, "/bin/sh"),
                    args: vec!["-c".into(), "a \"b\"\n".into()],
                    is_missing: false,
                }),
            ),
            (
                "clone3({flags=CLONE_VM|CLONE_THREAD} => {parent_tid=[9]}, 88) = 9",
                Some(Syscall::Spawn {
                    child: 9,
                    is_thread: true,
                }),
            ),
            (
                "openat(AT_FDCWD, 0x7ffd10, O_RDONLY) = 3",
                Some(Syscall::Unreadable),
            ),
            ("kill(1, SIGKILL) = 0", Some(Syscall::Aim(1))),
            ("kill(1, 0) = 0", None),
            ("kill(-9, SIGTERM) = 0", None),
            (
                "ptrace(PTRACE_ATTACH, 8) = -1 EPERM (INJECTED)",
                Some(Syscall::Aim(8)),
            ),
            ("openat(AT_FDCWD, 0x1, O_RDONLY) = -1 EFAULT (Bad)", None),
            (r#"unlink("a") = -1 ENOENT (No such file)"#, None),
        ] {
            let parsed = parse(&format!("7     {call}"));
            assert_eq!(parsed, expected.map(|call| (7, call)), "{call}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_name_changes_what_a_call_means(name in r#"(O_DIRECTORY|\) = -1 ENOENT|["<>()\\\n]|\PC){1,8}"#) {
            let escape = |byte: u8| match byte {
                b'"' | b'\\' => format!("\\{}", char::from(byte)),
                b' '..=b'~' if byte != b'>' => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            let escaped: String = name.bytes().map(escape).collect();
            let line = format!(r#"7 openat(3</{escaped}>, "{escaped}", O_WRONLY) = 4</{escaped}>"#);
            let path = format!("/{name}");
            let expected = Syscall::Open { file: named(Some(&path), &name), access: Access::Write, opened: Some(path) };
            prop_assert_eq!(parse(&line), Some((7, expected)));
        }

        #[test]
        fn no_line_panics(line in r#"1 (openat|execve|clone)\((["<>()\\=/ 7]|\PC){0,30}"#) {
            parse(&line);
        }
    }
}
