use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Router,
    extract::Request,
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use toolsweep_crawler::{Crawler, Options};
use toolsweep_model::{Crawl, Registries, Registry, Secret};

#[derive(Clone)]
pub struct Asked {
    /// How many requests came before.
    pub index: usize,
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
}

pub struct StandIn {
    pub url: String,
    log: Arc<Mutex<Vec<Asked>>>,
}

impl StandIn {
    pub async fn start<R: IntoResponse>(
        reply: impl Fn(&Asked) -> R + Clone + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let stand_in = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            log: Arc::default(),
        };
        let log = Arc::clone(&stand_in.log);
        let handler = move |request: Request| {
            let mut log = log.lock().unwrap();
            let query = request.uri().query().unwrap_or_default().as_bytes();
            let asked = Asked {
                index: log.len(),
                path: request.uri().path().to_owned(),
                query: url::form_urlencoded::parse(query).into_owned().collect(),
                headers: request.headers().clone(),
            };
            let response: Response = reply(&asked).into_response();
            log.push(asked);
            std::future::ready(response)
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        stand_in
    }

    pub fn requests(&self) -> Vec<Asked> {
        self.log.lock().unwrap().clone()
    }

    pub async fn crawl(&self, name: &str, previous: Option<&Crawl>) -> Crawl {
        crawl(&format!("{name}={}", self.url), quick(), previous).await
    }

    /// As both package registries.
    pub fn registries(&self) -> Registries {
        let at = |path| {
            let url = format!("{}/{path}", self.url).parse().unwrap();
            Some(Registry {
                url,
                authorization: Some(Secret::new("Bearer t0ken")),
            })
        };
        Registries {
            npm: at(""),
            pypi: at("simple/"),
            ..Registries::default()
        }
    }
}

pub fn quick() -> Options {
    Options {
        requests_per_second: None,
        attempts: 2,
        backoff: Duration::from_millis(1),
        ..Options::default()
    }
}

pub async fn crawl(source: &str, options: Options, previous: Option<&Crawl>) -> Crawl {
    Crawler::new(Registries::default(), options)
        .unwrap()
        .crawl(&source.parse().unwrap(), previous)
        .await
}

pub async fn crawl_file(name: &str, bytes: impl AsRef<[u8]>) -> Crawl {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    crawl(&format!("{name}={}", file.path().display()), quick(), None).await
}

pub fn entry(name: &str, version: &str, status: &str, day: u8) -> Value {
    let at = format!("2025-03-{day:02}T12:00:00.5Z");
    json!({
        "server": {"name": name, "version": version, "packages": [{"registryType": "npm", "identifier": name}]},
        "_meta": {"io.modelcontextprotocol.registry/official":
            {"status": status, "publishedAt": at, "updatedAt": at, "isLatest": true}},
    })
}

/// A page of active entries.
pub fn page(names: &[&str], next: Option<&str>) -> String {
    let servers: Vec<_> = names
        .iter()
        .map(|name| entry(name, "1", "active", 1))
        .collect();
    json!({"servers": servers, "metadata": {"count": names.len(), "nextCursor": next}}).to_string()
}

/// Each row as `NAME STATUS`.
pub fn rows(crawl: &Crawl) -> Vec<String> {
    crawl
        .listings
        .iter()
        .map(|row| format!("{} {}", row.name, row.status))
        .collect()
}

#[track_caller]
pub fn assert_broke_off(crawl: &Crawl, because: &str) {
    assert!(
        crawl
            .incomplete
            .as_ref()
            .is_some_and(|reason| reason.contains(because)),
        "{:?}",
        crawl.incomplete
    );
}
