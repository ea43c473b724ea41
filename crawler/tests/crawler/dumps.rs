use std::io::Read;

use flate2::{Compression, read::GzEncoder};
use serde_json::{Value, json};

use crate::stand_in::*;

fn encodings(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let mut packed = Vec::new();
    GzEncoder::new(marked.as_bytes(), Compression::fast())
        .read_to_end(&mut packed)
        .unwrap();
    vec![
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into_bytes(),
        packed,
    ]
}

#[tokio::test]
async fn every_shape_and_encoding_gives_the_same_rows() {
    let [a, b] = ["a", "b"].map(|name| entry(name, "1", "active", 1));
    let pages = [page(&["a"], Some("x")), page(&["b"], None)];
    let [first, last] = pages.clone().map(|page| page.parse::<Value>().unwrap());
    let shapes = [
        format!("{a}\n\n{b}\n"),
        format!("{:#}", json!([a, b])),
        page(&["a", "b"], None),
        pages.join("\n"),
        format!("{first:#}{last:#}"),
        json!([first, last]).to_string(),
    ];
    for bytes in shapes.iter().flat_map(|shape| encodings(shape)) {
        let crawl = crawl_file("official", bytes).await;
        assert_eq!(crawl.incomplete, None);
        assert_eq!(rows(&crawl), ["a active", "b active"]);
    }
}

#[tokio::test]
async fn a_broken_line_is_one_invalid_row() {
    let [a, b] = ["a", "b"].map(|name| entry(name, "1", "active", 1).to_string());
    let crawl = crawl_file(
        "official",
        [a.as_bytes(), b"\n{\"server\": \xFF\n", b.as_bytes()].concat(),
    )
    .await;
    assert_eq!(crawl.incomplete, None);
    assert_eq!(crawl.listings[0].status.as_str(), "invalid");
    assert_eq!(rows(&crawl)[1..], ["a active", "b active"]);
}

#[tokio::test]
async fn a_dump_that_lacks_something_is_incomplete() {
    let line = entry("a", "1", "active", 1).to_string();
    for (bytes, because) in [
        (format!("{line}\n{}", &line[..30]).into_bytes(), "line 2"),
        (format!("[{line},").into_bytes(), "cut short"),
        (page(&["a"], Some("more")).into_bytes(), "next one"),
        (encodings(&line).pop().unwrap()[..40].to_vec(), "gzip"),
        (br#"{"error": "busy"}"#.to_vec(), "none of its entries"),
        (Vec::new(), "empty"),
    ] {
        assert_broke_off(&crawl_file("official", bytes).await, because);
    }
    assert_broke_off(
        &crawl("official=no/such/file", quick(), None).await,
        "cannot read",
    );
}

#[tokio::test]
async fn utf16_with_no_mark_is_named_as_the_cause() {
    let unmarked: Vec<_> = page(&["a"], None)
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert!(
        crawl_file("official", unmarked)
            .await
            .incomplete
            .unwrap()
            .contains("no byte order mark")
    );
}
