//! What one hostile server costs, beside real tools of the same size.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::{Json, Router, http::StatusCode, response::IntoResponse, routing::post};
use serde_json::{Value, json};

use crate::{
    Bench,
    hostile_replies::{SHAPES, of_size},
    timing::Timed,
};

pub const SMALL_BYTES: usize = 2_000_000;
/// The largest tool that keeps its structure.
pub const MEDIUM_BYTES: usize = 4 << 20;
/// Just under the limit of one listing.
pub const LARGE_BYTES: usize = (64 << 20) - 1_000;

pub fn run(bench: &Bench, bytes: usize) -> Result<()> {
    let (runtime, reply) = (
        tokio::runtime::Runtime::new()?,
        Arc::new(Mutex::new(String::new())),
    );
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
    let address = format!("http://{}/mcp", listener.local_addr()?);
    let served = reply.clone();
    let router = Router::new().route(
        "/mcp",
        post(async move |Json(request)| answer(&request, &served)),
    );
    runtime.spawn(axum::serve(listener, router).into_future());

    let costs = |name: &str, of_night: &dyn Fn(usize) -> String| -> Result<Vec<(&str, Timed)>> {
        let folder = tempfile::tempdir()?;
        let run = |args: &[&str]| {
            Timed::allowing(bench.toolsweep(args).current_dir(folder.path()), &[0, 1, 3])
        };
        let mut costs = Vec::new();
        for (night, label) in ["first sweep", "second sweep"].into_iter().enumerate() {
            *reply
                .lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner()) = of_night(night);
            costs.push((label, run(&["sweep", &address])?));
        }
        costs.push(("check", run(&["check", &address])?));
        costs.push(("report", run(&["report", "--out", "site"])?));
        costs.push(("history", run(&["history", &address])?));
        let each = costs.iter().map(|(label, cost)| {
            format!(
                "{label} {:.1} CPU-s, {:.0} MiB",
                cost.cpu_seconds, cost.mebibytes
            )
        });
        println!("{name}, {bytes} bytes: {}", Vec::from_iter(each).join("; "));
        Ok(costs)
    };
    let most_cpu = |costs: Vec<(&str, Timed)>| {
        costs
            .iter()
            .map(|(_, cost)| cost.cpu_seconds)
            .fold(0.0, f64::max)
    };
    let lists = bench.lists()?;
    let baseline = most_cpu(costs("real tools", &|night| {
        real_tools(&lists, bytes, night)
    })?);
    for (name, shape) in SHAPES {
        let cpu = most_cpu(costs(name, &|night| of_size(shape, bytes, night))?);
        println!("  {:.1}× the CPU time of real tools", cpu / baseline);
    }
    Ok(())
}

/// Every description is reworded on the second night.
fn real_tools(lists: &[Value], bytes: usize, night: usize) -> String {
    let tools = lists
        .iter()
        .filter_map(|list| list["tools"].as_array())
        .flatten()
        .cycle();
    let mut size = 2;
    let reworded = tools.enumerate().map(|(number, tool)| {
        let mut tool = tool.clone();
        tool["name"] = format!("{}_{number}", tool["name"].as_str().unwrap_or_default()).into();
        tool["description"] = format!(
            "{} Edition {night}.",
            tool["description"].as_str().unwrap_or_default()
        )
        .into();
        tool.to_string()
    });
    let fitting = reworded.take_while(|tool| {
        size += tool.len() + 1;
        size < bytes
    });
    format!("[{}]", Vec::from_iter(fitting).join(","))
}

fn answer(request: &Value, tools: &Mutex<String>) -> axum::response::Response {
    let result = match request["method"].as_str() {
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        Some("initialize") => {
            json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}).to_string()
        }
        Some("tools/list") => {
            format!(
                r#"{{"tools":{}}}"#,
                tools
                    .lock()
                    .unwrap_or_else(|poisoned| poisoned.into_inner())
            )
        }
        _ => "{}".to_owned(),
    };
    let body = format!(
        r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#,
        request["id"]
    );
    ([("content-type", "application/json")], body).into_response()
}
