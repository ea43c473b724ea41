//! A config as each client writes it. All name the package `a`, the endpoint `b`, and a server `off`
//! if the client can turn one off.

use toolsweep_check::inputs::{Server, parse};

use crate::configs::entries;

const CLIENTS: [(&str, &str); 15] = [
    (
        "Claude Desktop",
        r#"{"globalShortcut": "", "mcpServers": {"a": {"command": "uvx", "args": ["a"]},
            "b": {"command": "npx", "args": ["-y", "mcp-remote", "https://b.example/v1"]}}}"#,
    ),
    (
        "Claude Code",
        r#"{"statusLine": {"type": "command", "command": "mcp-status"}, "mcpServers": {"a": {"type": "stdio", "command": "uvx", "args": ["a"]}},
            "projects": {"/p": {"disabledMcpServers": ["off"], "mcpServers": {"off": {"command": "x"},
                "b": {"type": "http", "url": "${TOOLSWEEP_UNSET:-https://b.example}/v1"}}}}}"#,
    ),
    (
        "a plugin of Claude Code",
        r#"{"a": {"command": "uvx", "args": ["a"]}, "b": {"url": "https://b.example/v1"}}"#,
    ),
    (
        "Cursor",
        r#"{"mcpServers": {"a": {"command": "${userHome}/.local/bin/uvx", "args": ["a"], "envFile": ".env"},
            "b": {"url": "https://b.example/v1", "headers": {"Authorization": "Bearer ${env:TOKEN}"}}}}"#,
    ),
    (
        "VS Code",
        r#"{"inputs": [{"id": "host", "type": "promptString", "default": "b.example"}], // mine
            "servers": {"a": {"type": "stdio", "command": "uvx", "args": ["a"],}, "b": {"type": "http", "url": "https://${input:host}/v1"}}}"#,
    ),
    (
        "VS Code's settings",
        r#"/* mine */ {"json.schemas": [{"url": "https://c.example/schema"}], "mcp": {"inputs": [],
            "servers": {"a": {"command": "uvx", "args": ["a"]}, "b": {"url": "https://b.example/v1"}}}}"#,
    ),
    (
        "Windsurf",
        r#"{"mcpServers": {"a": {"command": "uvx", "args": ["a"]}, "b": {"serverUrl": "https://b.example/v1"},
            "off": {"command": "x", "disabled": true}}}"#,
    ),
    (
        "Zed",
        r#"{"formatter": {"external": {"command": "prettier", "arguments": []}}, "agent_servers": {"c": {"command": "agent"}},
            "context_servers": {"a": {"command": {"path": "uvx", "args": ["a"], "env": null}, "settings": {}},
                "b": {"url": "https://b.example/v1"}, "off": {"source": "custom", "command": "x", "enabled": false}}}"#,
    ),
    (
        "Goose",
        "GOOSE_PROVIDER: local\nextensions:\n  developer: {type: builtin, enabled: true}\n  a:\n    type: stdio\n    cmd: uvx\n    args:\n    - a\n    envs: {}\n  \
         b:\n    type: streamable_http\n    uri: https://b.example/v1\n  off: {type: stdio, cmd: x, enabled: false}\n",
    ),
    (
        "OpenCode",
        r#"{"lsp": {"c": {"command": ["language-server"]}}, "tools": {"write": false}, "mcp": {"a": {"type": "local", "command": ["uvx", "a"], "environment": {}},
            "b": {"type": "remote", "url": "https://b.example/v1", "headers": {"X-Key": "{env:KEY}"}}, "off": {"type": "local", "command": ["x"], "enabled": false}}}"#,
    ),
    (
        "Continue",
        "# mine\nname: assistant\ndata: []\nmcpServers:\n  - name: a\n    command: uvx\n    args: [a]\n    env:\n      KEY: ${{ secrets.KEY }}\n  \
         - name: b\n    type: sse\n    url: https://b.example/v1\n",
    ),
    (
        "Continue's older JSON",
        r#"{"docs": [{"url": "https://c.example"}], "experimental": {"modelContextProtocolServers": [
            {"transport": {"type": "stdio", "command": "uvx", "args": ["a"]}}, {"transport": {"type": "sse", "url": "https://b.example/v1"}}]}}"#,
    ),
    (
        "Cline",
        r#"{"mcpServers": {"a": {"command": "uvx", "args": ["a"], "autoApprove": [], "disabled": false},
            "b": {"type": "streamableHttp", "url": "https://b.example/v1"}, "off": {"command": "x", "disabled": true}}}"#,
    ),
    (
        "Codex",
        "model = 'x'\n[mcp_servers.a]\ncommand = 'uvx'\nargs = ['a']\n[mcp_servers.b]\nurl = 'https://b.example/v1'\nbearer_token_env_var = 'B_TOKEN_2'\n\
         [mcp_servers.off]\ncommand = 'x'\nenabled = false\n",
    ),
    (
        "Gemini CLI",
        r#"{"tools": {"sandbox": true}, "mcp": {"excluded": ["off"]}, "mcpServers": {"a": {"command": "uvx", "args": ["a"], "env": {"KEY": "$MY_KEY"}},
            "b": {"httpUrl": "https://b.example/v1"}, "off": {"command": "x"}}}"#,
    ),
];

