//! Servers built on the real SDKs, each captured as that SDK's own client lists it.

use std::{
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    sync::Arc,
};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
        ToolAnnotations,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpService, session::local::LocalSessionManager,
    },
};
use serde_json::{Value, json};

use crate::world::{World, eventually};

const SDK_PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/sdk.py");

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn assert_python_sdk(major: u8, transports: &[(&str, &str)]) {
    let python = format!(
        "{}/../.tools/mcp-sdk-{major}/bin/python",
        env!("CARGO_MANIFEST_DIR")
    );
    let sdk = |args: &[&str]| {
        let mut command = Command::new(&python);
        command.arg(SDK_PROGRAM).args(args);
        command
    };
    let assert_same = |captured: Value, client: &mut Command| {
        let output = client.output().expect("scripts/test installs the SDKs");
        let listed: Value =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(captured["tool_count"], 2, "{captured}");
        for part in ["instructions", "tools", "prompts", "resources"] {
            assert_eq!(
                captured[part], listed[part],
                "{part} of {}",
                captured["target"]
            );
        }
    };
    let world = World::new();
    assert_same(
        world.capture(&["--", &python, SDK_PROGRAM, "serve", "stdio"]),
        &mut sdk(&["list", "stdio"]),
    );
    for (transport, path) in transports {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let mut serve = sdk(&["serve", transport, &address.port().to_string()]);
        let _server = Running(
            serve
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        eventually(|| TcpStream::connect(address).is_ok());
        let url = format!("http://{address}{path}");
        assert_same(world.capture(&[&url]), &mut sdk(&["list", transport, &url]));
    }
}

#[test]
fn python_sdk_1() {
    assert_python_sdk(1, &[("streamable-http", "/mcp"), ("sse", "/sse")]);
}

#[test]
fn python_sdk_2() {
    assert_python_sdk(2, &[("streamable-http", "/mcp")]);
}

/// Lists one tool on each of three pages.
#[derive(Clone)]
struct Paged;

impl ServerHandler for Paged {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let page: u8 = request
            .and_then(|request| request.cursor)
            .map_or(0, |cursor| cursor.parse().unwrap());
        let schema = rmcp::model::object(
            json!({"type": "object", "properties": {"id": {"type": "integer"}}}),
        );
        let tool = Tool::new(format!("tool_{page}"), "Does one thing.", schema)
            .annotate(ToolAnnotations::new().read_only(page == 1));
        let mut result = ListToolsResult::with_all_items(vec![tool]);
        result.next_cursor = (page < 2).then(|| (page + 1).to_string());
        Ok(result)
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn rmcp() {
    let bind = || tokio::net::TcpListener::bind("127.0.0.1:0");
    let (lines, http) = (bind().await.unwrap(), bind().await.unwrap());
    let (lines_address, url) = (
        lines.local_addr().unwrap(),
        format!("http://{}/mcp", http.local_addr().unwrap()),
    );
    tokio::spawn(async move {
        while let Ok((stream, _)) = lines.accept().await {
            tokio::spawn(async { Paged.serve(stream).await.unwrap().waiting().await });
        }
    });
    let service = StreamableHttpService::new(
        || Ok(Paged),
        Arc::new(LocalSessionManager::default()),
        Default::default(),
    );
    tokio::spawn(
        axum::serve(http, axum::Router::new().nest_service("/mcp", service)).into_future(),
    );

    let client =
        ().serve(tokio::net::TcpStream::connect(lines_address).await.unwrap())
            .await
            .unwrap();
    let listed = json!(client.list_all_tools().await.unwrap());
    assert_eq!(listed.as_array().unwrap().len(), 3);
    // rmcp's stdio transport is this same line transport; the shell joins it to a process's stdin
    // and stdout.
    let pipe = format!(
        "exec 3<>/dev/tcp/127.0.0.1/{}; cat <&3 & cat >&3",
        lines_address.port()
    );
    tokio::task::block_in_place(|| {
        let world = World::new();
        assert_eq!(world.capture(&["--", "bash", "-c", &pipe])["tools"], listed);
        assert_eq!(world.capture(&[&url])["tools"], listed);
    });
}
