use std::{path::Path, process::Command};

use serde_json::Value;

/// The rows of one SELECT or DESCRIBE over a data folder's views, as real DuckDB reads them.
#[track_caller]
pub fn duckdb(data_dir: impl AsRef<Path>, sql: impl AsRef<str>) -> Vec<Value> {
    let sql = sql.as_ref().trim().trim_end_matches(';');
    // `-json` alone prints booleans, sums and decimals as strings.
    let typed = format!("SELECT to_json(whole_row) AS row FROM ({sql}\n) whole_row");
    let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/bin/duckdb");
    let output = Command::new(if pinned.exists() {
        &pinned
    } else {
        Path::new("duckdb")
    })
    .current_dir(data_dir.as_ref())
    .env("TZ", "UTC")
    .args(["-bail", "-init", "views.sql", "-json", "-c", &typed])
    .output()
    .expect("the data folder and duckdb must exist; scripts/test installs duckdb");
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(
        output.status.success(),
        "duckdb failed on `{sql}`:\n{stderr}"
    );
    // DuckDB 1.5 prints no rows as `[{]`.
    if matches!(stdout.trim(), "" | "[{]") {
        return Vec::new();
    }
    match serde_json::from_str::<Vec<Value>>(&stdout) {
        Ok(rows) => rows
            .into_iter()
            .map(|mut wrapped| wrapped["row"].take())
            .collect(),
        Err(error) => {
            panic!("duckdb's answer to `{sql}` is not one list of rows ({error}):\n{stdout}")
        }
    }
}
