use serde_json::{Value, json};
use toolsweep_model::sha256_hex;

use super::tool;
use crate::world::World;

fn pair() -> [Value; 2] {
    [
        tool("get_a", "Gives the first letter."),
        tool("get_b", "Gives the second letter."),
    ]
}

fn pinned() -> World {
    let world = World::new();
    world.save("old.json", &pair());
    world.check("--write-pin pin.json old.json").exits(0);
    world
}

fn pin_file(world: &World) -> String {
    std::fs::read_to_string(world.path("pin.json")).unwrap()
}

#[test]
fn order_is_no_change() {
    let world = pinned();
    let before = pin_file(&world);
    let reversed = |tool: Value| {
        tool.as_object()
            .unwrap()
            .clone()
            .into_iter()
            .rev()
            .collect()
    };
    let [a, b] = pair().map(reversed);
    world.save("old.json", &[b, a]);
    world
        .check("--pin pin.json --write-pin pin.json old.json")
        .exits(0);
    assert_eq!(pin_file(&world), before);
}

#[test]
fn only_a_check_that_compared_and_found_no_change_says_so() {
    let world = pinned();
    let says_unchanged = |args| {
        world
            .check(args)
            .stderr
            .contains("1 server unchanged from pin.json")
    };
    assert!(says_unchanged("--pin pin.json old.json"));
    world.save("old.json", &pair()[..1]);
    assert!(!says_unchanged("--pin pin.json --fail-on none old.json"));
    world.save("old.json", &[]);
    assert!(!says_unchanged("--pin pin.json old.json"));
}

#[test]
fn each_change_fails_whatever_is_selected_and_is_shown() {
    let world = pinned();
    let [a, b] = pair();
    let check = |list: Value| {
        world.write("new.json", list.to_string());
        world
            .check_json("--select invalid-name --pin pin.json new.json")
            .exits(1)
    };
    assert_eq!(check(json!([a])).findings(), ["get_b pin-mismatch"]);
    assert_eq!(
        check(json!([a, b, a])).says("added").findings(),
        ["get_a pin-mismatch"]
    );
    let instructed = check(json!({"instructions": "Be brief.", "tools": [a, b]}));
    assert_eq!(
        instructed.first()["findings"][0]["pointer"],
        "/instructions"
    );
    let changed = check(json!([a, tool("get_b", "Gives the last letter.")]));
    let change = json!({"pointer": "/description", "before": b["description"], "after": "Gives the last letter."});
    assert_eq!(changed.first()["findings"][0]["changes"], json!([change]));
    world
        .check("--pin pin.json new.json")
        .says("- Gives the second letter.")
        .says("+ Gives the last letter.");
}

#[test]
fn one_file_holds_many_servers_without_their_versions() {
    let world = World::new();
    let list = |target: &str| {
        world.write(
            "list.jsonl",
            format!("{}\n", json!({"target": target, "tools": pair()})),
        )
    };
    for target in ["npm:b@1.0.0", "npm:a@1.0.0"] {
        list(target);
        world.check("--write-pin pin.json list.jsonl").exits(0);
    }
    let pin: Value = serde_json::from_str(&pin_file(&world)).unwrap();
    assert_eq!(
        Vec::from_iter(pin["servers"].as_object().unwrap().keys()),
        ["npm:a", "npm:b"]
    );
    list("npm:b@2.0.0");
    world.check("--pin pin.json list.jsonl").exits(0);
    list("npm:c@1.0.0");
    world
        .check("--pin pin.json list.jsonl")
        .exits(1)
        .says("does not have this server");
}

#[test]
fn what_was_not_read_well_is_neither_compared_nor_pinned() {
    let world = pinned();
    let before = pin_file(&world);
    let failed = world
        .check_json("--pin pin.json --write-pin pin.json -- false")
        .exits(3)
        .says("not pinned");
    assert_eq!(failed.findings(), [""; 0]);
    let capture = |key: &str, value: Value| {
        let mut capture = world.capture(&["old.json"]);
        capture[key] = value;
        world.write("capture.json", json!({"servers": [capture]}).to_string());
    };
    capture("truncated", json!(true));
    world
        .check("--write-pin pin.json capture.json")
        .exits(3)
        .says("not pinned");
    capture("relisted_tools", json!([pair()[0]]));
    world
        .check("--select schema --write-pin pin.json capture.json")
        .exits(3)
        .says("two different tool lists");
    world
        .check("--select schema --pin pin.json capture.json")
        .exits(1)
        .says("In a second listing");
    assert_eq!(pin_file(&world), before);
}

#[test]
fn a_newer_format_or_another_file_is_left_alone() {
    let world = pinned();
    for (content, why) in [
        (r#"{"format":"toolsweep-pin","version":2}"#, "newer"),
        (r#"{"tools":[]}"#, "not a pin"),
    ] {
        world.write("pin.json", content);
        world.check("--pin pin.json old.json").exits(2).says(why);
        world
            .check("--write-pin pin.json old.json")
            .exits(2)
            .says(why);
        assert_eq!(pin_file(&world), content);
    }
}

#[test]
fn reads_agentchecks_pins() {
    let world = World::new();
    let one = |description| json!({"name": "get_a", "description": description, "inputSchema": {"type": "object"}});
    let shared = r#""description":"A.","inputSchema":{"type":"object"},"name":"get_a""#;
    for hashed in [
        format!("{{{shared}}}"),
        format!(r#"{{"annotations":null,{shared},"outputSchema":null,"title":null}}"#),
    ] {
        world.write(
            "pin.json",
            json!({"version": 1, "tools": {"get_a": sha256_hex(hashed)}}).to_string(),
        );
        for (tools, exit) in [
            (vec![one("A.")], 0),
            (vec![one("B.")], 1),
            (vec![one("A."), one("A.")], 1),
        ] {
            world.save("tools.json", &tools);
            world.check("--pin pin.json tools.json").exits(exit);
        }
    }
}
