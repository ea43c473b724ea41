//! The means of capture, each set up when it is first needed: a night with nothing new needs no
//! Docker.

use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::OnceCell;
use toolsweep_crawler::Crawler;
use toolsweep_model::{
    Capture, Ecosystem, Endpoint, LaunchHints, Observe, Registries, Secret, sha256_hex,
};
use toolsweep_probe::{Hosted, HostedOptions, Limits, Reach};
use toolsweep_sandbox::{Base, Engine, Image, LAUNCH_VERSION, Sandbox};

use crate::{Error, Event, Progress, dependency_dates::DependencyDates};

#[derive(Debug, Clone)]
pub struct Settings {
    /// From flags and the clients' settings. What is missing is asked of the clients themselves.
    pub registries: Registries,
    pub crawler: toolsweep_crawler::Options,
    pub sandbox: toolsweep_sandbox::Options,
    pub image: Option<String>,
    pub base: Base,
    /// For one start of a server and its whole conversation.
    pub timeout: Duration,
    pub observe: Observe,
    /// Packages at once.
    pub jobs: usize,
    /// Hosted endpoints at once on one host.
    pub per_host: usize,
    pub allow_private: bool,
}

/// How many packages to capture at once. An observed one waits for nearly half of its time, on its
/// calls and its timers.
pub fn usual_jobs(observe: Observe) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    if observe == Observe::Off {
        cores
    } else {
        2 * cores
    }
}

impl Settings {
    /// A digest of all but the package that decides whether it starts. Under another, a failure is
    /// tried again.
    pub(crate) fn conditions(&self, hints: &LaunchHints) -> String {
        let toolsweep_sandbox::Options {
            runtime,
            install_timeout,
            memory_bytes,
            install_bytes,
            ..
        } = &self.sandbox;
        let image = self.image.clone().unwrap_or_else(Image::default_name);
        let all = (
            LAUNCH_VERSION,
            image,
            runtime,
            install_timeout,
            memory_bytes,
            install_bytes,
            hints,
        );
        sha256_hex(serde_json::json!(all).to_string())[..16].to_owned()
    }
}

/// How one endpoint may be contacted.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct EndpointOptions {
    listed: bool,
    allow_private: bool,
    timeout: Duration,
}

/// Call `close` on every path: it removes the containers.
pub struct Harness {
    pub(crate) settings: Settings,
    pub(crate) progress: Progress,
    hosted: OnceCell<Hosted>,
    docker: OnceCell<(Engine, Image)>,
    npm: OnceCell<Registries>,
    pypi: OnceCell<Registries>,
    sandbox: OnceCell<Sandbox>,
    dependency_dates: DependencyDates,
}

