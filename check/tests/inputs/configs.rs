use serde_json::{Value, json};
use toolsweep_check::inputs::{ConfigEntry, Input, Server, parse};

#[track_caller]
fn entries(text: &str) -> Vec<ConfigEntry> {
    match parse(text) {
        Ok(Input::Config(entries)) => entries,
        other => panic!("{text}: {other:?}"),
    }
}

/// All that would leave the machine or enter the sandbox.
fn outcome(settings: Value) -> String {
    let pair =
        |(name, value): (String, toolsweep_model::Secret)| format!(" {name}={}", value.expose());
    match entries(&json!({"mcpServers": {"a": settings}}).to_string())
        .remove(0)
        .server
    {
        Server::Package { package, given, .. } => {
            let args: String = given
                .args
                .iter()
                .map(|arg| format!(" {}", arg.expose()))
                .collect();
            format!(
                "{package}{args}{}",
                given.env.into_iter().map(pair).collect::<String>()
            )
        }
        Server::Endpoint { endpoint, headers } => {
            format!(
                "{}{}",
                endpoint.url(),
                headers.into_iter().map(pair).collect::<String>()
            )
        }
        Server::Local(_) => "local".to_owned(),
        Server::Unusable(_) => "unusable".to_owned(),
    }
}

#[test]
fn finds_what_a_command_runs() {
    for (line, expected) in [
        (
            "npx -y @a/b@1.2.3 mcp --toolsets=all,git",
            "npm:@a/b@1.2.3 mcp --toolsets=all,git",
        ),
        (r"C:\node\NPX.cmd --yes a@^1.2.0", "npm:a"),
        ("cmd /c npx -y a@latest", "npm:a"),
        ("npx a@1.2.x", "npm:a"),
        ("npx --package=a@next a-bin serve", "npm:a@next serve"),
        ("env MODE=full bunx a", "npm:a MODE=full"),
        ("pnpm dlx a", "npm:a"),
        (
            "uvx --python 3.12 --from A_b[cli]==1.0 tool",
            "pypi:a-b@1.0",
        ),
        ("uvx a>=1,<2", "pypi:a"),
        ("pipx run --spec a b", "pypi:a"),
        ("uv tool run a@1.0", "pypi:a@1.0"),
        ("npx a --api-key hunter", "npm:a"),
        ("npx a -p hunter", "npm:a"),
        ("npx a /home/me/notes", "npm:a"),
        ("npx a ${workspaceFolder}", "npm:a"),
        ("npx a postgres://me:hunter@db/x", "npm:a"),
        (
            "npx mcp-remote@latest https://a.example/mcp --header Authorization:hunter",
            "https://a.example/mcp",
        ),
        ("npm run start", "local"),
        ("npx tsx src/server.ts", "local"),
        ("npx --registry https://a.example a", "local"),
        ("npx github:a/b", "local"),
        ("uvx --from git+https://a.example/b c", "local"),
        ("uvx --from . c", "local"),
        ("docker run -i a", "local"),
    ] {
        let words: Vec<_> = line.split(' ').collect();
        assert_eq!(
            outcome(json!({"command": words[0], "args": words[1..]})),
            expected,
            "{line}"
        );
    }
    assert_eq!(
        outcome(json!({"command": "sh", "args": ["-c", "exec npx -y a"]})),
        "npm:a"
    );
    assert_eq!(outcome(json!({"command": "npx -y a"})), "npm:a");
}

#[test]
fn only_settings_are_passed_on() {
    let env = json!({"READ_ONLY": true, "API_KEY": "hunter", "COPY": "hunter", "CONN": "x9Ab7Qw", "DIR": "${HOME}"});
    assert_eq!(
        outcome(json!({"command": "npx", "args": ["a", "hunter"], "env": env})),
        "npm:a READ_ONLY=true"
    );
    let headers = json!({"Authorization": "Bearer x", "X-Id": "a8f3k2m9", "X-Toolsets": "all"});
    let url = "https://me:hunter@a.example/mcp?api_key=hunter&config=eyJhIjoxfQ&mode=full";
    assert_eq!(
        outcome(json!({"url": url, "headers": headers})),
        "https://a.example/mcp?mode=full X-Toolsets=all"
    );
    for url in [
        "https://a.example/s/ZjQ5YTk2MDgtYjQ1/mcp",
        "https://a.example/token/hunter",
        "https://${HOST}/mcp",
    ] {
        assert_eq!(outcome(json!({"url": url})), "unusable");
    }
}

#[test]
fn reads_each_clients_layout() {
    for text in [
        r#"{"mcpServers":{},"projects":{"/p":{"mcpServers":{"a":{"command":"uvx","args":["a"]}}}}}"#,
        r#"{"inputs":[],"servers":{"a":{"type":"stdio","command":"uvx","args":["a"]}}}"#,
        r#"/* mine */ {"editor.tabSize":2,"mcp":{"servers":{"a":{"command":"uvx","args":["a",],},}}}"#,
        "model = 'x'\n[mcp_servers.a]\ncommand = 'uvx'\nargs = ['a']\n",
    ] {
        let found = entries(text);
        assert!(
            matches!(
                &found[..],
                [ConfigEntry {
                    server: Server::Package { .. },
                    ..
                }]
            ),
            "{found:?}"
        );
    }
}

#[test]
fn an_error_does_not_quote_the_config() {
    for text in [
        "[mcp_servers.a]\nenv = { KEY = hunter }",
        "{\"mcpServers\":\n{\"KEY\": hunter}}",
        "\n\"hunter\"",
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(
            error.contains("line 2") && !error.contains("hunter"),
            "{error}"
        );
    }
}
