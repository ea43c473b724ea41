//! Which MCP SDK a package is built on.

/// A framework comes before the SDK that it wraps.
const SDKS: [&str; 6] = [
    "fastmcp",
    "mcp-framework",
    "xmcp",
    "@modelcontextprotocol/server",
    "@modelcontextprotocol/sdk",
    "mcp",
];

/// Its name and version, from installed packages written as `name@version`.
pub fn sdk_among(dependencies: &[String]) -> Option<(String, String)> {
    let installed = || {
        dependencies
            .iter()
            .filter_map(|found| found.rsplit_once('@'))
    };
    let (name, version) = SDKS
        .iter()
        .find_map(|sdk| installed().find(|(name, _)| name == sdk))?;
    Some((name.to_owned(), version.to_owned()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_framework_counts_before_the_sdk_under_it() {
        let sdk = |list: &[&str]| {
            super::sdk_among(&Vec::from_iter(list.iter().map(|found| found.to_string())))
        };
        assert_eq!(
            sdk(&["mcp@1.2", "fastmcp@2.3"]),
            Some(("fastmcp".into(), "2.3".into()))
        );
        assert_eq!(
            sdk(&["@modelcontextprotocol/sdk@1.0.0"]).unwrap().1,
            "1.0.0"
        );
        assert_eq!(sdk(&["mcp-notes@1.0"]), None);
    }
}
