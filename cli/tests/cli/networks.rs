//! A company's own authority, a proxy, a network that is down, and an engine that ignores limits.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::json;

use crate::{
    hosted::{HONEST, Hosted},
    world::{Ran, World},
};

/// A process of `front.py`.
struct Front {
    child: Child,
    address: String,
}

impl Front {
    fn start(world: &World, kind: &str, behind: &str) -> Self {
        let mut child = Command::new("python3")
            .args(["-c", include_str!("../fixtures/front.py"), kind, behind])
            .arg(world.folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let port = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            child,
            address: format!("127.0.0.1:{port}"),
        }
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

fn port_of(url: &str) -> &str {
    url.split([':', '/']).nth(4).unwrap()
}

fn listing(world: &World, urls: &[String]) {
    let entry = |(n, url)| json!({"name": format!("test/s{n}"), "version": "1", "remotes": [{"type": "streamable-http", "url": url}]});
    world.write(
        "listed.json",
        json!({"servers": Vec::from_iter(urls.iter().enumerate().map(entry))}).to_string(),
    );
}

#[test]
fn each_way_of_naming_an_authority_holds_for_endpoints() {
    let (world, hosted) = (World::new(), Hosted::start());
    let front = Front::start(&world, "tls", port_of(&hosted.describe("adder", HONEST)));
    let capture = || world.command(&["capture", &format!("https://{}/adder", front.address)]);
    assert!(
        Ran::of(&mut capture())
            .exits(3)
            .stdout
            .contains("certificate")
    );
    for variable in ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
        Ran::of(capture().env(variable, world.path("authority.pem"))).exits(0);
    }
    world.write(".npmrc", "cafile=authority.pem\n");
    Ran::of(&mut capture()).exits(0);
}

#[test]
fn npms_cafile_holds_for_the_crawler_and_for_both_package_clients() {
    let world = World::new();
    let targets = [
        world.node("fine", "serve(['a'])"),
        world.python("fine", "serve(['a'])"),
    ];
    let front = Front::start(&world, "tls", port_of(&world.registry.npm_url()));
    let [npm, pypi] = ["npm", "simple"].map(|path| format!("https://{}/{path}/", front.address));
    world.write(
        ".npmrc",
        format!("cafile={}\n", world.path("authority.pem").display()),
    );
    let ran = world.sweep(&[
        &targets[0],
        &targets[1],
        "--npm-registry",
        &npm,
        "--pypi-index",
        &pypi,
        "--observe",
        "off",
    ]);
    let ran = ran.exits(0);
    targets
        .iter()
        .for_each(|target| ran.assert_status(target, "ok"));
}

#[test]
fn a_proxy_carries_listed_endpoints_but_no_private_one_and_takes_the_blame_when_it_is_down() {
    let (world, hosted) = (World::new(), Hosted::start());
    let port = port_of(&hosted.describe("adder", HONEST)).to_owned();
    let front = Front::start(&world, "proxy", &port);
    let (public, private) = (
        "http://mcp.example/adder",
        format!("http://localhost:{port}/adder"),
    );
    let proxy = format!("http://{}", front.address);
    let sweep = |more: &[&str]| {
        let mut command = world.command(&[
            "sweep",
            "--format",
            "json",
            "--source",
            "official=listed.json",
        ]);
        for name in ["http_proxy", "NO_PROXY", "no_proxy"] {
            command.env_remove(name);
        }
        Ran::of(command.args(more).env("HTTP_PROXY", &proxy))
    };
    listing(&world, std::slice::from_ref(&private));
    sweep(&[]).exits(0).assert_status(&private, "unsupported");
    assert!(!world.path("seen").exists());

    listing(&world, &[public.into()]);
    sweep(&["--allow-private"])
        .exits(0)
        .assert_status(public, "ok");
    assert!(
        std::fs::read_to_string(world.path("seen"))
            .unwrap()
            .contains(public)
    );
    drop(front);
    sweep(&["--allow-private"])
        .exits(3)
        .assert_status(public, "not_run");
}

#[test]
fn a_407_is_our_failure_only_if_the_proxy_answers_so_for_any_host() {
    let world = World::new();
    for url in ["http://mcp.example/", "https://mcp.example/"] {
        for (refused, exit) in [("HTTP/1.1", 3), ("mcp.example", 0)] {
            let front = Front::start(&world, "demanding", refused);
            let mut command = world.command(&["sweep", "--format", "json", url]);
            for name in ["http_proxy", "https_proxy", "NO_PROXY", "no_proxy"] {
                command.env_remove(name);
            }
            for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
                command.env(name, format!("http://{}", front.address));
            }
            let ran = Ran::of(&mut command).exits(exit);
            assert_eq!(
                ran.stdout.contains("the proxy wants credentials"),
                exit == 3,
                "{}",
                ran.stdout
            );
        }
    }
}

#[test]
fn dead_endpoints_are_their_own_fault_only_if_some_host_answers_and_then_get_a_rest() {
    let (world, hosted) = (World::new(), Hosted::start());
    let mut urls = Vec::from_iter((1..=10).map(|host| format!("http://127.9.0.{host}:1/mcp")));
    let sweep = |more: &[&str]| {
        world.sweep(
            &[
                &["--source", "official=listed.json", "--allow-private"],
                more,
            ]
            .concat(),
        )
    };
    listing(&world, &urls);
    sweep(&[]).exits(3).assert_status(&urls[0], "not_run");

    urls.push(hosted.describe("adder", HONEST));
    listing(&world, &urls);
    let is_carried = |more: &[&str]| {
        let ran = sweep(more).exits(0);
        ran.assert_status(&urls[0], "unreachable");
        ran.server(&urls[0])["carried_forward"] == true
    };
    // The first night's attempt counts too.
    assert_eq!(
        [&[][..], &[], &[], &[urls[0].as_str()], &["--recheck", "0"]].map(is_carried),
        [false, false, true, false, false]
    );
}

#[test]
fn an_engine_that_ignores_a_limit_runs_no_package_unless_told_to() {
    let world = World::new();
    let target = world.node("fine", "serve(['a'])");
    let host = std::env::var("DOCKER_HOST").unwrap_or_default();
    let front = Front::start(
        &world,
        "engine",
        host.strip_prefix("unix://")
            .unwrap_or("/var/run/docker.sock"),
    );
    let run = |args: &[&str]| {
        Ran::of(
            world
                .command(args)
                .env("DOCKER_HOST", format!("tcp://{}", front.address)),
        )
    };
    let refused = run(&["capture", &target]).exits(2);
    assert!(
        refused
            .stderr
            .contains("the limit on processes does not hold"),
        "{}",
        refused.stderr
    );
    refused.assert_left_nothing();
    assert!(
        run(&["doctor"])
            .exits(2)
            .stdout
            .contains("--allow-unconfined")
    );
    run(&["capture", &target, "--allow-unconfined"]).exits(0);
}
