use toolsweep_report::figures::{Cell, Figure, Section, Width};

#[test]
fn hostile_labels_stay_text() {
    for key in ["rule", "month"] {
        let figure = Figure {
            id: "a".into(),
            section: Section::Drift,
            title: "\"><script>".into(),
            headline: "<script>".into(),
            note: "</desc><script>".into(),
            sql: String::new(),
            columns: vec![key.into(), "servers".into()],
            rows: vec![vec![
                Cell::Text("=<script>|\"\u{1b}\n".into()),
                Cell::Count(2),
            ]],
        };
        let svg = figure.svg(Width::Phone);
        assert!(
            !svg.contains("<script") && !svg.contains('\u{1b}') && svg.contains("=&lt;script&gt;"),
            "{svg}"
        );
        assert_eq!(
            figure.csv(),
            format!("{key},servers\n\"'=<script>|\"\"<U+001B>\\n\",2\n")
        );
        assert_eq!(
            figure.markdown().lines().last(),
            Some(r#"| =\<script\>\|"\<U+001B\>\\n | 2 |"#)
        );
    }
}

#[test]
fn a_trend_is_spaced_by_date() {
    let row = |id: &str| {
        vec![
            Cell::Text(id.into()),
            Cell::Text("any".into()),
            Cell::Rate(0.5),
        ]
    };
    let figure = Figure {
        id: "a".into(),
        section: Section::Adoption,
        title: String::new(),
        headline: String::new(),
        note: String::new(),
        sql: String::new(),
        columns: ["snapshot_id", "measure", "rate"].map(String::from).into(),
        rows: [
            "20260101T000000Z-0001",
            "20260102T000000Z-0001",
            "20260111T000000Z-0001",
        ]
        .map(row)
        .into(),
    };
    let svg = figure.svg(Width::Desktop);
    let points = svg
        .split("<polyline points=\"")
        .nth(1)
        .unwrap()
        .split(' ')
        .take(3);
    let x = Vec::from_iter(
        points.map(|point| point.split(',').next().unwrap().parse::<f64>().unwrap()),
    );
    assert!(((x[1] - x[0]) / (x[2] - x[0]) - 0.1).abs() < 0.001, "{x:?}");
}
