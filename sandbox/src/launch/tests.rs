//! The search against the words of real parsers, runtimes and clients.

use std::time::Duration;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use toolsweep_model::{
    DependencyDate, EnvHint, Launch, Offer, Raw, Reading, Release, Status, Target,
};

use super::{Contents, Ending, Search, contents::Entry, search::SearchResult};
use crate::Job;

fn job(target: &str) -> Job {
    let Ok(Target::Package(package)) = target.parse() else {
        panic!("{target} is no package")
    };
    let release = Release {
        published_at: "2026-01-01T00:00:00Z".parse().ok(),
        was_latest: true,
        ..Release::default()
    };
    Job {
        package,
        release,
        hints: Default::default(),
        known_launch: None,
        given: Default::default(),
        timeout: Default::default(),
        observe: toolsweep_model::Observe::Off,
    }
}

fn contents(entries: &[&str]) -> Contents {
    let entry = |name: &&str| Entry {
        name: name.to_string(),
        command: Vec::new(),
        declared: true,
    };
    Contents {
        entries: entries.iter().map(entry).collect(),
        ..Contents::default()
    }
}

/// Runs a whole search against a server that returns what it prints as it dies, or `None` to serve.
fn search(
    job: &Job,
    contents: &Contents,
    server: impl Fn(&Launch) -> Option<String>,
) -> SearchResult {
    let mut search = Search::new(job);
    while let Some(step) = search.next() {
        search.learn(contents);
        let tools = || Reading::of(Offer::of_tools(vec![Raw::from(&json!({"name": "t"}))]));
        let printed = server(&step.launch);
        let ending = printed
            .as_ref()
            .map_or_else(|| Ending::Answered(tools()), |_| Ending::Exited(Some(1)));
        search.record(step, ending, &printed.unwrap_or_default(), Duration::ZERO);
    }
    search.result()
}

fn second_launch(job: &Job, ending: Ending, printed: &str) -> Option<Launch> {
    let mut search = Search::new(job);
    search.learn(&contents(&["demo"]));
    search.record(search.next().unwrap(), ending, printed, Duration::ZERO);
    search.next().map(|step| step.launch)
}

fn after(printed: &str) -> Launch {
    second_launch(&job("pypi:demo@1"), Ending::Exited(Some(1)), printed).unwrap()
}

#[test]
fn reads_variables_from_many_phrasings() {
    for (printed, names) in [
        (
            "Please set CHAT_BOT_TOKEN and CHAT_TEAM_ID environment variables",
            "CHAT_BOT_TOKEN CHAT_TEAM_ID",
        ),
        (
            "Error: a key is required via --api-key, FIND_KEY, --api-key-file, or FIND_KEY_FILE.",
            "FIND_KEY",
        ),
        (
            "Traceback (most recent call last):\n  File \"<frozen os>\", line 714, in __getitem__\nKeyError: 'TOKEN'",
            "TOKEN",
        ),
        (
            "Missing required environment variables:\n  - A_URL\n  - A_USER\n\nSee the docs",
            "A_URL A_USER",
        ),
        (
            "1 validation error for Settings\napi_key\n  Field required [type=missing, input_value={}]",
            "API_KEY",
        ),
        ("\x1b[31mERROR\x1b[0m WIKI_TOKEN is not set", "WIKI_TOKEN"),
        (
            r#"{"level":50,"msg":"config failed\nCRM_SECRET must be defined"}"#,
            "CRM_SECRET",
        ),
        (
            "ZodError: [\n  {\n    \"code\": \"invalid_type\",\n    \"path\": [\n      \"MAP_KEY\"\n    ]\n  }\n]",
            "MAP_KEY",
        ),
        (
            "Provide a personal access token (PAT) or set BASE_TOKEN",
            "BASE_TOKEN",
        ),
        ("错误：请设置环境变量 MAP_KEY", "MAP_KEY"),
        (
            "Set NODE_OPTIONS, LD_PRELOAD, PYTHONPATH and REAL_KEY",
            "REAL_KEY",
        ),
    ] {
        assert_eq!(
            after(printed).env.into_keys().collect::<Vec<_>>().join(" "),
            names,
            "{printed}"
        );
    }
}