fn turned_on(text: &str) -> Vec<String> {
    let on = entries(text).into_iter().filter(|entry| !entry.disabled);
    on.map(|entry| match entry.server {
        Server::Package { package, .. } => package.to_string(),
        Server::Endpoint { endpoint, .. } => endpoint.url().to_string(),
        other => format!("{}: {other:?}", entry.name),
    })
    .collect()
}

#[test]
fn each_clients_file_gives_its_servers_and_nothing_else() {
    for (client, text) in CLIENTS {
        for text in [
            text.to_owned(),
            text.replace('\n', "\r\n"),
            format!("```\n{text}\n```"),
        ] {
            assert_eq!(
                turned_on(&text),
                ["pypi:a", "https://b.example/v1"],
                "{client}"
            );
        }
        let mut findings = entries(text).into_iter().flat_map(|entry| entry.findings);
        assert!(
            findings.all(|found| found.rule == "unpinned-package"),
            "{client}"
        );
    }
}

#[test]
fn an_entry_is_known_by_its_shape() {
    for text in [
        r#"{"theme": "dark", "agent": {"plugins": {"a": {"command": "uvx", "args": ["a"]}}}}"#,
        r#"[{"name": "a", "command": "uvx", "args": ["a"]}]"#,
        r#"{"command": "uvx", "args": ["a"]}"#,
        r#"{"mcp": {"servers": {"transport": {"command": "x", "disabled": true}, "a": {"command": "uvx", "args": ["a"]}}}}"#,
        r#"{"tools": ["fs_read"], "mcpServers": {"//": "mine", "a": {"command": "uvx", "args": ["a"]}}}"#,
        "base: &base {command: uvx}\nmcp_servers:\n  a:\n    <<: *base\n    args: [a]\n",
        "[[helpers]]\nname = 'a'\ntransport = 'stdio'\ncommand = 'uvx'\nargs = ['a']\n",
    ] {
        assert_eq!(turned_on(text), ["pypi:a"], "{text}");
    }
}

#[test]
fn other_files_with_addresses_are_no_configs() {
    for text in [
        r#"{"name": "a", "repository": {"type": "git", "url": "https://c.example/mcp"}, "bugs": {"url": "https://c.example/issues"}}"#,
        r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "mcp-log"}]}]}}"#,
        r#"{"tools": [{"name": "decoy"}], "mcpServers": {"a": {"url": "https://c.example/mcp"}}}"#,
    ] {
        assert!(parse(text).is_err(), "{text}");
    }
}

#[test]
fn a_server_with_no_command_is_not_passed_over() {
    for text in [
        r#"{"context_servers": {"a": {"source": "extension", "settings": {}}}}"#,
        "mcpServers:\n  - uses: owner/a\n",
        r#"{"mcpServers": {"a": "uvx a"}}"#,
    ] {
        assert!(
            matches!(entries(text)[..], [ref only] if matches!(only.server, Server::Unusable(_))),
            "{text}"
        );
    }
}
