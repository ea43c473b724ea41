use toolsweep_report::figures::{Cell, Figure, Section};

#[test]
fn hostile_labels_stay_text() {
    for key in ["rule", "month"] {
        let figure = Figure {
            id: "a".into(),
            section: Section::Drift,
            title: "\"><script>".into(),
            note: "</desc><script>".into(),
            sql: String::new(),
            columns: vec![key.into(), "servers".into()],
            rows: vec![vec![
                Cell::Text("=<script>|\"\u{1b}\n".into()),
                Cell::Count(2),
            ]],
        };
        let svg = figure.svg();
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
