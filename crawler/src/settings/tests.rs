use std::fs;

use tempfile::TempDir;

use super::*;

/// `ROOT` in a variable stands for the folder that holds the files.
fn machine(variables: &[(&str, &str)], files: &[(&str, &str)]) -> (Machine, TempDir) {
    let root = TempDir::new().unwrap();
    for (path, text) in [("work/package.json", "{}")].iter().chain(files) {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let variables = ([("HOME", "ROOT/home")].iter().chain(variables))
        .map(|(name, value)| {
            (
                name.to_string(),
                value.replace("ROOT", root.path().to_str().unwrap()),
            )
        })
        .collect();
    (
        Machine {
            variables,
            current_dir: root.path().join("work/sub"),
            system_dir: root.path().join("etc"),
        },
        root,
    )
}

fn shown(registry: Option<&Registry>) -> String {
    let registry = registry.unwrap();
    format!(
        "{} {}",
        registry.url,
        registry.authorization.as_ref().map_or("-", Secret::expose)
    )
}

#[test]
fn nothing_is_assumed_without_settings() {
    assert_eq!(
        machine(&[], &[]).0.registries(None, None),
        Ok(Registries::default())
    );
}

#[test]
fn flags_win_and_lose_their_userinfo() {
    let (machine, _root) = machine(
        &[
            ("npm_config_registry", "http://env.test"),
            ("PIP_INDEX_URL", "bad"),
        ],
        &[],
    );
    let found = machine
        .registries(
            Some("http://flag.test/npm"),
            Some("http://u:p%40ss@flag.test/simple"),
        )
        .unwrap();
    assert_eq!(shown(found.npm.as_ref()), "http://flag.test/npm/ -");
    assert_eq!(
        shown(found.pypi.as_ref()),
        "http://flag.test/simple/ Basic dTpwQHNz"
    );
}

#[test]
fn npm_settings_come_in_npms_order() {
    let files = [
        (
            "work/.npmrc",
            "registry=http://first.test\r\nregistry = \"http://project.test\" ; ours\r\n",
        ),
        ("home/.npmrc", "\u{FEFF}registry=http://user.test # mine"),
        (
            "etc/npmrc",
            "; registry=http://comment.test\nregistry=http://system.test",
        ),
    ];
    let npm = |variables, files| {
        shown(
            machine(variables, files)
                .0
                .registries(None, None)
                .unwrap()
                .npm
                .as_ref(),
        )
    };
    assert_eq!(
        npm(&[("NPM_CONFIG_REGISTRY", "http://env.test")], &files),
        "http://env.test/ -"
    );
    assert_eq!(npm(&[], &files), "http://project.test/ -");
    assert_eq!(npm(&[], &files[1..]), "http://user.test/ -");
    assert_eq!(npm(&[], &files[2..]), "http://system.test/ -");
}

#[test]
fn npm_credentials_go_to_their_own_address_only() {
    let npmrc = "registry=http://main.test\n_auth=bWFpbg==\n@a:registry=http://a.test:81/deep/er\n\
        //a.test:81/:_authToken=outer\n//a.test:81/deep/:_authToken=${TOKEN}\n@b:registry=http://b.test\n\
        //b.test/:username=u\n//b.test/:_password=cA==\n@c:registry=http://c.test\n//c.test/:_authToken=${UNSET}";
    let (machine, _root) = machine(&[("TOKEN", "inner")], &[("home/.npmrc", npmrc)]);
    let found = machine.registries(None, None).unwrap();
    assert_eq!(
        shown(found.npm_for("plain")),
        "http://main.test/ Basic bWFpbg=="
    );
    assert_eq!(
        shown(found.npm_for("@a/x")),
        "http://a.test:81/deep/er/ Bearer inner"
    );
    assert_eq!(shown(found.npm_for("@b/x")), "http://b.test/ Basic dTpw");
    assert_eq!(shown(found.npm_for("@c/x")), "http://c.test/ -");
    let flagged = |address| {
        shown(
            machine
                .registries(Some(address), None)
                .unwrap()
                .npm
                .as_ref(),
        )
    };
    assert_eq!(
        flagged("http://a.test:81"),
        "http://a.test:81/ Bearer outer"
    );
    assert_eq!(flagged("http://a.test:810"), "http://a.test:810/ -");
}

#[test]
fn python_settings_come_from_variables_then_uv_then_pip() {
    let files = [
        (
            "work/uv.toml",
            "[[index]]\nurl='http://extra.test'\n[[index]]\nname='my-co'\nurl='http://uv.test'\ndefault=true",
        ),
        (
            "home/.config/uv/uv.toml",
            "[pip]\nindex-url='http://uv-user.test'",
        ),
        (
            "home/.config/pip/pip.conf",
            "[global]\nindex-url=http://no.test\n[install]\nindex_url:\n  http://pip.test",
        ),
        (
            "etc/pip.conf",
            "[global]\nextra-index-url = http://no.test\nindex-url = http://system.test/simple",
        ),
    ];
    let pypi = |variables, files| {
        shown(
            machine(variables, files)
                .0
                .registries(None, None)
                .unwrap()
                .pypi
                .as_ref(),
        )
    };
    let both = [
        ("UV_DEFAULT_INDEX", "co=http://named.test"),
        ("PIP_INDEX_URL", "http://env.test"),
    ];
    assert_eq!(pypi(&both, &files), "http://named.test/ -");
    assert_eq!(pypi(&both[1..], &files), "http://env.test/ -");
    let login = [
        ("UV_INDEX_MY_CO_USERNAME", "u"),
        ("UV_INDEX_MY_CO_PASSWORD", "p"),
    ];
    assert_eq!(pypi(&login, &files), "http://uv.test/ Basic dTpw");
    assert_eq!(pypi(&[], &files[1..]), "http://uv-user.test/ -");
    assert_eq!(pypi(&[], &files[2..]), "http://pip.test/ -");
    assert_eq!(pypi(&[], &files[3..]), "http://system.test/simple/ -");
    assert_eq!(
        pypi(&[("PIP_CONFIG_FILE", "ROOT/etc/pip.conf")], &files[2..]),
        "http://system.test/simple/ -"
    );
}

#[test]
fn a_bad_setting_is_named_but_not_quoted() {
    let error = |variables, files| {
        machine(variables, files)
            .0
            .registries(None, None)
            .unwrap_err()
            .to_string()
    };
    for (message, origin) in [
        (
            error(&[("PIP_INDEX_URL", "ftp://u:hunter2@x.test")], &[]),
            "PIP_INDEX_URL",
        ),
        (
            error(
                &[],
                &[("work/uv.toml", "index-url = http://u:hunter2@x.test")],
            ),
            "uv.toml",
        ),
        (
            error(
                &[],
                &[("home/.npmrc", "registry=http://u:hunter2@x.test/${UNSET}")],
            ),
            "`registry`",
        ),
    ] {
        assert!(
            message.contains(origin) && message.contains("pass --") && !message.contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn the_default_index_is_read_from_wrapped_help() {
    let pip = "  -i, --index-url <url>  Base URL of the index (default\n    https://my-\n    index.test/simple). More\n";
    let uv = "  --index <INDEX>  Others\n  --default-index <DEFAULT_INDEX>\n  The URL (by default: <https://uv.test/simple>)";
    assert_eq!(
        shown(index_in_help(pip).as_ref()),
        "https://my-index.test/simple/ -"
    );
    assert_eq!(
        shown(index_in_help(uv).as_ref()),
        "https://uv.test/simple/ -"
    );
    assert_eq!(
        index_in_help("--index-url <url> No default\n  --proxy <url> https://proxy.test"),
        None
    );
}

#[test]
fn fuzz_settings() {
    let npmrc = "registry = \"http://a.test/x\" ; a\n@s:registry=http://u:p%40@b.test\n//a.test/x/:_authToken=${HOME}${B?}";
    let pip =
        "[global]\nindex-url :\n  http://u:p@a.test/simple\n[install]\nindex_url=http://b.test";
    let uv = "[[index]]\nname = \"a-b\"\nurl = \"http://a.test\"\ndefault = true";
    toolsweep_testkit::fuzz(&[npmrc, pip, uv], |text| {
        for file in [
            "home/.npmrc",
            "home/.config/pip/pip.conf",
            "home/.config/uv/uv.toml",
        ] {
            let _ = machine(&[], &[(file, text)]).0.registries(None, None);
        }
    });
}
