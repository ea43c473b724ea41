//! The certificate authorities that every client trusts beside the system's: toolsweep's own HTTP
//! clients, the package clients in the fetch container, and the image's build.

use std::{collections::BTreeSet, env, fs, path::PathBuf, sync::OnceLock};

const VARIABLES: [&str; 4] = [
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
];

static FROM_SETTINGS: OnceLock<PathBuf> = OnceLock::new();

/// Adds the file that npm's `cafile` names. It holds for the whole process, as the variables do.
pub fn add_file(path: PathBuf) {
    let _ = FROM_SETTINGS.set(path);
}

/// The files that the user named.
pub fn named_files() -> impl Iterator<Item = PathBuf> {
    let named = VARIABLES
        .into_iter()
        .filter_map(env::var_os)
        .map(PathBuf::from);
    named.chain(FROM_SETTINGS.get().cloned())
}

/// Each certificate in PEM, once, and no private key. Like Node, it skips an unreadable file.
pub fn certificates_in(files: impl Iterator<Item = PathBuf>) -> BTreeSet<String> {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    let mut certificates = BTreeSet::new();
    for bundle in files.filter_map(|path| fs::read(path).ok()) {
        let bundle = String::from_utf8_lossy(&bundle);
        let bodies = bundle
            .split(BEGIN)
            .skip(1)
            .filter_map(|block| block.split_once(END));
        certificates.extend(bodies.map(|(body, _)| format!("{BEGIN}{body}{END}\n")));
    }
    certificates
}