#[test]
fn reads_arguments_from_many_parsers() {
    for (printed, args) in [
        (
            "Usage: demo <allowed-directory> [more-directories...]",
            "/tmp",
        ),
        (
            "usage: demo [-h] --db-path DB_PATH\ndemo: error: the following arguments are \
                required: --db-path",
            "--db-path /tmp/placeholder.db",
        ),
        (
            "Usage: demo [OPTIONS]\nTry 'demo --help' for help.\n\nError: Missing option '-u' / \
                '--url'.",
            "--url https://placeholder.example",
        ),
        (
            "error: required option '-r, --root <dir>' not specified",
            "--root /tmp",
        ),
        (
            "Missing required arguments: host, port",
            "--host localhost --port 8080",
        ),
        (
            "Error: required flag(s) \"region\" not set",
            "--region us-east-1",
        ),
        (
            "Please provide a database URL as a command-line argument",
            "postgresql://placeholder:placeholder@localhost:5432/placeholder",
        ),
        (
            "Error: In-memory databases require the --read-write flag.",
            "--read-write",
        ),
        (
            "Usage: demo [options] [command]\n\nCommands:\n  login            Sign in\n  serve [options]  Start it",
            "serve",
        ),
        (
            "usage: demo [-h] {index,stdio} ...\ndemo: error: the following arguments are \
                required: command",
            "stdio",
        ),
        (
            "usage: demo --transport {sse,stdio}\ndemo: error: the following arguments are \
                required: --transport",
            "--transport stdio",
        ),
    ] {
        let launch = after(printed);
        assert_eq!(
            (launch.args.join(" ").as_str(), launch.env.len()),
            (args, 0),
            "{printed}"
        );
    }
}

#[test]
fn code_that_does_not_load_gets_other_dependencies_or_another_python() {
    let moved = after(
        "warning: A_KEY is not set\nModuleNotFoundError: No module named 'mcp.server.fastmcp'",
    );
    assert_eq!(
        (moved.dependencies, moved.env.len()),
        (DependencyDate::ReleaseDay, 0)
    );
    assert_eq!(
        after("ModuleNotFoundError: No module named 'distutils'")
            .python
            .as_deref(),
        Some("3.11")
    );
}

#[test]
fn a_dependency_that_no_date_mends_is_held_back() {
    let installed = Contents {
        dependencies: vec!["demo@1".into(), "sdk@2.4.1".into()],
        ..contents(&["demo"])
    };
    let broken = |launch: &Launch| {
        launch
            .held_back
            .is_empty()
            .then(|| "ModuleNotFoundError: No module named 'sdk.old'".into())
    };
    assert_eq!(
        search(&job("pypi:demo@1"), &installed, broken)
            .launch
            .unwrap()
            .held_back,
        ["sdk<2"]
    );
}

#[test]
fn an_install_error_says_what_to_change() {
    let next = |log| second_launch(&job("pypi:demo@1"), Ending::InstallFailed, log);
    let abi = "x==1 has no wheels with a matching Python ABI tag (e.g., `cp312`)\nhint: we only found wheels for `x` with the following Python ABI tags: `cp39`, `cp310`";
    assert_eq!(next(abi).unwrap().python.as_deref(), Some("3.10"));
    assert!(next("Because x==1 has no usable wheels").unwrap().build);
}

#[test]
fn placeholders_take_the_shape_that_is_asked_for() {
    let result = search(&job("npm:demo@1"), &contents(&["demo"]), |launch| {
        let value = |name| launch.env.get(name).map(String::as_str);
        Some(
            match (value("DEMO_KEY"), value("DEMO_SITE")) {
                (None, _) => "DEMO_KEY is required",
                (Some(key), _) if !key.starts_with("dk_") => "DEMO_KEY must start with 'dk_'",
                (_, None) => "DEMO_SITE is required",
                (_, Some(site)) if !site.starts_with("https://") => "DEMO_SITE is not a valid URL",
                _ => return None,
            }
            .into(),
        )
    });
    assert_eq!(
        (result.reading.status, result.attempts.len()),
        (Status::Ok, 5)
    );
    assert_eq!(result.missing_env, ["DEMO_KEY", "DEMO_SITE"]);
}

#[test]
fn a_silent_failure_is_tried_as_the_listing_and_the_readme_show() {
    let mut listed = job("npm:demo@1");
    listed.hints.env.push(EnvHint {
        name: "DEMO_KEY".into(),
        required: true,
        value: None,
    });
    let needs_key = |launch: &Launch| (!launch.env.contains_key("DEMO_KEY")).then(String::new);
    assert_eq!(
        search(&listed, &contents(&["demo"]), needs_key)
            .attempts
            .len(),
        2
    );

    let readme = r#"{"command": "npx", "args": ["-y", "demo@latest", "go", "--root", "/Users/me/notes", "--key=<YOUR KEY>"]}"#;
    let documented = Contents {
        readme: readme.into(),
        ..contents(&["demo"])
    };
    let result = search(&job("npm:demo@1"), &documented, |launch| {
        launch.args.is_empty().then(String::new)
    });
    assert_eq!(result.launch.unwrap().args[..3], ["go", "--root", "/tmp"]);
}

#[test]
fn the_usage_text_is_asked_for_when_nothing_else_helps() {
    let result = search(
        &job("npm:demo@1"),
        &contents(&["demo"]),
        |launch| match launch.args.join(" ").as_str() {
            "mcp" => None,
            "--help" => Some(
                "Usage: demo <command>\n\nCommands:\n  demo sync  Copy\n  demo mcp   Serve".into(),
            ),
            _ => Some(String::new()),
        },
    );
    assert_eq!(result.launch.unwrap().args, ["mcp"]);
}

