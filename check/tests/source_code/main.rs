mod following;

use std::fs;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::json;
use toolsweep_check::source_code::{Definition, read_source, source_files};

const PYTHON: &str = r#"HINTS = dict(read_only_hint=True)
class Names(str, Enum):
    LOG = "git_" + 'log'
@cached
@app.tool("find", annotations={**HINTS})  # toolsweep: ignore[a, b]
async def search(self, q: Annotated[str, Field(description="Wh\u00e9n")], n: int = Field(3, description="N")):
    """One.

    Two."""
@mcp.tool  # hintgap: ignore
def bare(): ...
@mcp.tool(description=f"Hi {user} {{x}}", annotations=load(), title="toolsweep: ignore")
def dynamic(): ...
@server.call_tool()
def plain(): "Doc"
types.Tool(name=Names.LOG.value, description=("a" r"\n"), inputSchema={"type": "object"})
Tool("hammer")
mcp.add_tool(plain, destructiveHint=True)
"#;
const SCRIPT: &str = r#"const RO = { readOnlyHint: true } as const;
enum N { A = "a" }
// toolsweep: ignore
s.registerTool(N.A, { description: `x
${N.A} \u{e0041}\udb40\udc41`, annotations: { ...RO }, inputSchema: { q: z.string().describe("Q").optional() } }, h);
s.tool("b", "B" + 'b', { title: z.string() }, async () => {});
s.tool("c", RO, h);
s.addTool({ name: "d", parameters: z.object({ p: z.string().describe("P") }), ...rest });
const all = [{ name: "e", description, inputSchema: { type: "object" } } satisfies Tool];
function add(RO) { s.tool("f", "F", {}, RO, h); }
"#;

#[derive(Debug)]
struct SourceFile {
    tools: Vec<Definition>,
    problem: Option<String>,
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> SourceFile {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    let source = read_source(&[folder.path().join(name)]);
    SourceFile {
        tools: source.definitions.tools,
        problem: source.problems.into_values().next(),
    }
}

#[test]
fn python_shapes() {
    let file = read("a.py", PYTHON);
    assert_eq!(file.problem, None);
    let [find, bare, dynamic, low, added] = &file.tools[..] else {
        panic!("{file:?}")
    };
    let properties = json!({"q": {"description": "Whén"}, "n": {"description": "N"}});
    let expected = json!({"name": "find", "description": "One.\n\nTwo.", "annotations": {"readOnlyHint": true},
        "inputSchema": {"type": "object", "properties": properties}});
    assert_eq!(find.json, expected);
    assert_eq!(
        (
            find.line_of("/description", None),
            find.line_of("/description", Some(6))
        ),
        (6, 9)
    );
    assert!(find.ignores("b") && !find.ignores("no-annotations"));
    assert!(bare.ignores("no-annotations") && !bare.ignores("instruction-override"));
    assert!(!bare.is_unknown("/description") && !bare.is_unknown("/annotations"));
    assert_eq!(dynamic.json["description"], "Hi … {x}");
    assert!(
        dynamic.is_unknown("/description")
            && dynamic.is_unknown("/annotations")
            && !dynamic.ignores("a")
    );
    assert_eq!(
        low.json,
        json!({"name": "git_log", "description": "a\\n", "inputSchema": {"type": "object"}})
    );
    assert!(!low.is_unknown("/inputSchema") && find.is_unknown("/inputSchema/properties/q"));
    assert_eq!(added.json["description"], "Doc");
    assert_eq!(added.json["annotations"], json!({"destructiveHint": true}));
}

#[test]
fn script_shapes() {
    let file = read("a.ts", SCRIPT);
    assert_eq!(file.problem, None);
    let [a, b, c, d, e, f] = &file.tools[..] else {
        panic!("{file:?}")
    };
    let expected = json!({"name": "a", "description": "x\na \u{e0041}\u{e0041}", "annotations": {"readOnlyHint": true},
        "inputSchema": {"type": "object", "properties": {"q": {"description": "Q"}}}});
    assert_eq!(a.json, expected);
    assert!(a.ignores("anything") && !b.ignores("anything"));
    assert_eq!((a.line, a.line_of("/description", Some(4))), (4, 5));
    assert_eq!(b.json["description"], "Bb");
    assert!(b.json.get("annotations").is_none() && !b.is_unknown("/annotations"));
    assert_eq!(c.json["annotations"]["readOnlyHint"], true);
    assert_eq!(d.json["inputSchema"]["properties"]["p"]["description"], "P");
    assert!(d.is_unknown("/description") && d.is_unknown("/annotations") && !d.is_unknown("/name"));
    assert!(e.is_unknown("/description") && f.is_unknown("/annotations"));
}

#[test]
fn text_survives_unions_and_unknown_wrappers() {
    let source = "@m.tool(description=tr('D'), annotations={'title': 'T'} | {'readOnlyHint': True})
def a(u: Annotated[str, Field(description='U')] | None): ...";
    let tool = &read("a.py", source).tools[0];
    assert_eq!(tool.json["description"], "D");
    assert!(tool.is_unknown("/description"));
    assert_eq!(
        tool.json["annotations"],
        json!({"title": "T", "readOnlyHint": true})
    );
    assert_eq!(
        tool.json["inputSchema"]["properties"]["u"]["description"],
        "U"
    );
}

#[test]
fn encodings_read_alike() {
    let text = "# coding: utf-8\r\n@m.tool\r\ndef a():\r\n  'é'\r\n";
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin = text
        .replace("utf-8", "latin-1")
        .chars()
        .map(|character| character as u8)
        .collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16, latin] {
        let file = read("a.py", bytes);
        assert_eq!((file.problem, file.tools[0].line), (None, 3));
        assert_eq!(file.tools[0].json["description"], "é");
    }
}

