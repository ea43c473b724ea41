use std::path::{Path, PathBuf};

const IN_PROJECT: [&str; 5] = [
    ".mcp.json",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    ".vscode/settings.json",
    ".codex/config.toml",
];
const IN_HOME: [&str; 3] = [
    ".claude.json",
    ".cursor/mcp.json",
    ".codeium/windsurf/mcp_config.json",
];
const IN_APPLICATION_SETTINGS: [&str; 5] = [
    "Claude/claude_desktop_config.json",
    "Code/User/mcp.json",
    "Code/User/settings.json",
    "Code - Insiders/User/mcp.json",
    "Code - Insiders/User/settings.json",
];

/// The files that exist where clients keep their configs: the working folder's, then the user's.
pub fn usual_configs() -> Vec<PathBuf> {
    let folder = |variable| {
        std::env::var_os(variable)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let in_home = |path| folder("HOME").map(|home| home.join(path));
    let settings = [
        folder("XDG_CONFIG_HOME").or_else(|| in_home(".config")),
        in_home("Library/Application Support"),
    ];
    let mut paths: Vec<_> = IN_PROJECT.map(PathBuf::from).into();
    paths.extend(IN_HOME.into_iter().filter_map(in_home));
    paths.extend(folder("CLAUDE_CONFIG_DIR").map(|claude| claude.join(".claude.json")));
    paths.extend(
        folder("CODEX_HOME")
            .or_else(|| in_home(".codex"))
            .map(|codex| codex.join("config.toml")),
    );
    for folder in settings.iter().flatten() {
        paths.extend(IN_APPLICATION_SETTINGS.map(|path| folder.join(path)));
    }
    let mut seen = std::collections::HashSet::new();
    paths.retain(|path| {
        path.is_file() && Path::canonicalize(path).is_ok_and(|real| seen.insert(real))
    });
    paths
}