#[test]
fn a_wrong_guess_never_explains_a_failure() {
    let result = search(&job("npm:demo@1"), &contents(&["demo"]), |launch| {
        Some(
            if launch.args.is_empty() {
                "Error: boom"
            } else {
                "Usage: demo <directory>"
            }
            .into(),
        )
    });
    assert_eq!(result.reading.status, Status::Crashed);
    assert_eq!(
        result.reading.reason.unwrap(),
        "it exited with code 1 before answering: Error: boom"
    );
}

#[test]
fn the_last_obstacle_is_the_status() {
    let status = |with_key: &'static str| {
        let server = |launch: &Launch| {
            Some(
                if launch.env.is_empty() {
                    "DEMO_KEY is required"
                } else {
                    with_key
                }
                .into(),
            )
        };
        let result = search(&job("npm:demo@1"), &contents(&["demo"]), server);
        assert_eq!(result.missing_env, ["DEMO_KEY"]);
        result.reading.status
    };
    assert_eq!(
        status("Error: getaddrinfo EAI_AGAIN api.example"),
        Status::NeedsNetwork
    );
    assert_eq!(status("Error: bad checksum"), Status::MissingEnv);
}

#[test]
fn another_versions_launch_comes_first_and_the_plain_one_follows() {
    let mut old = job("npm:demo@1");
    old.release.was_latest = false;
    old.known_launch = Some(Launch {
        args: vec!["serve".into()],
        ..Launch::default()
    });
    let result = search(&old, &contents(&["demo"]), |launch| {
        (!launch.args.is_empty()).then(String::new)
    });
    let tried: Vec<_> = result
        .attempts
        .iter()
        .map(|attempt| (attempt.launch.args.len(), attempt.launch.dependencies))
        .collect();
    assert_eq!(
        tried,
        [
            (1, DependencyDate::ReleaseDay),
            (0, DependencyDate::ReleaseDay)
        ]
    );
}

#[test]
fn entries_are_ranked() {
    let first = |package, entries| contents(entries).entry(package, None).unwrap().name.clone();
    assert_eq!(
        first("@a/notes-mcp", &["notes-mcp-setup", "notes", "notes-mcp"]),
        "notes-mcp"
    );
    assert_eq!(first("notes", &["notes", "notes-mcp"]), "notes-mcp");
    assert_eq!(first("notes", &["helper", "notes"]), "notes");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn any_output_ends_in_a_bounded_search(
        text in r#"(Usage: |--[a-c]{1,2}|[A-C]_KEY|PATH| is required|<é>|\[|\]|\n| |"args": |"demo",|npx demo |must start with |\PC){0,30}"#
    ) {
        let documented = Contents { readme: text.clone(), ..contents(&["demo", "other"]) };
        let result = search(&job("pypi:demo@1"), &documented, |_| Some(text.clone()));
        prop_assert!(result.attempts.len() <= 14 && result.reading.reason.is_some());
        prop_assert!(result.attempts.iter().all(|attempt| !attempt.launch.env.contains_key("PATH")));
    }
}

#[test]
fn fuzz_error_text_and_readmes() {
    let samples = [
        "usage: demo [-h] --db-path DB_PATH {serve,stdio} <dir>\ndemo: error: the following \
            arguments are required: --db-path, dir",
        "1 validation error for Settings\napi_key\n  Field required [type=missing]\nKeyError: 'A_TOKEN'",
        "Error: A_KEY must start with \"sk-\" and be at least 32 characters. Set \
            A_URL=https://a.example",
        "File \"/pkg/venv/lib/python3.12/site-packages/a/b.py\", line 1\nModuleNotFoundError: No \
            module named 'mcp.server'\npip install 'demo[all]'",
        "Because demo==1 depends on Python>=3.13 and has no usable wheels, we can conclude\n \
            ERR_PNPM_FETCH_404 a",
        "```json\n{\"command\":\"uvx\",\"args\":[\"demo\",\"--root\",\"<your-path>\"],\"env\":{\"A_KEY\":\"${KEY}\"}}\n```\nexport \
            B_ID='x'\n$ uvx demo --port [N] \\\n -v",
    ];
    toolsweep_testkit::fuzz(&samples, |text| {
        let (job, contents) = (
            job("pypi:demo@1"),
            Contents {
                readme: text.to_owned(),
                ..contents(&["demo"])
            },
        );
        let result = search(&job, &contents, |_| Some(text.to_owned()));
        let mut names = result
            .attempts
            .iter()
            .flat_map(|attempt| attempt.launch.env.keys());
        assert!(names.all(|name| toolsweep_model::is_settable_env(name)));
        second_launch(&job, Ending::InstallFailed, text);
    });
}

#[test]
fn a_flood_of_flags_gives_a_short_command() {
    let flags = String::from_iter((0..2000).map(|number| format!(" --path{number}")));
    let args = after(&format!("error: you must pass{flags}")).args;
    assert!((1..=24).contains(&args.len()), "{args:?}");
}