#[test]
fn problems_are_named() {
    let broken = read("a.py", "@m.tool\ndef a(): ...\nx = = 1\n");
    assert_eq!(broken.tools.len(), 1);
    assert!(broken.problem.unwrap().contains("line 3"));
    let constants = |step: &str, count| {
        let steps: String = (1..=count)
            .map(|n| format!("a{n} = {}\n", step.replace('@', &format!("a{}", n - 1))))
            .collect();
        format!("a0 = 'x'\n{steps}Tool(name=a{count})")
    };
    for (source, why) in [
        (" ".repeat(5 << 20), "larger than"),
        (
            format!("{}{}", "[".repeat(5000), "]".repeat(5000)),
            "nested over",
        ),
        (constants("@ + @", 40), "expand too far"),
        (constants("f(@)", 500), "nest too deeply"),
    ] {
        assert!(read("a.py", source).problem.unwrap().contains(why));
    }
}

#[cfg(unix)]
#[test]
fn folders_skip_what_is_not_the_project() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for name in [
        "b.py",
        "a/a.ts",
        "a/a.d.ts",
        ".git/a.py",
        "node_modules/a.js",
        "env/pyvenv.cfg",
        "env/a.py",
    ] {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), "").unwrap();
    }
    std::os::unix::fs::symlink(root, root.join("a/loop")).unwrap();
    std::os::unix::fs::symlink("gone", root.join("c.py")).unwrap();
    let (files, unread) = source_files(root);
    assert_eq!(files, [root.join("a/a.ts"), root.join("b.py")]);
    assert_eq!(
        unread.into_iter().map(|(path, _)| path).collect::<Vec<_>>(),
        [root.join("c.py")]
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_input_panics(edits in prop::collection::vec((any::<usize>(), 0..9usize, "[\\\\\"'`{}()\n$uxé]{0,4}|.{0,3}"), 0..6)) {
        for (name, sample) in [("a.py", PYTHON), ("a.ts", SCRIPT), ("a.js", SCRIPT)] {
            let mut bytes = sample.as_bytes().to_vec();
            for (at, length, text) in &edits {
                let at = at % bytes.len();
                bytes.splice(at..(at + length).min(bytes.len()), text.bytes());
            }
            for tool in read(name, &bytes).tools {
                prop_assert!(tool.json.get("name").is_some());
                prop_assert!((1..=bytes.len()).contains(&tool.line_of("/description", Some(3))));
            }
        }
    }
}

#[test]
fn fuzz_python() {
    toolsweep_testkit::fuzz(&[PYTHON], |text| locate_all(&read("a.py", text)));
}

#[test]
fn fuzz_typescript() {
    toolsweep_testkit::fuzz(&[SCRIPT], |text| locate_all(&read("a.ts", text)));
}

fn locate_all(file: &SourceFile) {
    assert!(
        file.tools
            .iter()
            .all(|tool| tool.line_of("/description", Some(3)) > 0)
    );
}
