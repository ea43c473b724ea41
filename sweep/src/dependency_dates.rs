//! When each of a package's own dependencies was first published.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tokio::sync::OnceCell;
use toolsweep_crawler::{Crawler, Options};
use toolsweep_model::{Capture, Package, Registries};

const MAX_DEPENDENCIES: usize = 200;
const LOOKUPS_AT_ONCE: usize = 8;

/// Most packages share their dependencies, so each is looked up once in a process.
#[derive(Default)]
pub struct DependencyDates {
    /// By the registries' addresses, which on a worker differ from job to job.
    by_registry: Mutex<HashMap<String, Option<Arc<Known>>>>,
}

struct Known {
    crawler: Crawler,
    dates: Mutex<HashMap<Package, Arc<OnceCell<Option<Timestamp>>>>>,
}

impl DependencyDates {
    /// A date that cannot be had stays unknown, and costs the capture nothing.
    pub async fn add_to(&self, capture: &mut Capture, registries: &Registries, options: &Options) {
        let requires = capture
            .provenance
            .as_mut()
            .and_then(|found| found.release.requires.as_mut());
        let Some((requires, package)) = requires.zip(capture.target.package()) else {
            return;
        };
        let own = registries.of(package.ecosystem()).into_iter();
        let addresses = own
            .chain(registries.npm_scopes.values())
            .map(|found| found.url.as_str());
        let known = (self
            .by_registry
            .lock()
            .unwrap_or_else(PoisonError::into_inner))
        .entry(addresses.collect())
        .or_insert_with(|| {
            let options = Options {
                attempts: 1,
                ..options.clone()
            };
            let crawler = Crawler::new(registries.clone(), options).ok()?;
            Some(Arc::new(Known {
                crawler,
                dates: Mutex::default(),
            }))
        })
        .clone();
        let Some(known) = &known else { return };
        let wanted = requires
            .iter_mut()
            .take(MAX_DEPENDENCIES)
            .filter_map(|(name, dependency)| {
                Some((
                    Package::new(package.ecosystem(), name, None).ok()?,
                    dependency,
                ))
            });
        let lookups = Vec::from_iter(wanted.map(|(package, dependency)| async move {
            dependency.created_at = known.date(package).await;
        }));
        stream::iter(lookups)
            .buffer_unordered(LOOKUPS_AT_ONCE)
            .count()
            .await;
    }
}

impl Known {
    async fn date(&self, package: Package) -> Option<Timestamp> {
        let date = Arc::clone(
            self.dates
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(package.clone())
                .or_default(),
        );
        let look_up = || async {
            self.crawler
                .releases(&package)
                .await
                .map(|found| found.all[0].package_created_at)
        };
        *date.get_or_try_init(look_up).await.ok()?
    }
}
