//! npm's keyword search. It gives only the first 5,000 results of a query, so a keyword with more
//! is searched again, narrowed each time by a word that its packages have.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use toolsweep_model::{Ecosystem, Listing, Registry, text::words};

use super::{
    listed,
    page::{Format, Page},
};
use crate::{
    http::{Http, Request},
    json::Fields,
    rows::Rows,
};

pub(super) const FORMAT: Format = Format {
    list: "objects",
    wrapper: "package",
    listing,
};

/// The most specific keyword comes first, in case the search stops answering.
const KEYWORDS: &[&str] = &[
    "mcp-server",
    "modelcontextprotocol",
    "model-context-protocol",
    "mcp",
];
const PAGE_SIZE: usize = 250;
/// The registry refuses a longer query.
const MAX_QUERY_CHARS: usize = 64;
/// For one keyword: about five hours at the pace that the public registry allows.
const MAX_REQUESTS: usize = 2_000;
/// A way of narrowing is given up after this many queries in a row that brought nothing.
const MAX_FRUITLESS: usize = 12;
/// The index moves while it is read, so this share of a deep search may go unseen.
const SLACK: f64 = 0.01;

/// The search for one keyword.
struct Search<'a> {
    http: &'a Http,
    registry: &'a Registry,
    rows: &'a mut Rows,
    names: HashSet<String>,
    /// How many of those have each other keyword, and each word in their name.
    keywords: HashMap<String, usize>,
    name_words: HashMap<String, usize>,
    asked: HashSet<String>,
    requests: usize,
}

pub(crate) async fn crawl(http: &Http, registry: &Registry, rows: &mut Rows) -> Result<(), String> {
    let mut outcome = Ok(());
    for keyword in KEYWORDS {
        let (names, keywords, name_words, asked) = Default::default();
        let search = Search {
            http,
            registry,
            rows,
            names,
            keywords,
            name_words,
            asked,
            requests: 0,
        };
        let searched = search.run(keyword).await;
        outcome = outcome.and(searched.map_err(|why| format!("keyword {keyword}: {why}")));
    }
    outcome
}

impl Search<'_> {
    async fn run(mut self, keyword: &str) -> Result<(), String> {
        let all = format!("keywords:{keyword}");
        let Some(total) = self.read(all.clone()).await? else {
            return Ok(());
        };
        let wanted = (total as f64 * (1.0 - SLACK)).ceil() as usize;
        // `+` asks for both keywords, and a free word is looked for in the name and the
        // description.
        for joint in ['+', ' '] {
            let mut fruitless = 0;
            while self.names.len() < total && fruitless < MAX_FRUITLESS && self.has_requests_left()
            {
                let counts = if joint == '+' {
                    &self.keywords
                } else {
                    &self.name_words
                };
                let queries = (counts.iter().filter(|(word, _)| *word != keyword))
                    .map(|(word, count)| (count, format!("{all}{joint}{word}")))
                    .filter(|(_, query)| {
                        query.len() <= MAX_QUERY_CHARS && !self.asked.contains(query)
                    });
                let Some((_, query)) = queries.max() else {
                    break;
                };
                let known = self.names.len();
                self.read(query).await?;
                fruitless = if self.names.len() > known {
                    0
                } else {
                    fruitless + 1
                };
            }
        }
        match self.names.len() {
            found if found >= wanted => Ok(()),
            found => Err(format!(
                "the search gives only {found} of its {total} results"
            )),
        }
    }

    fn has_requests_left(&self) -> bool {
        self.requests < MAX_REQUESTS.min(self.http.options.max_pages)
    }

    /// Reads one query as deep as it goes. Gives the number of its results if some are out of
    /// reach.
    async fn read(&mut self, text: String) -> Result<Option<usize>, String> {
        let (mut own, mut offset, mut total) = (HashSet::new(), 0, None);
        self.asked.insert(text.clone());
        while self.has_requests_left() {
            self.requests += 1;
            let query = [
                ("text", text.as_str()),
                ("size", &PAGE_SIZE.to_string()),
                ("from", &offset.to_string()),
            ];
            let page = self
                .http
                .get(Request::page(self.registry, "-/v1/search", &query), parse)
                .await;
            let (page, keywords) = page.map_err(|failure| failure.reason)?;
            let (known, count) = (own.len(), page.listings.len());
            own.extend(page.listings.iter().map(|listing| listing.name.clone()));
            total = page.total.max(total);
            self.take(page.listings, keywords);
            // Past its depth limit, a search gives nothing or starts again.
            if own.len() == known {
                return Ok(total.filter(|total| *total > offset));
            }
            offset += count;
            // Some registries report the page's length as the total, so a full page is never taken
            // for the last.
            if count < PAGE_SIZE && total.is_some_and(|total| offset >= total) {
                return Ok(None);
            }
        }
        Ok(Some(total.unwrap_or(0).max(offset + PAGE_SIZE)))
    }

    fn take(&mut self, listings: Vec<Listing>, keywords: Vec<Vec<String>>) {
        let keywords = keywords.into_iter().chain(std::iter::repeat(Vec::new()));
        for (listing, keywords) in listings.iter().zip(keywords) {
            if self.names.insert(listing.name.clone()) {
                let is_plain = |word: &String| {
                    word.len() > 1
                        && word
                            .bytes()
                            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
                };
                for (counts, own) in [
                    (&mut self.keywords, keywords),
                    (&mut self.name_words, words(&listing.name)),
                ] {
                    own.into_iter()
                        .filter(is_plain)
                        .for_each(|word| *counts.entry(word).or_default() += 1);
                }
            }
        }
        self.rows.extend(listings);
    }
}

/// The page, and the keywords of each result.
fn parse(json: &str) -> Result<(Page, Vec<Vec<String>>), String> {
    #[derive(Deserialize)]
    struct Results {
        objects: Vec<Value>,
    }
    let keywords = |result: &Value| {
        let listed = result["package"]["keywords"]
            .as_array()
            .into_iter()
            .flatten();
        listed
            .filter_map(Value::as_str)
            .take(50)
            .map(str::to_lowercase)
            .collect()
    };
    let results = serde_json::from_str(json).map_or(Vec::new(), |found: Results| found.objects);
    Ok((FORMAT.page(json)?, results.iter().map(keywords).collect()))
}

fn listing(result: &Value) -> Result<Listing, String> {
    let package = result.get("package").unwrap_or(result);
    let name = package.text("name").ok_or("the result has no name")?;
    let listing = Listing {
        name: name.to_owned(),
        version: package.scalar("version"),
        description: package.text("description").map(str::to_owned),
        repository: package.field("links").text("repository").map(str::to_owned),
        published_at: package.time("date"),
        updated_at: result.time("updated"),
        ..Listing::default()
    };
    Ok(listed::with_targets(
        listing,
        [listed::package(Ecosystem::Npm, name)],
    ))
}
