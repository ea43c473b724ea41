use std::{
    collections::HashMap,
    net::TcpListener,
    sync::{Arc, Mutex, MutexGuard},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::{Path, State},
    http::{
        HeaderMap, HeaderName, Method, StatusCode,
        header::{ACCEPT, AUTHORIZATION, CACHE_CONTROL, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
    routing::any,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use tokio::sync::oneshot;

use crate::{
    NpmPackage, PyPackage, npm_routes, published::Published, py_package::normalise, pypi_routes,
};

/// An npm registry and a Python index on one loopback port. It runs on a thread of its own, so it
/// suits plain and async tests alike, and stops when dropped.
pub struct Registry {
    contents: Arc<Mutex<Contents>>,
    server: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

#[derive(Default)]
struct Contents {
    npm_url: String,
    pypi_url: String,
    npm: Published<NpmPackage>,
    pypi: Published<PyPackage>,
    token: Option<String>,
    down: bool,
    fixed: HashMap<String, (StatusCode, String)>,
    /// For how long files are refused, and since when.
    throttle: Option<(Duration, Option<Instant>)>,
    requests: Vec<String>,
}

impl Registry {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().unwrap();
        let contents = Arc::new(Mutex::new(Contents {
            npm_url: format!("http://{address}/npm/"),
            pypi_url: format!("http://{address}/simple/"),
            ..Contents::default()
        }));
        let router = Router::new()
            .route("/{*path}", any(handle))
            .with_state(Arc::clone(&contents));
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || serve(listener, router, stopped));
        Self {
            contents,
            server: Some((stop, thread)),
        }
    }

    /// Ends with a slash.
    pub fn npm_url(&self) -> String {
        self.contents().npm_url.clone()
    }

    /// The simple index. Ends with a slash.
    pub fn pypi_url(&self) -> String {
        self.contents().pypi_url.clone()
    }

    /// Replaces the version if it exists.
    pub fn publish_npm(&self, package: NpmPackage) {
        let (name, version, artifact) = (
            package.name.clone(),
            package.version.clone(),
            package.artifact(),
        );
        self.contents().npm.put(
            name,
            version,
            package.published.clone(),
            artifact,
            package,
            |_, _| false,
        );
    }

    /// Replaces the version if it exists.
    pub fn publish_pypi(&self, package: PyPackage) {
        let (name, version, artifact) = (
            normalise(&package.name),
            package.version.clone(),
            package.artifact(),
        );
        let is_beside = |old: &PyPackage, new: &PyPackage| old.build != new.build;
        self.contents().pypi.put(
            name,
            version,
            package.published.clone(),
            artifact,
            package,
            is_beside,
        );
    }

    /// As `npm dist-tag add NAME@VERSION latest` does.
    pub fn move_npm_latest(&self, name: &str, version: &str) {
        self.contents().npm.tag(name, version);
    }

    /// From now on a request gets 401 unless it has this token, as Bearer or as Basic's password.
    pub fn require_token(&self, token: &str) {
        self.contents().token = Some(token.into());
    }

    /// While down, every request gets 503.
    pub fn set_down(&self, down: bool) {
        self.contents().down = down;
    }

    /// Gives this status and body at a path such as `npm/NAME`, or with `None` the usual reply
    /// again.
    pub fn fix_reply(&self, path: &str, reply: Option<(u16, &str)>) {
        let fixed = &mut self.contents().fixed;
        match reply {
            Some((status, body)) => {
                fixed.insert(path.into(), (status.try_into().unwrap(), body.into()))
            }
            None => fixed.remove(path),
        };
    }

    /// From the next request for a package's file, all such requests get 429 for this long.
    pub fn throttle_files(&self, length: Duration) {
        self.contents().throttle = Some((length, None));
    }

    /// Every request so far, refused ones too, decoded: `GET /npm/@scope/name`.
    pub fn requests(&self) -> Vec<String> {
        self.contents().requests.clone()
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.server.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn serve(listener: TcpListener, router: Router, stopped: oneshot::Receiver<()>) {
    listener.set_nonblocking(true).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async {
        tokio::spawn(
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).into_future(),
        );
        let _ = stopped.await;
    });
}

async fn handle(
    State(contents): State<Arc<Mutex<Contents>>>,
    Path(path): Path<String>,
    method: Method,
    headers: HeaderMap,
) -> impl IntoResponse {
    let mut contents = contents.lock().unwrap();
    contents.requests.push(format!("{method} /{path}"));
    (
        [(CACHE_CONTROL, "no-cache, no-store")],
        contents.answer(&path, &headers),
    )
}

impl Contents {
    fn answer(&mut self, path: &str, headers: &HeaderMap) -> Response {
        let header = |name: HeaderName| {
            headers
                .get(name)
                .and_then(|value| value.to_str().ok())
                .unwrap_or_default()
        };
        if self.down {
            return StatusCode::SERVICE_UNAVAILABLE.into_response();
        }
        if let Some(reply) = self.fixed.get(path) {
            return reply.clone().into_response();
        }
        let is_file = path.ends_with(".tgz") || path.contains(".whl");
        if let Some((length, since)) = self.throttle.as_mut().filter(|_| is_file)
            && since.get_or_insert_with(Instant::now).elapsed() < *length
        {
            return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response();
        }
        if self.token.is_some() && presented_token(header(AUTHORIZATION)) != self.token {
            return (
                StatusCode::UNAUTHORIZED,
                [(WWW_AUTHENTICATE, "Basic realm=\"registry\"")],
            )
                .into_response();
        }
        let found = match path.split_once('/').unwrap_or((path, "")) {
            ("npm", rest) => npm_routes::answer(&self.npm, &self.npm_url, rest),
            ("simple", rest) => {
                pypi_routes::answer(&self.pypi, &self.pypi_url, rest, header(ACCEPT))
            }
            _ => None,
        };
        found.unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
    }
}

fn presented_token(authorization: &str) -> Option<String> {
    match authorization.split_once(' ')? {
        ("Bearer", token) => Some(token.into()),
        ("Basic", encoded) => Some(
            String::from_utf8(STANDARD.decode(encoded).ok()?)
                .ok()?
                .split_once(':')?
                .1
                .into(),
        ),
        _ => None,
    }
}
