use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use toolsweep_model::Secret;

/// No variant quotes the input, any part of which may be a credential.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum HeaderError {
    #[error("a header is written \"Name: value\", and this one has no colon")]
    NoColon,
    #[error("a header's name, before the colon, is made of letters, digits and hyphens")]
    Name,
    #[error("a header's value cannot hold line breaks or other control characters")]
    Value,
}

/// Reads `Name: value`.
pub fn parse_header(line: &str) -> Result<(String, Secret), HeaderError> {
    let (name, value) = line.split_once(':').ok_or(HeaderError::NoColon)?;
    let header = (name.trim().to_owned(), Secret::new(value.trim()));
    header_map(std::slice::from_ref(&header))?;
    Ok(header)
}

pub(super) fn header_map(headers: &[(String, Secret)]) -> Result<HeaderMap, HeaderError> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let name = HeaderName::try_from(name).map_err(|_| HeaderError::Name)?;
        let mut value = HeaderValue::try_from(value.expose()).map_err(|_| HeaderError::Value)?;
        value.set_sensitive(true);
        map.append(name, value);
    }
    Ok(map)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_at_the_first_colon() {
        assert_eq!(
            parse_header("X-Key:  a:b "),
            Ok(("X-Key".to_owned(), Secret::new("a:b")))
        );
    }

    #[test]
    fn refuses_what_is_no_header() {
        assert_eq!(parse_header("Bearer abc"), Err(HeaderError::NoColon));
        assert_eq!(parse_header("Bearer abc: d"), Err(HeaderError::Name));
        assert_eq!(parse_header(": d"), Err(HeaderError::Name));
        assert_eq!(parse_header("A: b\r\nC: d"), Err(HeaderError::Value));
    }
}
