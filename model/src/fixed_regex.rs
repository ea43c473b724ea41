//! Regular expressions that are compiled once. A crate that uses these depends on `regex` itself.

#[macro_export]
macro_rules! regex {
    ($pattern:expr) => {
        $crate::regex!(regex::Regex, $pattern)
    };
    ($kind:ty, $pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<$kind> =
            std::sync::LazyLock::new(|| <$kind>::new($pattern).expect("a fixed pattern is valid"));
        &*COMPILED
    }};
}

/// As `regex!`, for bytes.
#[macro_export]
macro_rules! regex_bytes {
    ($pattern:expr) => {
        $crate::regex!(regex::bytes::Regex, $pattern)
    };
}
