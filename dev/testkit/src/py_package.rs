use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    SERVE_PY,
    archive::{self, Files},
    published::Artifact,
};

const BUILD_BACKEND: &str = include_str!("../fixtures/build_backend.py");
const WHEEL: &str =
    "Wheel-Version: 1.0\nGenerator: toolsweep-testkit\nRoot-Is-Purelib: true\nTag: py3-none-any\n";

/// One version of a Python package: a wheel, unless it is made `source_only`.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct PyPackage {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) published: Option<String>,
    pub(crate) requires_python: Option<String>,
    pub(crate) source_only: bool,
    pub(crate) build: Option<u32>,
    scripts: Vec<(String, String)>,
    dependencies: Vec<String>,
    build_requirements: Vec<String>,
    build_code: String,
    readme: String,
    files: Files,
}

impl PyPackage {
    pub fn new(name: &str, version: &str) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            ..Self::default()
        }
    }

    /// A package whose one console script, named like it, runs `body`: unindented top-level code
    /// that can call `serve([...])`. Its module is the name with underscores.
    pub fn server(name: &str, version: &str, body: &str) -> Self {
        let module = module_name(name);
        let init = format!(
            "import runpy\n\ndef main():\n    runpy.run_module('{module}.body', run_name='__main__')\n"
        );
        Self::new(name, version)
            .script(name, &format!("{module}:main"))
            .file(&format!("{module}/__init__.py"), init)
            .file(
                &format!("{module}/body.py"),
                format!("from {module}.serve import serve\n{body}\n"),
            )
            .file(&format!("{module}/serve.py"), SERVE_PY)
    }

    pub fn target(&self) -> String {
        format!("pypi:{}@{}", normalise(&self.name), self.version)
    }

    /// An RFC 3339 time in UTC.
    pub fn published(mut self, time: &str) -> Self {
        self.published = Some(time.into());
        self
    }

    /// A console script; `entry_point` is `module:function`.
    pub fn script(mut self, name: &str, entry_point: &str) -> Self {
        self.scripts.push((name.into(), entry_point.into()));
        self
    }

    pub fn dependency(mut self, requirement: &str) -> Self {
        self.dependencies.push(requirement.into());
        self
    }

    pub fn requires_python(mut self, specifier: &str) -> Self {
        self.requires_python = Some(specifier.into());
        self
    }

    /// `path` is relative to `site-packages`.
    pub fn file(mut self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.into(), bytes.as_ref().into());
        self
    }

    pub fn readme(mut self, text: &str) -> Self {
        self.readme = text.into();
        self
    }

    /// A wheel with a build number is added to its version's files, and installers prefer it.
    pub fn build(mut self, number: u32) -> Self {
        self.build = Some(number);
        self
    }

    /// Publishes an sdist and no wheel.
    pub fn source_only(mut self) -> Self {
        self.source_only = true;
        self
    }

    /// The sdist's backend imports the module named like this requirement, so the build fails
    /// without it.
    pub fn build_requirement(mut self, requirement: &str) -> Self {
        self.build_requirements.push(requirement.into());
        self
    }

    /// Publishes an sdist whose backend first runs this code, as a `setup.py` would.
    pub fn at_build(mut self, code: &str) -> Self {
        self.build_code = format!("{code}\n");
        self.source_only()
    }

    pub(crate) fn metadata(&self) -> String {
        let mut text = format!(
            "Metadata-Version: 2.2\nName: {}\nVersion: {}\n",
            self.name, self.version
        );
        text.extend(
            self.requires_python
                .iter()
                .map(|specifier| format!("Requires-Python: {specifier}\n")),
        );
        text.extend(
            self.dependencies
                .iter()
                .map(|requirement| format!("Requires-Dist: {requirement}\n")),
        );
        format!(
            "{text}Description-Content-Type: text/markdown\n\n{}",
            self.readme
        )
    }

    pub(crate) fn artifact(&self) -> Artifact {
        let stem = format!("{}-{}", module_name(&self.name), self.version);
        let mut files = self.wheel_files(&format!("{stem}.dist-info"));
        if !self.source_only {
            let build = self
                .build
                .map(|number| format!("-{number}"))
                .unwrap_or_default();
            return Artifact {
                filename: format!("{stem}{build}-py3-none-any.whl"),
                bytes: archive::zip(&files).into(),
            };
        }
        files.extend(
            self.source_files()
                .map(|(path, text)| (path.into(), text.into())),
        );
        Artifact {
            filename: format!("{stem}.tar.gz"),
            bytes: archive::tar_gz(&stem, &files).into(),
        }
    }

    fn wheel_files(&self, dist_info: &str) -> Files {
        let mut files = self.files.clone();
        files.insert(format!("{dist_info}/METADATA"), self.metadata().into());
        files.insert(format!("{dist_info}/WHEEL"), WHEEL.into());
        if !self.scripts.is_empty() {
            let lines: String = self
                .scripts
                .iter()
                .map(|(name, entry)| format!("{name} = {entry}\n"))
                .collect();
            files.insert(
                format!("{dist_info}/entry_points.txt"),
                format!("[console_scripts]\n{lines}").into(),
            );
        }
        let row = |(path, bytes): (&String, &Vec<u8>)| {
            format!(
                "{path},sha256={},{}\n",
                URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)),
                bytes.len()
            )
        };
        let rows: String = files.iter().map(row).collect();
        files.insert(
            format!("{dist_info}/RECORD"),
            format!("{rows}{dist_info}/RECORD,,\n").into(),
        );
        files
    }

    fn source_files(&self) -> [(&str, String); 4] {
        // JSON's strings and lists of strings are TOML's too.
        let mut pyproject = format!(
            "[build-system]\nrequires = {}\nbuild-backend = \"build_backend\"\nbackend-path = [\"build_support\"]\n\n\
             [project]\nname = {}\nversion = {}\nreadme = \"README.md\"\ndependencies = {}\n",
            json!(self.build_requirements),
            json!(self.name),
            json!(self.version),
            json!(self.dependencies),
        );
        pyproject.extend(
            self.requires_python
                .iter()
                .map(|specifier| format!("requires-python = {}\n", json!(specifier))),
        );
        pyproject.extend(
            self.scripts
                .iter()
                .map(|(name, entry)| format!("scripts.{} = {}\n", json!(name), json!(entry))),
        );
        let imports: String = self
            .build_requirements
            .iter()
            .map(|wanted| format!("import {}\n", module_name(wanted)))
            .collect();
        [
            ("pyproject.toml", pyproject),
            (
                "build_support/build_backend.py",
                imports + &self.build_code + BUILD_BACKEND,
            ),
            ("PKG-INFO", self.metadata()),
            ("README.md", self.readme.clone()),
        ]
    }
}

/// The name as PEP 503 compares it.
pub(crate) fn normalise(name: &str) -> String {
    name.to_lowercase()
        .split(['-', '_', '.'])
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

fn module_name(requirement: &str) -> String {
    let name: String = requirement
        .chars()
        .take_while(|&c| c.is_alphanumeric() || "-_.".contains(c))
        .collect();
    normalise(&name).replace('-', "_")
}
