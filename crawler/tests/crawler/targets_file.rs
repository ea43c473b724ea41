use proptest::{prelude::*, test_runner::RngSeed};
use toolsweep_crawler::{parse_targets, read_targets_file};
use toolsweep_model::Secret;

#[test]
fn targets_come_with_their_overrides() {
    let text = r##"# ours
npm:@s/a@1.0.0  # pinned
https://x.test/mcp#part

{"target": "pypi:B", "env": {"PORT": 80, "KEY": "a#b"}, "args": ["--root", "/"], "note": "x"} # why
{"target": "npm:c", "env": ["A=b=c", "CARGO_PKG_NAME"]}
"##;
    let file = tempfile::NamedTempFile::new().unwrap();
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    std::fs::write(
        &file,
        windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    )
    .unwrap();
    let targets = read_targets_file(&file).unwrap();
    let names: Vec<_> = targets
        .iter()
        .map(|(target, _)| target.to_string())
        .collect();
    assert_eq!(
        names,
        ["npm:@s/a@1.0.0", "https://x.test/mcp", "pypi:b", "npm:c"]
    );
    let env = |index: usize| {
        targets[index]
            .1
            .launch
            .env
            .values()
            .map(Secret::expose)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (env(2), env(3)),
        (vec!["a#b", "80"], vec!["b=c", env!("CARGO_PKG_NAME")])
    );
    assert_eq!(targets[2].1.launch.args, ["--root", "/"].map(Secret::new));
}

#[test]
fn an_endpoints_headers_take_variables_from_the_environment() {
    let line =
        r#"{"target": "https://x.test", "headers": {"X-Key": " $a ${CARGO_PKG_NAME}!", "N": 1}}"#;
    let key = format!("$a {}!", env!("CARGO_PKG_NAME"));
    assert_eq!(
        parse_targets(line).unwrap()[0].1.headers,
        [
            ("X-Key".into(), Secret::new(key)),
            ("N".into(), Secret::new("1"))
        ]
    );
    for (headers, because) in [
        (r#"["X-Key: hunter2"]"#, "must be an object"),
        (r#"{"X-Key": ["hunter2"]}"#, "must be an object"),
        (r#"{"Bearer hunter2": ""}"#, "no header can hold"),
        (r#"{"X-Key": "hunter2\nHost: a"}"#, "no header can hold"),
        (r#"{"X-Key": "${hunter2}"}"#, "a variable in item 1"),
        (r#"{"X-Key": "${env:hunter2}"}"#, "as ${NAME}"),
        (r#"{"X-Key": "${NEVER_SET_1}"}"#, "NEVER_SET_1 is not set"),
    ] {
        let line = format!(r#"{{"target": "https://x.test", "headers": {headers}}}"#);
        let error = parse_targets(&line).unwrap_err().to_string();
        assert!(
            error.contains(because) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn errors_name_the_line_and_no_value() {
    for (line, because) in [
        ("KEY=hunter2", "not a target"),
        ("htps://u:hunter2@x.test", "not a target"),
        ("npm:a --key hunter2", "text follows"),
        (r#"{"target": "npm:a --key=hunter2"}"#, "package name"),
        (
            r#"{"target": "npm:a", "env": {"KEY": "hunter2"#,
            "not valid JSON",
        ),
        (
            r#"{"target": "npm:a", "env": "KEY=hunter2"}"#,
            "must be an object",
        ),
        (
            r#"{"target": "npm:a", "env": ["KEY hunter2"]}"#,
            "no valid name",
        ),
        (r#"{"target": "npm:a", "env": ["hunter2"]}"#, "item 1"),
        (
            r#"{"target": "npm:a", "env": ["NEVER_SET_1"]}"#,
            "NEVER_SET_1 is not set",
        ),
        (
            r#"{"target": "npm:a", "args": "hunter2"}"#,
            "must be a list",
        ),
        (
            r#"{"target": "npm:a", "arguments": ["hunter2"]}"#,
            "misspelt",
        ),
        (r#"{"env": {"KEY": "hunter2"}}"#, "needs a"),
    ] {
        let error = parse_targets(&format!("npm:ok\n{line}"))
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("line 2: ") && error.contains(because) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn text_survives_each_encoding(text in "[a-z]\\PC{0,40}") {
        let marked = format!("\u{FEFF}{text}");
        let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<_>>();
        for bytes in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), marked.clone().into(), text.clone().into()] {
            prop_assert_eq!(&toolsweep_model::text_file::read_text_from(bytes.as_slice(), 1).unwrap(), &text);
        }
    }

    #[test]
    fn any_line_is_a_target_or_a_printable_error(line in "(npm:|http://|\\{\"target\":|\")[^\n]{0,20}") {
        match parse_targets(&line) {
            Ok(targets) => prop_assert_eq!(targets.len(), 1),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }
}

#[test]
fn a_lone_carriage_return_ends_a_comment() {
    assert_eq!(
        parse_targets("# ours\rnpm:a # one\rnpm:b\r").unwrap().len(),
        2
    );
}
