use serde_json::json;
use tempfile::TempDir;
use toolsweep_testkit::duckdb;

fn folder(views: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("views.sql"), views).unwrap();
    folder
}

#[test]
fn reads_rows_through_the_views() {
    let data = folder("CREATE VIEW v AS SELECT 1 AS n, ['a'] AS list, true AS flag;");
    assert_eq!(
        duckdb(&data, "FROM v"),
        [json!({"n": 1, "list": ["a"], "flag": true})]
    );
    assert!(duckdb(&data, "FROM v WHERE n = 2").is_empty());
    assert_eq!(
        duckdb(&data, "SELECT sum(n) AS total FROM v;"),
        [json!({"total": 1})]
    );
    assert_eq!(duckdb(&data, "DESCRIBE v")[2]["column_type"], "BOOLEAN");
}

#[test]
#[should_panic(expected = "duckdb failed")]
fn a_broken_view_fails_any_query() {
    duckdb(
        folder("CREATE VIEW v AS FROM 'missing.parquet';"),
        "SELECT 1",
    );
}
