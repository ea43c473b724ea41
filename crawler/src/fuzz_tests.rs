//! No damage to what a registry or a user wrote makes a parser panic.

use toolsweep_model::Target;
use toolsweep_testkit::fuzz;

use crate::{parse_targets, releases, rows::Rows, source::SourceKind, sources::read_text};

const OFFICIAL: &str = r#"{"servers":[{"server":{"name":"a/b","version":"1.0","packages":[{"registryType":"npm",
"identifier":"@a/b","environmentVariables":[{"name":"A_KEY","isRequired":true,"default":"{x}"}],"packageArguments":
[{"type":"named","name":"--db","isRequired":true,"value":"{p}","variables":{"p":{"default":"/x"}}}]}],"remotes":
[{"url":"https://{t}.example/mcp?key=1","variables":{"t":{"default":"a"}}}]},"_meta":
{"io.modelcontextprotocol.registry/official":{"status":"active","updatedAt":"2026-01-01T00:00:00Z"}}}],"metadata":{}}"#;
const SEARCH: &str = r#"{"package":{"name":"a-mcp","version":"1.0.0","date":"2026-01-01"}}"#;
const CATALOGUE: &str = "registry:\n  a: {image: mcp/a@sha256:00, dateAdded: \"2026-01-01\"}\n  b:\n    remote:\n      url: https://b.example/";
const INDEX: &str =
    r#"<html><!-- x --><a href='/simple/a-mcp/' x=y>a&#45;mcp</a><A HREF="b/">b</A></html>"#;
const PACKUMENT: &str = r#"{"name":"a","dist-tags":{"latest":"1.0.0"},"time":{"1.0.0":"2026-01-01T00:00:00Z"},"versions":
{"1.0.0":{"dist":{"integrity":"sha512-AAAA","tarball":"http://x/a.tgz"},"scripts":{"install":"x"}},"2.0.0-rc.1+b":{}}}"#;
const PROJECT: &str = r#"{"files":[{"filename":"a_b-1!1.0rc1-py3-none-any.whl","hashes":{"sha256":"00"},"yanked":"x"}]}"#;
const PROJECT_PAGE: &str = r#"<a href="a-b-1.0.tar.gz#sha256=00" data-requires-python="&gt;=3" data-yanked>a-b-1.0.tar.gz</a>"#;

#[test]
fn fuzz_listings() {
    fuzz(&[OFFICIAL, SEARCH, CATALOGUE, INDEX], |text| {
        SourceKind::ALL
            .iter()
            .for_each(|kind| drop(read_text(*kind, text, &mut Rows::default())));
    });
}

#[test]
fn fuzz_releases() {
    fuzz(&[PACKUMENT, PROJECT, PROJECT_PAGE], |text| {
        let pypi = releases::pypi::parse(text).map(|files| releases::pypi::releases("a-b", files));
        for found in [releases::npm::parse(text), pypi].into_iter().flatten() {
            assert!(
                found
                    .latest
                    .iter()
                    .all(|latest| found.all.iter().any(|release| release.version == *latest))
            );
        }
    });
}

#[test]
fn fuzz_targets() {
    let object = r#"{"target":"pypi:A_b==1.0","env":["A=b"],"args":["-x"]} # why"#;
    fuzz(
        &[
            "npm:@a/b@1.0.0 # why\r\npkg:npm/%40a/b@1?x#y",
            "https://u:p@a.example:1/p?token=1&b#c",
            r#"{"target":"https://a.example","headers":{"A":"Bearer ${CARGO_PKG_NAME}"}}"#,
            object,
        ],
        |text| {
            for (target, _) in parse_targets(text).into_iter().flatten() {
                let stored = target.to_string();
                assert_eq!(stored.parse::<Target>().unwrap().to_string(), stored);
            }
        },
    );
}
