//! Reads OSV records: a folder of JSON files, one such file, or an export's zip.

use std::{
    fs::{self, File},
    io::{BufReader, Cursor, Read, Seek},
    path::Path,
};

use serde_json::Value;
use toolsweep_model::{
    Advisories, Advisory, Affected, Ecosystem, Package,
    text::{printable, shorten},
    text_file,
};

use crate::{
    Crawler,
    http::{Http, Request},
    json::Fields,
    settings::parse_registry,
};

const MAX_RECORD_MIB: u64 = 64;
const MAX_DOWNLOAD_BYTES: usize = 1 << 30;
/// "Embedded Malicious Code", which GitHub gives its advisories on malware.
const MALWARE_WEAKNESS: &str = "CWE-506";

#[derive(Debug, thiserror::Error)]
#[error("--advisories: {0}")]
pub struct AdvisoryError(String);

impl Crawler {
    /// From a path or an address. A record that cannot be read is an error: it may be the one that
    /// matters.
    pub async fn advisories(&self, place: &str) -> Result<Advisories, AdvisoryError> {
        let downloaded = match place.starts_with("http://") || place.starts_with("https://") {
            true => Some(download(&self.http, place).await.map_err(AdvisoryError)?),
            false => None,
        };
        let path = Path::new(place).to_owned();
        let read = tokio::task::spawn_blocking(move || {
            let mut found = Advisories::new();
            match downloaded {
                Some(bytes) => read_file(Cursor::new(bytes), &mut found)?,
                None => read_path(&path, &mut found)?,
            }
            match found.is_empty() {
                true => Err("it holds no OSV record".to_owned()),
                false => Ok(found),
            }
        });
        let found = read.await.unwrap_or_else(|error| Err(error.to_string()));
        found.map_err(|why| AdvisoryError(printable(&why)))
    }
}

async fn download(http: &Http, address: &str) -> Result<Vec<u8>, String> {
    let registry = parse_registry(address)?;
    let mut url = url::Url::parse(address).map_err(|error| error.to_string())?;
    let _ = (url.set_username(""), url.set_password(None));
    let request = Request {
        url,
        ..Request::below(&registry, "", "*/*")
    };
    let bytes = http.get_bytes(request, MAX_DOWNLOAD_BYTES, Ok);
    bytes.await.map_err(|failure| failure.reason)
}

fn read_path(path: &Path, found: &mut Advisories) -> Result<(), String> {
    let named = |why: &dyn std::fmt::Display| format!("{}: {why}", path.display());
    if !path.is_dir() {
        let file = File::open(path).map_err(|error| named(&error))?;
        return read_file(BufReader::new(file), found).map_err(|why| named(&why));
    }
    for entry in fs::read_dir(path).map_err(|error| named(&error))? {
        let entry = entry.map_err(|error| named(&error))?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // A link to a folder could lead in a circle.
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if (is_folder && !name.starts_with('.')) || is_record(&name) {
            read_path(&entry.path(), found)?;
        }
    }
    Ok(())
}

/// macOS puts a hidden twin beside each file that it zips or copies.
fn is_record(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.to_ascii_lowercase().ends_with(".json") && !name.starts_with('.')
}

fn read_file(mut file: impl Read + Seek, found: &mut Advisories) -> Result<(), String> {
    let mut start = [0; 2];
    let is_zip = file.read_exact(&mut start).is_ok() && start == *b"PK";
    file.rewind().map_err(|error| error.to_string())?;
    if !is_zip {
        return read_json(file, found);
    }
    let damaged = |error| format!("the zip is damaged or cut short ({error})");
    let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
    for place in 0..archive.len() {
        let member = archive.by_index(place).map_err(damaged)?;
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        if is_record(&name) {
            read_json(member, found).map_err(|why| format!("{}: {why}", shorten(&name, 200)))?;
        }
    }
    Ok(())
}

/// One record, or an array of them.
fn read_json(file: impl Read, found: &mut Advisories) -> Result<(), String> {
    let mut bytes = Vec::new();
    let read = file
        .take((MAX_RECORD_MIB << 20) + 1)
        .read_to_end(&mut bytes);
    if read.map_err(|error| error.to_string())? as u64 > MAX_RECORD_MIB << 20 {
        return Err(format!("it is larger than {MAX_RECORD_MIB} MiB"));
    }
    let json: Value = serde_json::from_str(&text_file::decode(&bytes, None).text)
        .map_err(|error| format!("it is not JSON in UTF-8 or UTF-16, nor a zip ({error})"))?;
    for record in json
        .as_array()
        .map_or(std::slice::from_ref(&json), Vec::as_slice)
    {
        // A repository of records has other JSON files too.
        if let Some(id) = record
            .text("id")
            .filter(|_| record.get("affected").or(record.get("modified")).is_some())
        {
            found.insert(shorten(id, 100), advisory(id, record));
        }
    }
    Ok(())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn advisory(id: &str, record: &Value) -> Advisory {
    let own = &record["database_specific"];
    let mut ids = items(&record["aliases"])
        .filter_map(Value::as_str)
        .chain([id]);
    let listed = items(&record["affected"]).filter(|_| record.text("withdrawn").is_none());
    let words = record
        .text("summary")
        .or(record.text("details"))
        .unwrap_or_default();
    Advisory {
        summary: shorten(
            words
                .lines()
                .find(|line| !line.trim().is_empty())
                .unwrap_or_default(),
            200,
        ),
        is_malware: ids.any(|id| id.starts_with("MAL-") || id.starts_with("x_TOOLSWEEP-"))
            || items(&own["cwe_ids"]).any(|weakness| weakness == MALWARE_WEAKNESS),
        is_critical: own["severity"] == "CRITICAL",
        affected: listed.filter_map(affected).collect(),
    }
}

fn affected(entry: &Value) -> Option<Affected> {
    let package = &entry["package"];
    let ecosystem = package.text("ecosystem")?.to_ascii_lowercase();
    let ecosystem = Ecosystem::ALL
        .iter()
        .find(|known| known.as_str() == ecosystem)?;
    let events = |range: &Value| {
        let events = items(&range["events"]).cloned();
        events
            .filter_map(|event| serde_json::from_value(event).ok())
            .collect()
    };
    // A range of commits names no version.
    let ranges = items(&entry["ranges"]).filter(|range| range["type"] != "GIT");
    Some(Affected {
        server: Package::new(*ecosystem, package.text("name")?, None)
            .ok()?
            .to_string(),
        versions: items(&entry["versions"])
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect(),
        ranges: ranges.map(events).collect(),
    })
}
