//! Where clients keep their configs, and which project a config belongs to.

use std::path::{Path, PathBuf};

/// A `*` stands for each entry of a folder.
const IN_PROJECT: [&str; 4] = [
    ".mcp.json",
    ".vscode/mcp.json",
    ".vscode/settings.json",
    ".zed/settings.json",
];
const IN_PROJECT_AND_HOME: [&str; 9] = [
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".gemini/extensions/*/gemini-extension.json",
    ".continue/mcpServers/*",
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
    ".codex/config.toml",
];
const IN_HOME: [&str; 7] = [
    ".claude.json",
    ".codeium/windsurf/mcp_config.json",
    ".codeium/mcp_config.json",
    ".continue/config.yaml",
    ".continue/config.json",
    ".cline/data/settings/cline_mcp_settings.json",
    ".copilot/mcp-config.json",
];
const IN_APPLICATION_SETTINGS: [&str; 10] = [
    "Claude/claude_desktop_config.json",
    "Code/User/mcp.json",
    "Code/User/settings.json",
    "Code - Insiders/User/mcp.json",
    "Code - Insiders/User/settings.json",
    "*/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "zed/settings.json",
    "goose/config.yaml",
    "opencode/opencode.json",
    "opencode/opencode.jsonc",
];

/// The files that exist where clients keep their configs: the working folder's, then the user's.
pub fn usual_configs() -> Vec<PathBuf> {
    let folder = |variable| {
        std::env::var_os(variable)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let in_home = |path| folder("HOME").map(|home| home.join(path));
    let places: [(_, &[&str]); 8] = [
        (Some(PathBuf::new()), &IN_PROJECT),
        (Some(PathBuf::new()), &IN_PROJECT_AND_HOME),
        (folder("HOME"), &IN_HOME),
        (folder("HOME"), &IN_PROJECT_AND_HOME),
        (folder("CLAUDE_CONFIG_DIR"), &[".claude.json"]),
        (folder("CODEX_HOME"), &["config.toml"]),
        (
            folder("XDG_CONFIG_HOME").or_else(|| in_home(".config")),
            &IN_APPLICATION_SETTINGS,
        ),
        (
            in_home("Library/Application Support"),
            &IN_APPLICATION_SETTINGS,
        ),
    ];
    let mut paths = Vec::new();
    for (folder, patterns) in places {
        paths.extend(
            folder
                .iter()
                .flat_map(|folder| patterns.iter().flat_map(|pattern| matches(folder, pattern))),
        );
    }
    let mut seen = std::collections::HashSet::new();
    paths.retain(|path| {
        path.is_file() && Path::canonicalize(path).is_ok_and(|real| seen.insert(real))
    });
    paths
}

fn matches(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let Some((above, below)) = pattern.split_once('*') else {
        return vec![folder.join(pattern)];
    };
    let entries = folder
        .join(above)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| {
        let mut path = entry.path();
        path.extend(below.split('/').skip(1));
        path
    }));
    paths.sort();
    paths
}

/// The project of a config that stands in one. For any other, it is the working folder.
pub fn workspace_of(config: &Path) -> PathBuf {
    let config = std::path::absolute(config).unwrap_or_default();
    let project = IN_PROJECT
        .iter()
        .chain(&IN_PROJECT_AND_HOME)
        .find_map(|pattern| {
            let steps = Vec::from_iter(pattern.split('/'));
            let is_match = steps
                .iter()
                .rev()
                .zip(config.iter().rev())
                .all(|(step, name)| *step == "*" || *step == name);
            config.ancestors().nth(steps.len()).filter(|_| is_match)
        });
    let is_the_users = |folder: &&Path| {
        std::env::home_dir().as_deref() == Some(folder) || folder.ends_with(".config/opencode")
    };
    project.filter(|folder| !is_the_users(folder)).map_or_else(
        || std::env::current_dir().unwrap_or_default(),
        Path::to_owned,
    )
}
