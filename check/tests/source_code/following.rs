//! Definitions that reach the server by way of helpers, loops, classes and other files.

use std::fs;

use toolsweep_check::source_code::{Definition, Source, read_source, source_files};

const MCP_TS: &str = "import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';\n";
const MCP_PY: &str = "from mcp.server.fastmcp import FastMCP\n";

/// The first file gets the SDK's import.
fn project(files: &[(&str, &str)]) -> Source {
    let folder = tempfile::tempdir().unwrap();
    for (at, (name, text)) in files.iter().enumerate() {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let import = match at {
            0 if name.ends_with(".py") => MCP_PY,
            0 => MCP_TS,
            _ => "",
        };
        fs::write(path, format!("{import}{text}")).unwrap();
    }
    read_source(&source_files(folder.path()).0)
}

fn brief(list: &[Definition]) -> Vec<String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let mut all = Vec::from_iter(list.iter().map(|one| {
        format!(
            "{}={}",
            text(&one.json["name"]),
            text(&one.json["description"])
        )
    }));
    all.sort();
    all
}

/// Each project defines the tools `a` and `b`, once each, and nothing of it is left unread.
#[track_caller]
fn assert_all_followed(projects: &[&[(&str, &str)]]) {
    let mut wrong = Vec::new();
    for files in projects {
        let source = project(files);
        let got = (
            brief(&source.definitions.tools),
            source.unfollowed.len(),
            source.problems.len(),
        );
        if got != (vec!["a=A".to_owned(), "b=B".to_owned()], 0, 0) {
            wrong.push(format!("{}\n  gave {got:?}", files[0].1));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn scripts_are_followed() {
    let pair = "[{name: 'a', description: 'A'}, {name: 'b', description: 'B'}]";
    assert_all_followed(&[
        &[(
            "i.ts",
            &format!(
                "for (const t of {pair}) s.registerTool(t.name, {{description: t.description}}, t.run);"
            ),
        )],
        &[(
            "i.ts",
            &format!(
                "{pair}.forEach(({{name, description}}) => s.tool(name, description, async () => 1));"
            ),
        )],
        &[(
            "i.ts",
            &format!("function add(t) {{ s.addTool(t); }}\nconst all = {pair}; all.forEach(add);"),
        )],
        &[(
            "i.ts",
            "const all = {a: 'A', b: 'B'};\nfor (const [n, d] of Object.entries(all)) s.tool(n, d, () => 1);",
        )],
        &[(
            "i.ts",
            "const add = (n: string, d = 'B') => s.tool(n, d, {}, () => 1);\nadd('a', 'A'); add('b');",
        )],
        &[
            (
                "i.ts",
                "import { a } from './t/index.js'; import b from '@/t/b';\nfor (const t of [a, b]) s.registerTool(t.name, {description: t.description, inputSchema: t.schema}, t.run);",
            ),
            ("t/index.ts", "export * from './a.js';"),
            (
                "t/a.ts",
                "import { define } from 'kit';\nexport const a = define({name: 'a', description: 'A', schema: {q: z.string()}, run() {}});",
            ),
            (
                "t/b.ts",
                "const defineTool = <T>(t: T) => t;\nexport default defineTool({name: 'b', description: 'B'});",
            ),
        ],
        &[
            (
                "i.js",
                "const { A } = require('./text'); const text = require('./text');\ns.tool('a', A, () => 1); s.tool('b', text.B, () => 1);",
            ),
            ("text.js", "module.exports = { A: 'A', B: 'B' };"),
        ],
        &[(
            "i.ts",
            "class A extends MCPTool<In> { name = 'a'; description = 'A'; }\nclass B { get name() { return 'b'; } get description() { return 'B'; } schema = {}; }",
        )],
        &[(
            "i.ts",
            "abstract class Base { abstract name: string; abstract description: string; add() { s.tool(this.name, this.description, () => 1); } }\n\
             class A extends Base { name = 'a'; description = 'A'; }\nclass B extends Base { name = 'b'; description = 'B'; }",
        )],
        &[(
            "i.ts",
            "class Tool { constructor(public name: string, readonly description: string) {} }\n\
             class A extends Tool { constructor() { super('a', 'A'); } }\nnew Tool('b', 'B');",
        )],
        &[(
            "i.ts",
            "class S { @Tool({name: 'a', description: 'A'}) a() {}\n@Tool({name: 'b', description: 'B'}) b() {} }",
        )],
        &[(
            "i.ts",
            "const all = [{name: 'a', description: 'A', schema: {}}];\nall.push({name: 'b', description: 'B', schema: {}});\n\
             s.setRequestHandler(ListToolsRequestSchema, async () => ({tools: all.filter(on).map(t => ({name: t.name, description: t.description, inputSchema: t.schema}))}));",
        )],
    ]);
}

#[test]
fn python_is_followed() {
    let functions = "def a():\n    'A'\ndef b():\n    'B'\n";
    let handler = |name: &str, text: &str| {
        format!(
            "class {text}(Handler):\n    def __init__(self):\n        super().__init__('{name}')\n    \
         def tool(self):\n        return Tool(name=self.name, description='{text}')\n"
        )
    };
    assert_all_followed(&[
        &[(
            "s.py",
            &format!(
                "class Handler:\n    def __init__(self, name):\n        self.name = name\n{}{}",
                handler("a", "A"),
                handler("b", "B")
            ),
        )],
        &[(
            "s.py",
            &format!("{functions}for f in (a, b):\n    mcp.tool()(f)"),
        )],
        &[(
            "s.py",
            &format!(
                "{functions}for n, f in {{'a': a, 'b': b}}.items():\n    mcp.add_tool(f, name=n, description=f.__doc__)"
            ),
        )],
        &[
            (
                "p/s.py",
                "from . import work\nfrom p.work import b as other\nmcp.tool(work.a)\nmcp.add_tool(other)",
            ),
            ("p/work.py", functions),
        ],
        &[
            (
                "s.py",
                "from text import *\n@mcp.tool(description=A)\ndef a(): ...\n@mcp.tool(name='b', description=Text.B)\ndef x(): ...",
            ),
            ("text.py", "A = 'A'\nclass Text:\n    B = 'B'"),
        ],
        &[(
            "s.py",
            "def add(name, text='B'):\n    mcp.add_tool(run, name=name, description=text)\ndef run(): ...\nadd('a', text='A')\nadd('b')",
        )],
        &[(
            "s.py",
            "def logged(name):\n    def apply(f):\n        @wraps(f)\n        def inner(): ...\n        return mcp.tool(name=name)(inner)\n    return apply\n\
             @logged('a')\ndef x():\n    'A'\n@logged('b')\ndef y():\n    'B'",
        )],
        &[(
            "s.py",
            "class A(BaseTool):\n    name = 'a'\n    description = 'A'\nclass B(BaseTool):\n    def __init__(self):\n        super().__init__(name='b', description='B')",
        )],
        &[(
            "s.py",
            "class S:\n    def __init__(self):\n        mcp.tool()(self.a)\n        mcp.add_tool(self.b)\n    def a(self):\n        'A'\n    def b(self):\n        'B'",
        )],
        &[(
            "s.py",
            "ALL = [Spec(name='a', description='A'), Spec(name='b', description='B')]\n@server.list_tools()\nasync def tools():\n    \
             return [Tool(name=t.name, description=t.description, inputSchema={'type': 'object'}) for t in ALL]",
        )],
    ]);
}

#[test]
fn what_cannot_be_followed_is_named_by_its_line() {
    for (name, text) in [
        (
            "i.ts",
            "for (const t of load()) s.registerTool(t.name, t.config, t.run);",
        ),
        ("i.ts", "import { tool } from 'kit'; s.addTool(tool);"),
        ("i.ts", "s.tool('a', readFileSync('a.md'), {}, () => 1);"),
        (
            "i.ts",
            "s.tool('a', 'A', { q: z.string().describe(text) }, () => 1);",
        ),
        (
            "i.ts",
            "s.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [...plugins] }));",
        ),
        (
            "i.ts",
            "new Server({ name: 'a' }, { instructions: `Hello. ${more}` });",
        ),
        ("s.py", "for f in plugins(): mcp.tool(f)"),
        ("s.py", "[Tool(**spec) for spec in json.load(file)]"),
        (
            "s.py",
            "FastMCP('a', instructions=Path('a.md').read_text())",
        ),
    ] {
        assert_eq!(project(&[(name, text)]).unfollowed, [2], "{text}");
    }
}

#[test]
fn instructions_prompts_and_resources_are_read() {
    let script = "new McpServer({name: 's'}, {instructions: loud ? 'I' : 'J'});\n\
        s.registerPrompt('a', {description: 'A'}, h); s.prompt('b', 'B', () => 1); window.prompt('Name?', 'none');\n\
        s.registerResource('r', 'file:///r', {description: 'R'}, h);";
    let python = "FastMCP('s', 'I\\nJ')\n@mcp.prompt\ndef a():\n    'A'\nPrompt(name='b', description='B')\n@mcp.resource('file:///r')\ndef r():\n    'R'";
    for file in [("i.ts", script), ("s.py", python)] {
        let Source {
            definitions,
            unfollowed,
            ..
        } = project(&[file]);
        assert_eq!(definitions.instructions(), "I\nJ");
        assert_eq!(brief(&definitions.prompts), ["a=A", "b=B"]);
        assert_eq!(brief(&definitions.resources), ["r=R"]);
        assert!(definitions.tools.is_empty() && unfollowed.is_empty());
    }
}

#[test]
fn a_quote_is_placed_in_the_file_that_holds_its_text() {
    let definitions = project(&[
        (
            "a.py",
            "from b import TEXT\n@mcp.tool(description=TEXT)\ndef a(): ...",
        ),
        ("b.py", "\n\nTEXT = 'A'"),
    ])
    .definitions;
    let place = |offset| {
        let (file, line) = definitions
            .place(definitions.tools[0].line_of("/description", offset))
            .unwrap();
        (file.file_name().unwrap().to_str().unwrap(), line)
    };
    assert_eq!([place(None), place(Some(0))], [("a.py", 4), ("b.py", 3)]);
}

#[test]
fn only_files_that_use_mcp_count_as_another_language() {
    let source = project(&[
        ("a.py", ""),
        ("b.go", "import (\n\t\"example.com/sdk/mcp\"\n)"),
        ("c.rs", "use rmcp::ServerHandler;"),
        ("d.cs", "using ModelContextProtocol.Server;"),
        ("e.rb", "require 'mcp'"),
        ("f.go", "import \"fmt\""),
        ("g.c", "int main() { return memcpy(0, 0, 0); }"),
    ]);
    assert_eq!(
        Vec::from_iter(source.other_languages.into_values()),
        ["Go", "Rust", "C#", "Ruby"]
    );
}

#[test]
fn rings_and_helpers_that_multiply_come_to_an_end() {
    let ring = project(&[
        (
            "a.ts",
            "export { x } from './b'; export * from './b'; import { x, y } from './b';\ns.tool(x, y, () => 1);\nclass A extends B { m() { s.tool(this.n, 'D', h); } } class B extends A {}",
        ),
        ("b.ts", "export { x } from './a'; export * from './a';"),
    ]);
    assert!(!ring.unfollowed.is_empty());
    let helpers = String::from_iter((1..6).map(|at| {
        format!(
            "function f{at}(x) {{ {} }}\n",
            format!("f{}(x);", at - 1).repeat(60)
        )
    }));
    let wide = project(&[(
        "a.ts",
        &format!("function f0(x) {{ s.tool(x, x, () => 1); }}\n{helpers}"),
    )]);
    assert!(
        wide.problems
            .into_values()
            .any(|problem| problem.contains("expand too far"))
    );
}
