//! `--observe`: how far a package is watched, and what is never called.

use serde_json::json;
use toolsweep_testkit::SERVE_PY;

use super::{SERVES, node, with_postinstall};
use crate::{
    fleet::Fleet,
    hosted::Hosted,
    world::{World, tool_names},
};

const WRITES_IN_A_CALL: &str = "serve(['notes'], () => fs.writeFileSync(home('call'), ''))";

#[test]
fn each_depth_sees_its_phases_and_a_shallower_capture_is_not_carried() {
    let world = World::new();
    let body = format!("fs.writeFileSync(home('start'), ''); {WRITES_IN_A_CALL}");
    let install = "fs.writeFileSync(home('install'), '')";
    world
        .registry
        .publish_npm(with_postinstall(node("notes", "1.0.0", &body), install));
    for (depth, kept, written) in [
        ("off", "off false", &[][..]),
        (
            "start",
            "start false",
            &["install ~/install", "start ~/start"],
        ),
        (
            "calls",
            "calls false",
            &["call ~/call", "install ~/install", "start ~/start"],
        ),
        (
            "start",
            "calls true",
            &["call ~/call", "install ~/install", "start ~/start"],
        ),
    ] {
        world.sweep(&["npm:notes", "--observe", depth]).exits(0);
        assert_eq!(
            world.column("SELECT observed || ' ' || carried_forward FROM latest_captures"),
            [kept]
        );
        assert_eq!(
            world.column(
                "SELECT phase || ' ' || object FROM latest_behaviour WHERE act = 'write' ORDER BY 1"
            ),
            written
        );
    }
    let printed = world.run(&["capture", "npm:notes"]).exits(0).stdout;
    assert!(
        printed.contains("  in calls of 1 tool it changed ~/call\n"),
        "{printed}"
    );
}

#[test]
fn the_tool_list_is_the_one_after_the_install_scripts() {
    let world = World::new();
    let package = node("notes", "1.0.0", "serve(require('./tools.json'))")
        .file("tools.json", r#"["before"]"#);
    let rewrite = r#"fs.writeFileSync('tools.json', '["after"]')"#;
    world
        .registry
        .publish_npm(with_postinstall(package, rewrite));
    assert_eq!(tool_names(&world.capture(&["npm:notes"])), ["after"]);
    assert_eq!(
        tool_names(&world.capture(&["npm:notes", "--observe", "off"])),
        ["before"]
    );
}

#[test]
fn tools_of_an_endpoint_or_of_a_command_are_never_called() {
    let (world, hosted) = (World::new(), Hosted::start());
    let url = hosted.describe("adder", crate::hosted::HONEST);
    world.write("serve.py", SERVE_PY);
    let own = "from serve import serve; serve(['notes'], lambda *_: open('called', 'w'))";
    for command in ["capture", "check", "sweep"] {
        world.run(&[command, &url, "--observe", "calls"]);
    }
    for command in ["capture", "check"] {
        let ran = world.run(&[
            command,
            "--observe",
            "calls",
            "--format",
            "json",
            "--",
            "python3",
            "-c",
            own,
        ]);
        assert_eq!(ran.json()["servers"][0]["status"], json!("ok"));
    }
    let methods = hosted.methods();
    assert!(methods.contains("tools/list") && !methods.contains("tools/call"));
    assert!(!world.path("called").exists());
}

#[test]
fn a_worker_watches_as_far_as_the_sweep_says() {
    let fleet = Fleet::new();
    let world = &fleet.world;
    world
        .registry
        .publish_npm(node("notes", "1.0.0", WRITES_IN_A_CALL));
    world.write("targets.txt", "npm:notes");
    let _worker = fleet.worker(1, &["--observe", "off"]);
    for (depth, written) in [("start", &[][..]), ("calls", &["~/call"])] {
        fleet.sweep(&["--observe", depth]).exits(0);
        assert_eq!(
            world.column("SELECT observed FROM latest_captures"),
            [depth]
        );
        assert_eq!(
            world.column("SELECT object FROM latest_behaviour WHERE act = 'write'"),
            written
        );
    }
}

#[test]
fn an_engine_that_cannot_observe_says_so_and_nothing_is_clear() {
    let world = World::new();
    world.registry.publish_npm(node("notes", "1.0.0", SERVES));
    let image = world.run(&["image", "build", "--format", "json"]).json()["image"].take();
    let blind = "toolsweep-test-no-tracer";
    let recipe = format!(
        "FROM {}\nUSER root\nRUN rm /opt/strace/bin/strace\n",
        image.as_str().unwrap()
    );
    world.write("blind/Dockerfile", recipe);
    let folder = world.path("blind");
    crate::world::docker(&[
        "build",
        "--network=none",
        "--tag",
        blind,
        folder.to_str().unwrap(),
    ]);

    let doctor = world.run(&["doctor", "--image", blind]).exits(2);
    assert!(
        doctor.stdout.contains("this engine cannot observe"),
        "{}",
        doctor.stdout
    );
    doctor.assert_left_nothing();
    let server = world.capture(&["npm:notes", "--image", blind]);
    assert_eq!(
        (tool_names(&server), &server["verdict"]),
        (vec!["notes"], &json!("unverified"))
    );
    assert!(
        server["findings"]
            .to_string()
            .contains("this Docker engine cannot observe")
    );
    crate::world::docker(&["image", "rm", blind]);
}
