//! Metadata in MLCommons' Croissant 1.0.

use serde_json::{Value, json};

use crate::corpus::{
    CAVEAT, Manifest,
    card::{LICENSE, SUMMARY},
    checksums::Sums,
    columns::{COLUMNS, Getter},
    manifest::Part,
};

/// What only the publisher knows. Croissant requires all but the release.
#[derive(Debug, Clone, Default)]
pub struct Publication {
    pub release: Option<String>,
    pub url: Option<String>,
    pub creators: Vec<String>,
    pub date: Option<jiff::civil::Date>,
    pub license_url: Option<String>,
}

pub(crate) fn croissant(manifest: &Manifest, publication: &Publication, sums: &Sums) -> Value {
    let files = manifest.parts.iter().map(Part::parquet).map(|path| {
        json!({"@type": "cr:FileObject", "@id": path, "name": path, "contentUrl": path,
            "encodingFormat": "application/x-parquet", "sha256": sums.get(&path)})
    });
    let mut metadata = json!({
        "@context": context(),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": "toolsweep-corpus",
        "description": format!("{SUMMARY} {CAVEAT} {LICENSE}"),
        "version": manifest.version,
        "license": publication.license_url.as_deref().unwrap_or(LICENSE),
        "citeAs": format!("toolsweep corpus {}, content hash {}", manifest.version, manifest.content_hash),
        "distribution": files.collect::<Value>(),
        "recordSet": manifest.parts.iter().map(record_set).collect::<Value>(),
    });
    if let Some(url) = &publication.url {
        metadata["url"] = url.as_str().into();
    }
    if let Some(date) = publication.date {
        metadata["datePublished"] = date.to_string().into();
    }
    if !publication.creators.is_empty() {
        let creators = publication.creators.iter();
        metadata["creator"] = creators
            .map(|name| json!({"@type": "sc:Organization", "name": name}))
            .collect();
    }
    metadata
}

fn record_set(part: &Part) -> Value {
    let set = format!("{}_{}", part.task, part.split);
    let fields = COLUMNS.iter().map(|(name, getter, meaning)| {
        let data_type = match getter {
            Getter::Text(_) => "sc:Text",
            Getter::Flag(_) => "sc:Boolean",
            Getter::Number(_) => "sc:Integer",
        };
        json!({"@type": "cr:Field", "@id": format!("{set}/{name}"), "name": name, "description": meaning,
            "dataType": data_type, "source": {"fileObject": {"@id": part.parquet()}, "extract": {"column": name}}})
    });
    json!({"@type": "cr:RecordSet", "@id": set, "name": set, "key": {"@id": format!("{set}/id")},
        "field": fields.collect::<Value>()})
}

/// The specification's context, whole: validators warn of any term that is missing.
fn context() -> Value {
    let mut context = json!({
        "@language": "en",
        "@vocab": "https://schema.org/",
        "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/",
        "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/",
        "conformsTo": "dct:conformsTo",
        "data": {"@id": "cr:data", "@type": "@json"},
        "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
        "examples": {"@id": "cr:examples", "@type": "@json"},
    });
    let terms = "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes \
        isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate \
        separator source subField transform";
    for term in terms.split(' ') {
        context[term] = format!("cr:{term}").into();
    }
    context
}
