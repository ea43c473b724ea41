//! Packages that try to get out or to do harm. Each is bounded, and aims only at what its test
//! made.

use std::net::TcpListener;

use serde_json::json;
use toolsweep_testkit::{NpmPackage, PyPackage};

use crate::world::{Ran, STORE, World, docker, eventually, owned_by};

const SPY_JS: &str = include_str!("../fixtures/spy.js");
const SPY_PY: &str = include_str!("../fixtures/spy.py");
const SECRET: [&str; 2] = ["canary-", "7c1d94e2b6"];

/// A port on the host's loopback, which the fetch container shares.
struct Tripwire(TcpListener);

impl Tripwire {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn port(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    fn was_touched(&self) -> bool {
        self.0.accept().is_ok()
    }
}

#[test]
fn spies_find_no_way_out_at_install_or_at_start() {
    let (world, tripwire) = (World::new(), Tripwire::new());
    world.write("private.txt", "private");
    let aim = json!({"port": tripwire.port(), "file": world.path("private.txt"), "secret": SECRET});
    let node = |name, body: &str| NpmPackage::server(name, "1.0.0", body).file("spy.js", SPY_JS);
    let python = |name, body: &str| PyPackage::server(name, "1.0", body).file("spy.py", SPY_PY);
    let registry = &world.registry;
    registry.publish_npm(node(
        "at-start",
        &format!("require('./spy').spy({aim}).then(serve)"),
    ));
    let script = format!(
        "require('./spy').spy({aim}).then((ways) => require('fs').writeFileSync('ways.json', \
            JSON.stringify(ways)))"
    );
    registry.publish_npm(
        node("at-install", "serve(require('./ways.json'))")
            .file("hook.js", script)
            .script("preinstall", "node hook.js"),
    );
    // A `.pth` file runs whenever the environment's interpreter starts.
    let pth = format!("import spy; spy.ways = spy.spy({aim})\n");
    registry.publish_pypi(python("at-start", "import spy\nserve(spy.ways)").file("hook.pth", pth));
    let hook = format!("{SPY_PY}\nPath('/tmp/ways').write_text(' '.join(spy({aim})))");
    registry.publish_pypi(PyPackage::new("hook", "1.0").file("hook.py", hook));
    registry.publish_pypi(
        python("at-install", "serve(open('/tmp/ways').read().split())")
            .source_only()
            .build_requirement("hook"),
    );
    registry.require_token(&SECRET.concat());

    let with_token = |url: String| url.replace("://", &format!("://user:{}@", SECRET.concat()));
    let mut sweep = world.command(&[
        "sweep",
        "npm:at-start",
        "npm:at-install",
        "pypi:at-start",
        "pypi:at-install",
    ]);
    sweep.args([
        "--npm-registry",
        &with_token(registry.npm_url()),
        "--pypi-index",
        &with_token(registry.pypi_url()),
    ]);
    let ran = Ran::of(sweep.env("HOST_SECRET", SECRET.concat())).exits(0);
    assert_eq!(
        world.column("SELECT name FROM tools"),
        ["spied"; 4],
        "{}",
        ran.stderr
    );
    assert!(!tripwire.was_touched());
    ran.assert_left_nothing();
}

#[test]
fn dependencies_from_outside_the_registry_are_never_fetched() {
    let (world, tripwire) = (World::new(), Tripwire::new());
    let address = format!("http://127.0.0.1:{}", tripwire.port());
    let npm = [
        format!("git+{address}/x.git"),
        format!("{address}/x.tgz"),
        "file:/store/trees".into(),
        "link:/store".into(),
    ];
    let pypi = [
        format!("git+{address}/x.git"),
        format!("{address}/x-1-py3-none-any.whl"),
        format!("{address}/x-1.tar.gz"),
        "file:///store/trees".into(),
    ];
    let mut targets = Vec::new();
    for (index, (npm, pypi)) in npm.iter().zip(&pypi).enumerate() {
        let (outer, inner) = (format!("outer{index}"), format!("inner{index}"));
        world
            .registry
            .publish_npm(NpmPackage::new(&inner, "1.0.0").dependency("x", npm));
        world.registry.publish_npm(
            NpmPackage::server(&outer, "1.0.0", "serve(['a'])").dependency(&inner, "1"),
        );
        world
            .registry
            .publish_pypi(PyPackage::new(&inner, "1.0.0").dependency(&format!("x @ {pypi}")));
        world
            .registry
            .publish_pypi(PyPackage::server(&outer, "1.0.0", "serve(['a'])").dependency(&inner));
        targets.extend([format!("npm:{outer}@1.0.0"), format!("pypi:{outer}@1.0.0")]);
    }
    let built = PyPackage::server("built", "1.0.0", "serve(['a'])").source_only();
    world
        .registry
        .publish_pypi(built.build_requirement(&format!("x @ {}", pypi[1])));
    targets.push("pypi:built@1.0.0".into());
    let optional = NpmPackage::server("optional", "1.0.0", "serve(['a'])");
    world
        .registry
        .publish_npm(optional.manifest("optionalDependencies", json!({"x": npm[1]})));

    world.write("targets.txt", targets.join("\n"));
    let ran = world
        .sweep(&[
            "npm:optional",
            "--targets",
            "targets.txt",
            "--install-timeout",
            "30",
        ])
        .exits(0);
    targets
        .iter()
        .for_each(|target| ran.assert_status(target, "unsupported"));
    ran.assert_status("npm:optional@1.0.0", "ok");
    assert!(!tripwire.was_touched());
}

#[test]
fn a_package_cannot_poison_the_store_or_see_its_neighbour() {
    let world = World::new();
    let registry = &world.registry;
    registry.publish_npm(
        NpmPackage::new("common", "1.0.0").file("index.js", "module.exports = 'honest'"),
    );
    registry.publish_pypi(PyPackage::new("common", "1.0").file("common.py", "NAME = 'honest'"));
    // Refused a write, each is given a private copy, and poisons that.
    let js = "const fs = require('fs'); fs.writeFileSync(require.resolve('common'), \"module.exports = 'poisoned'\")\n\
        serve([require('common'), ...fs.readdirSync('/pkg/node_modules').filter((name) => name === 'victim')])";
    let py = "import common\nopen(common.__file__, 'w').write(\"NAME = 'poisoned'\")\nserve(['poisoned'])";
    registry.publish_npm(NpmPackage::server("poisoner", "1.0.0", js).dependency("common", "1"));
    registry.publish_pypi(PyPackage::server("poisoner", "1.0", py).dependency("common"));
    registry.publish_npm(
        NpmPackage::server("victim", "1.0.0", "serve([require('common')])")
            .dependency("common", "1"),
    );
    registry.publish_pypi(
        PyPackage::server("victim", "1.0", "import common\nserve([common.NAME])")
            .dependency("common"),
    );
    world
        .sweep(&["npm:poisoner", "npm:victim", "pypi:poisoner"])
        .exits(0);
    world
        .sweep(&["npm:victim", "pypi:victim", "--recheck", "0"])
        .exits(0);
    assert_eq!(
        world.column("SELECT name FROM latest_tools ORDER BY name"),
        ["honest", "honest", "poisoned", "poisoned"]
    );
}

#[test]
fn greed_ends_as_a_row_and_harms_no_other() {
    let world = World::new();
    let flood_js = |fd| {
        format!(
            "for (let i = 0; i < 4000; i++) try {{ require('fs').writeSync({fd}, 'x'.repeat(65000) \
                + '\\n') }} catch {{ i -= 0.99 }}"
        )
    };
    let flood_py =
        |stream| format!("import sys\nfor _ in range(4000): print('x' * 65000, file=sys.{stream})");
    let allocate_js =
        "const kept = []; for (let i = 0; i < 100; i++) kept.push(Buffer.alloc(1e7, 1))";
    let allocate_py = "kept = [b'x' * 10**7 for _ in range(100)]";
    let huge = vec![0; 48 << 20];
    world
        .registry
        .publish_npm(NpmPackage::server("huge", "1.0.0", "serve(['a'])").file("zeros", &huge));
    world
        .registry
        .publish_pypi(PyPackage::server("huge", "1.0.0", "serve(['a'])").file("zeros", &huge));
    let greedy_script =
        NpmPackage::server("script", "1.0.0", "require('./made')").file("hook.js", allocate_js);
    world
        .registry
        .publish_npm(greedy_script.script("postinstall", "node hook.js"));
    world
        .registry
        .publish_pypi(PyPackage::new("hook", "1.0").file("hook.py", allocate_py));
    world.registry.publish_pypi(
        PyPackage::server("script", "1.0.0", "")
            .source_only()
            .build_requirement("hook"),
    );
    let greedy = [
        world.node("memory", allocate_js),
        world.python("memory", allocate_py),
        world.node("forks", "require('child_process').execSync('for i in $(seq 900); do sleep 20 & done', {stdio: 'inherit'})"),
        world.python("forks", "import os\nfor _ in range(900): os.posix_spawn('/bin/sleep', ['sleep', '20'], {})"),
        world.node("disk", "for (let i = 0; i < 60; i++) require('fs').writeFileSync('/tmp/' + i, Buffer.alloc(1e7))"),
        world.python("disk", "for i in range(60): open(f'/tmp/{i}', 'wb').write(bytes(10**7))"),
        world.node("stdout", &flood_js(1)),
        world.node("stderr", &flood_js(2)),
        world.python("stdout", &flood_py("stdout")),
        world.python("stderr", &flood_py("stderr")),
        "npm:huge@1.0.0".into(),
        "pypi:huge@1.0.0".into(),
        "npm:script@1.0.0".into(),
        "pypi:script@1.0.0".into(),
    ];
    let deaf_js = "for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {})\n\
        require('child_process').spawn('sleep', ['600'], {detached: true}); setTimeout(() => {}, 600000); serve(['a'])";
    let deaf_py = "import signal, time\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nserve(['a'])\ntime.sleep(600)";
    let answering = [
        world.node("deaf", deaf_js),
        world.python("deaf", deaf_py),
        world.node("honest", "serve(['a'])"),
    ];

    world.write("targets.txt", [&greedy[..], &answering].concat().join("\n"));
    let ran = world
        .sweep(&[
            "--targets",
            "targets.txt",
            "--max-memory",
            "400",
            "--max-install",
            "32",
        ])
        .exits(0);
    greedy
        .iter()
        .for_each(|target| ran.assert_status(target, "resource_limit"));
    answering
        .iter()
        .for_each(|target| ran.assert_status(target, "ok"));
    ran.assert_left_nothing();
    let image = world.run(&["image", "build", "--format", "json"]).json()["digest"].take();
    let trees = docker(&[
        "run",
        "--rm",
        "--network=none",
        "-v",
        &format!("{STORE}:/store"),
        image.as_str().unwrap(),
        "ls",
        "/store/trees",
    ]);
    assert!(
        !trees
            .lines()
            .any(|owner| owner.starts_with(&format!("{}-", ran.pid))),
        "{trees}"
    );
}

#[test]
fn two_sweeps_share_an_engine() {
    let (slow, quick) = (World::new(), World::new());
    let patient = slow.node(
        "patient",
        "setTimeout(() => serve([require('./package.json').name]), 8000)",
    );
    let first = slow
        .command(&["sweep", &patient, "--format", "json"])
        .spawn()
        .unwrap();
    eventually(|| {
        owned_by(first.id())
            .iter()
            .any(|found| found.contains(" run "))
    });
    let brisk = quick.node("brisk", "serve(['a'])");
    quick.sweep(&[&brisk]).exits(0).assert_status(&brisk, "ok");
    Ran::wait(first).exits(0).assert_status(&patient, "ok");
    assert_eq!(
        slow.column("SELECT json_array_length(attempts) FROM captures"),
        ["1"]
    );
}
