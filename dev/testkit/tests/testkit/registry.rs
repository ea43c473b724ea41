use std::{
    io::{self, Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};
use toolsweep_testkit::{NpmPackage, PyPackage, Registry};

fn get(url: &str, accept: &str) -> io::Result<String> {
    let (address, path) = url
        .strip_prefix("http://")
        .unwrap()
        .split_once('/')
        .unwrap();
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(format!("GET /{path} HTTP/1.0\r\nAccept: {accept}\r\n\r\n").as_bytes())?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    Ok(reply)
}

fn get_json(url: &str) -> Value {
    serde_json::from_str(get(url, "*/*").unwrap().split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[test]
fn latest_goes_by_date_and_republishing_replaces() {
    let registry = Registry::start();
    let url = registry.npm_url() + "@a%2fb";
    registry.publish_npm(NpmPackage::new("@a/b", "1.0.0").published("2026-01-01T00:00:00Z"));
    registry.publish_npm(NpmPackage::new("@a/b", "2.0.0"));
    let before = get_json(&url);
    assert_eq!(before["dist-tags"]["latest"], "1.0.0");

    registry.publish_npm(NpmPackage::new("@a/b", "2.0.0").script("postinstall", "true"));
    let after = get_json(&url);
    assert_eq!(after["time"], before["time"]);
    assert_eq!(after["versions"]["2.0.0"]["hasInstallScript"], true);
    assert_ne!(
        after["versions"]["2.0.0"]["dist"],
        before["versions"]["2.0.0"]["dist"]
    );
    assert_eq!(registry.requests(), ["GET /npm/@a/b"; 2]);
}

#[test]
fn the_index_speaks_json_and_html() {
    let registry = Registry::start();
    registry.publish_pypi(
        PyPackage::new("My.Lib", "1.0")
            .published("2026-01-01T00:00:00Z")
            .requires_python(">=3.9"),
    );
    assert_eq!(
        get_json(&registry.pypi_url())["projects"],
        json!([{"name": "my-lib"}])
    );

    let url = registry.pypi_url() + "my-lib/";
    let file = &get_json(&url)["files"][0];
    assert_eq!(file["upload-time"], "2026-01-01T00:00:00Z");
    let link = format!(
        "my_lib-1.0-py3-none-any.whl#sha256={}\" data-requires-python=\"&gt;=3.9\"",
        file["hashes"]["sha256"].as_str().unwrap()
    );
    assert!(get(&url, "text/html").unwrap().contains(&link));
}

#[test]
fn refuses_when_told_to() {
    let registry = Registry::start();
    let status = || get(&(registry.npm_url() + "absent"), "*/*").unwrap()[9..12].to_owned();
    registry.set_down(true);
    assert_eq!(status(), "503");
    registry.set_down(false);
    assert_eq!(status(), "404");
    registry.require_token("secret");
    assert_eq!(status(), "401");
}
