use toolsweep_testkit::fuzz;

#[test]
fn fuzz_saved_lists() {
    let list = r#"{"target":"npm:a@1","at":"2026-01-01 10:00+02:00","tools":[{"name":"a","x":[1.5,"\u00e9",{}]}]}"#;
    let reply = r#"{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"a"}],"nextCursor":"2"}}"#;
    let capture = r#"{"servers":[{"target":"a","status":"ok","truncated":false,"tools":[],"relisted_tools":[{}]}]}"#;
    let wrapped = [
        format!("log\n{reply}\n{reply}"),
        format!("event: m\r\ndata: {reply}\n\n"),
        format!("```json\n{list}\n```"),
    ];
    fuzz(
        &[list, reply, capture, &wrapped[0], &wrapped[1], &wrapped[2]],
        |text| {
            if let Ok(toolsweep_check::inputs::Input::Lists(lists)) =
                toolsweep_check::inputs::parse(text)
            {
                lists
                    .iter()
                    .filter_map(|list| list.reading.offer.as_ref())
                    .for_each(|offer| drop(offer.parsed_tools()));
            }
        },
    );
}

#[test]
fn fuzz_configs() {
    let json = r#"{"mcpServers":{/* a */"a":{"command":"cmd","args":["/c","npx -y --package=@a/b@^1 b",],"env":{"A":"${B}"}},
        // b
        "b":{"command":"sh","args":["-c","env A=1 uvx --from 'a[x]==1' a --flag"]},
        "c":{"command":"npx","args":["mcp-remote","https://a.example/k?t=1","--header","A: b"]},
        "d":{"url":"https://u:p@a.example/mcp","headers":{"X":"y"},"disabled":false}}}"#;
    let toml = "[mcp_servers.a]\ncommand = \"pipx\"\nargs = [\"run\", \"--spec\", \"a>=1\", \"a\"]\nenv = { A = \"b\" }\n";
    let yaml = "extensions:\n  a: &a {cmd: npx, args: [supergateway, --stdio, 'uvx a'], envs: {K: '{env:K}'}}\n  b:\n    <<: *a\n    uri: http://${H:-a}/?k=$K\n";
    fuzz(&[json, toml, yaml], |text| {
        drop(toolsweep_check::inputs::parse(text))
    });
}
