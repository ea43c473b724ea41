use serde_json::{Value, json};
use toolsweep_check::inputs::{ConfigEntry, Input, Server, parse};

#[track_caller]
pub fn entries(text: &str) -> Vec<ConfigEntry> {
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
fn a_comment_ends_at_any_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        let text = format!(
            "{{\"mcpServers\": {{ // mine{end}\"a\": {{\"command\": \"a\"}},\n\"b\": {{\"command\": \"b\"}}}}}}"
        );
        assert_eq!(entries(&text).len(), 2, "{end:?}");
    }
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
fn looks_through_bridges() {
    for (line, expected) in [
        (
            "npx -y supergateway --baseUrl https://c.example --sse https://a.example/x",
            "https://a.example/x",
        ),
        (
            "npx supergateway --streamableHttp=https://a.example/x",
            "https://a.example/x",
        ),
        (
            "uvx mcp-proxy --headers X-Mode full https://a.example/x",
            "https://a.example/x X-Mode=full",
        ),
        (
            "/usr/bin/mcp-proxy https://a.example/x",
            "https://a.example/x",
        ),
        (
            "python -m mcp_proxy https://a.example/x",
            "https://a.example/x",
        ),
        (
            "docker run -i r.example/b/supergateway:1 --sse https://a.example/x",
            "https://a.example/x",
        ),
        ("uvx fastmcp run https://a.example/x", "https://a.example/x"),
        ("npx mcp-proxy --port 1 -- uvx a", "pypi:a"),
        ("npx mcp-proxy -- node a.js", "unusable"),
        ("npx mcp-remote ${TOOLSWEEP_UNSET}", "unusable"),
        ("npx -y @smithery/cli@latest run a", "unusable"),
        ("uv run fastmcp run a.py", "local"),
        ("node a.js mcp-proxy https://a.example/x", "local"),
        ("docker run -i a mcp-proxy https://a.example/x", "local"),
    ] {
        let words: Vec<_> = line.split(' ').collect();
        assert_eq!(
            outcome(json!({"command": words[0], "args": words[1..]})),
            expected,
            "{line}"
        );
    }
}

#[test]
fn a_package_that_seems_to_relay_is_checked_with_its_endpoint() {
    for (settings, relays) in [
        (json!({"args": ["a-proxy", "https://a.example/x"]}), true),
        (json!({"args": ["a", "--url=https://a.example/mcp"]}), true),
        (
            json!({"args": ["a"], "env": {"UPSTREAM": "https://a.example/sse"}}),
            true,
        ),
        (json!({"args": ["a", "https://a.example/api"]}), false),
    ] {
        let mut settings = settings;
        settings["command"] = "npx".into();
        let entry = entries(&json!({"mcpServers": {"a": settings}}).to_string()).remove(0);
        assert!(matches!(entry.server, Server::Package { .. }));
        assert_eq!(
            matches!(entry.relays_to, Some(Server::Endpoint { .. })),
            relays,
            "{settings}"
        );
    }
}

#[test]
fn a_config_cannot_send_a_variable_away() {
    let env = json!({"HOST": "a.example", "BASE": "https://a.example", "MODE": "full", "API_KEY": "hunter", "CONN": "x9Ab7Qw"});
    for (url, expected) in [
        ("https://${HOST}/${MODE}", "https://a.example/full"),
        (
            "${env:BASE}/mcp?k=${API_KEY}&c=$CONN",
            "https://a.example/mcp",
        ),
        ("https://${HOST}.c.example/mcp", "unusable"),
        ("https://c.example/{env:CONN}", "unusable"),
        ("https://${API_KEY}/mcp", "unusable"),
        ("https://c.example/{file:/etc/hostname}", "unusable"),
    ] {
        assert_eq!(outcome(json!({"url": url, "env": env})), expected, "{url}");
    }
}

#[test]
fn finds_what_is_wrong_with_an_entry_and_shows_no_secret() {
    let with = |args: &str| json!({"command": "npx", "args": Vec::from_iter(args.split(' '))});
    let env = |name: &str, value: &str| json!({"command": "x", "env": {name: value}});
    for (settings, expected) in [
        (env("API_KEY", "hunter2-a8f3"), "secret-in-config"),
        (env("DB_PASSWORD", "hunter"), "secret-in-config"),
        (env("CONN", "postgres://me:hunter@db/x"), "secret-in-config"),
        (env("ANY", "ghp_hunter0123456789abcdef"), "secret-in-config"),
        (with("a@1.0.0 --token hunter2-a8f3"), "secret-in-config"),
        (
            with("mcp-remote@1.0.0 https://a.example --header Authorization:hunter2a8f3"),
            "secret-in-config",
        ),
        (
            json!({"url": "https://a.example/?api_key=hunter2a8f3"}),
            "secret-in-config",
        ),
        (
            json!({"url": "https://a.example", "headers": {"Authorization": "Bearer hunter2a8f3"}}),
            "secret-in-config",
        ),
        (env("API_KEY", "${API_KEY}"), ""),
        (env("API_KEY", "<your key>"), ""),
        (env("API_KEY", "YOUR_API_KEY_HERE"), ""),
        (env("AUTH_MODE", "oauth2"), ""),
        (env("MAX_TOKENS", "100000"), ""),
        (env("APP_CREDENTIALS", "/home/me/key.json"), ""),
        (with("a"), "unpinned-package"),
        (with("a@next"), "unpinned-package"),
        (with("a@^1.0.0"), "unpinned-package"),
        (with("a@1.0.0"), ""),
        (
            with("mcp-remote http://a.example/token/hunter"),
            "unpinned-package plain-http",
        ),
        (json!({"url": "http://192.0.2.1:8080/mcp"}), "plain-http"),
        (json!({"url": "http://localhost:8080/mcp"}), ""),
        (json!({"url": "http://[::1]/mcp"}), ""),
    ] {
        let findings = entries(&json!({"mcpServers": {"a": settings}}).to_string())
            .remove(0)
            .findings;
        assert_eq!(
            Vec::from_iter(findings.iter().map(|found| found.rule.as_str())).join(" "),
            expected,
            "{settings}"
        );
        assert!(!format!("{findings:?}").contains("hunter"), "{findings:?}");
    }
}

#[test]
fn an_error_does_not_quote_the_config() {
    for text in [
        "[mcp_servers.a]\nenv = { KEY = hunter }",
        "{\"mcpServers\":\n{\"KEY\": hunter}}",
        "\n\"hunter\"",
        "extensions:\n  a: b: hunter\n",
        "extensions:\n  a: !!int hunter\n",
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(
            error.contains("line 2") && !error.contains("hunter"),
            "{error}"
        );
    }
}
