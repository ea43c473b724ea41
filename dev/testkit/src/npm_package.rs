use serde_json::{Value, json};

use crate::{
    SERVE_JS,
    archive::{self, Files},
    published::Artifact,
};

/// One version of an npm package.
#[derive(Debug, Clone)]
#[must_use]
pub struct NpmPackage {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) published: Option<String>,
    pub(crate) manifest: Value,
    pub(crate) files: Files,
}

impl NpmPackage {
    pub fn new(name: &str, version: &str) -> Self {
        let manifest = json!({"name": name, "version": version});
        Self {
            name: name.into(),
            version: version.into(),
            published: None,
            manifest,
            files: Files::new(),
        }
    }

    /// A package whose one `bin`, named like it without the scope, runs `body`: CommonJS that can
    /// call `serve([...])`.
    pub fn server(name: &str, version: &str, body: &str) -> Self {
        let main =
            format!("#!/usr/bin/env node\nconst {{ serve }} = require(\"./serve.js\");\n{body}\n");
        Self::new(name, version)
            .bin(unscoped(name), "index.js")
            .file("index.js", main)
            .file("serve.js", SERVE_JS)
    }

    pub fn target(&self) -> String {
        format!("npm:{}@{}", self.name, self.version)
    }

    /// An RFC 3339 time in UTC. The version with the newest is tagged `latest`.
    pub fn published(mut self, time: &str) -> Self {
        self.published = Some(time.into());
        self
    }

    pub fn bin(self, name: &str, path: &str) -> Self {
        self.entry("bin", name, path)
    }

    pub fn dependency(self, name: &str, spec: &str) -> Self {
        self.entry("dependencies", name, spec)
    }

    pub fn script(self, event: &str, command: &str) -> Self {
        self.entry("scripts", event, command)
    }

    /// Sets any key of `package.json`.
    pub fn manifest(mut self, key: &str, value: Value) -> Self {
        self.manifest[key] = value;
        self
    }

    pub fn file(mut self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.into(), bytes.as_ref().into());
        self
    }

    pub fn readme(self, text: &str) -> Self {
        self.file("README.md", text)
    }

    pub(crate) fn has_install_script(&self) -> bool {
        self.files.contains_key("binding.gyp")
            || ["preinstall", "install", "postinstall"]
                .iter()
                .any(|event| self.manifest["scripts"][event].is_string())
    }

    pub(crate) fn artifact(&self) -> Artifact {
        let mut files = self.files.clone();
        files
            .entry("package.json".into())
            .or_insert_with(|| format!("{:#}\n", self.manifest).into());
        let filename = format!("{}-{}.tgz", unscoped(&self.name), self.version);
        Artifact {
            filename,
            bytes: archive::tar_gz("package", &files).into(),
        }
    }

    fn entry(mut self, table: &str, key: &str, value: &str) -> Self {
        self.manifest[table][key] = value.into();
        self
    }
}

fn unscoped(name: &str) -> &str {
    name.split_once('/').map_or(name, |(_scope, name)| name)
}