impl Harness {
    pub fn new(settings: Settings, progress: Progress) -> Self {
        let (hosted, docker, npm, pypi, sandbox, dependency_dates) = Default::default();
        Self {
            settings,
            progress,
            hosted,
            docker,
            npm,
            pypi,
            sandbox,
            dependency_dates,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub async fn close(self) {
        if let Some(sandbox) = self.sandbox.into_inner() {
            sandbox.close().await;
        }
        if let Some((engine, _)) = self.docker.into_inner() {
            engine.settle().await;
        }
    }

    pub fn note(&self, line: &str) {
        (self.progress)(Event::Note(line));
    }

    async fn docker(&self) -> Result<&(Engine, Image), Error> {
        let connect = || async {
            let engine = Engine::connect().await?;
            let log = |line: &str| self.note(line);
            let image = engine
                .runtime_image(self.settings.image.as_deref(), &self.settings.base, &log)
                .await?;
            Ok((engine, image))
        };
        self.docker.get_or_try_init(connect).await
    }

    /// The registries, with an address for this ecosystem: from the settings, else from the
    /// defaults of the host's clients, else from those of the image's.
    pub async fn registries(&self, ecosystem: Ecosystem) -> Result<&Registries, Error> {
        let lacks = |registries: &Registries| registries.of(ecosystem).is_none();
        let complete = || async {
            let mut registries = self.settings.registries.clone();
            if lacks(&registries) {
                toolsweep_crawler::ask_host_clients(&mut registries);
            }
            if lacks(&registries) {
                let (engine, image) = self.docker().await?;
                let [npm, pip] = engine.ask_image_clients(image).await?;
                registries.npm = registries
                    .npm
                    .or_else(|| toolsweep_crawler::npm_registry_at(&npm));
                registries.pypi = registries
                    .pypi
                    .or_else(|| toolsweep_crawler::index_in_help(&pip));
            }
            Ok(registries)
        };
        match ecosystem {
            Ecosystem::Npm => self.npm.get_or_try_init(complete).await,
            Ecosystem::Pypi => self.pypi.get_or_try_init(complete).await,
        }
    }

    pub async fn crawler(
        &self,
        ecosystem: Option<Ecosystem>,
    ) -> Result<(Crawler, &Registries), Error> {
        let registries = match ecosystem {
            Some(ecosystem) => self.registries(ecosystem).await?,
            None => &self.settings.registries,
        };
        let crawler = Crawler::new(registries.clone(), self.settings.crawler.clone());
        Ok((
            crawler.map_err(|error| Error::Client(error.to_string()))?,
            registries,
        ))
    }

    pub async fn sandbox(&self) -> Result<&Sandbox, Error> {
        let open = || async {
            let (engine, image) = self.docker().await?.clone();
            Ok(Sandbox::open(engine, image, self.settings.sandbox.clone()).await?)
        };
        self.sandbox.get_or_try_init(open).await
    }

    pub(crate) async fn capture_package(
        &self,
        job: &toolsweep_sandbox::Job,
    ) -> Result<Capture, Error> {
        let registries = self.registries(job.package.ecosystem()).await?;
        self.capture_package_from(job, registries).await
    }

    pub(crate) async fn capture_package_from(
        &self,
        job: &toolsweep_sandbox::Job,
        registries: &Registries,
    ) -> Result<Capture, Error> {
        let mut capture = self.sandbox().await?.capture(job, registries).await;
        self.dependency_dates
            .add_to(&mut capture, registries, &self.settings.crawler)
            .await;
        Ok(capture)
    }

    /// `listed` is an address that came from a registry rather than from the user.
    pub async fn capture_endpoint(
        &self,
        endpoint: &Endpoint,
        headers: &[(String, Secret)],
        listed: bool,
    ) -> Result<Capture, Error> {
        self.capture_endpoint_with(endpoint, headers, self.endpoint_options(listed))
            .await
    }

    pub(crate) fn endpoint_options(&self, listed: bool) -> EndpointOptions {
        EndpointOptions {
            listed,
            allow_private: self.settings.allow_private,
            timeout: self.settings.timeout,
        }
    }

    pub(crate) async fn capture_endpoint_with(
        &self,
        endpoint: &Endpoint,
        headers: &[(String, Secret)],
        EndpointOptions {
            listed,
            allow_private,
            timeout,
        }: EndpointOptions,
    ) -> Result<Capture, Error> {
        let connect = || async {
            let options = HostedOptions {
                per_host: self.settings.per_host,
                ..HostedOptions::default()
            };
            Hosted::new(options).map_err(|error| Error::Client(error.to_string()))
        };
        let reach = match (allow_private, listed) {
            (true, _) => Reach::AllowPrivate,
            (false, true) => Reach::Listed,
            (false, false) => Reach::Given,
        };
        let limits = Limits {
            timeout,
            ..Limits::default()
        };
        let mut reading = self
            .hosted
            .get_or_try_init(connect)
            .await?
            .probe(endpoint, headers, reach, &limits)
            .await;
        let in_headers = headers.iter().flat_map(|(name, value)| {
            Secret::within(value.expose(), toolsweep_model::looks_secret(name))
        });
        reading.redact(&in_headers.chain(endpoint.secrets()).collect::<Vec<_>>());
        Ok(Capture::new(endpoint, Timestamp::now(), reading))
    }
}
