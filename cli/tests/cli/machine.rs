//! What a user hears when the machine or the command is not right.

use crate::world::{NO_DOCKER, Ran, World};

#[test]
fn no_docker_is_one_message() {
    let world = World::new();
    let targets = [
        world.node("one", "serve(['a'])"),
        world.node("two", "serve(['a'])"),
    ];
    let ran = Ran::of(
        world
            .command(&["sweep", &targets[0], &targets[1]])
            .env("DOCKER_HOST", NO_DOCKER),
    )
    .exits(2);
    assert_eq!(
        ran.stderr.matches("Docker is not running").count(),
        1,
        "{}",
        ran.stderr
    );
    assert_eq!(ran.stdout, "");
}

#[test]
fn doctor_says_what_works_and_what_is_missing() {
    let world = World::new();
    assert!(
        world
            .run(&["doctor"])
            .exits(0)
            .stdout
            .contains("answers on the host network")
    );
    // The stand-in is on the host's loopback, which a bridge does not share.
    assert!(
        world
            .run(&["doctor", "--fetch-network", "bridge"])
            .exits(2)
            .stdout
            .contains("--fetch-network host")
    );
    assert!(
        world
            .run(&["doctor", "--image", "toolsweep-absent"])
            .exits(2)
            .stdout
            .contains("toolsweep image build")
    );
}

#[test]
fn bad_input_names_the_next_step() {
    let world = World::new();
    for (args, hint) in [
        (&["sweep"][..], "--starter"),
        (&["sweep", "left-pad"], "npm:NAME"),
        (&["sweep", "--targets", "absent.txt"], "absent.txt"),
        (
            &["crawl", "--source", "official=absent.json"],
            "absent.json",
        ),
        (&["analyze"], "sweep"),
    ] {
        let ran = world.run(args).exits(2);
        assert!(ran.stderr.contains(hint), "{}", ran.stderr);
    }
    assert!(!world.path("toolsweep-data").exists());
}
