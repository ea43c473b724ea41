use crate::inputs::{
    config::{MAX_ENTRIES, syntax::MAX_MIB},
    json::{MAX_DEPTH, MAX_ITEMS},
};

/// Why an input was refused. No message quotes the input, which may hold secrets, and none names
/// its path.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] std::io::Error),
    #[error("it is empty: save a server's answer to tools/list in it, or a client's config")]
    Empty,
    #[error("what begins on line {line} is not valid JSON: {problem}")]
    Json { line: usize, problem: String },
    #[error("line {line} is not valid {language}: {problem}")]
    Syntax {
        language: &'static str,
        line: usize,
        problem: String,
    },
    /// The text is plainly a client's config, and does not parse.
    #[error(transparent)]
    BrokenConfig(Box<Self>),
    #[error("it is both a tool list and a client's config: save the two apart")]
    ListAndConfig,
    #[error("a config in TOML or YAML may have up to {MAX_MIB} MiB")]
    ConfigTooLarge,
    #[error("it names more than {MAX_ENTRIES} servers, which is the limit; split it")]
    TooManyServers,
    #[error(
        "what begins on line {0} is nested more than {MAX_DEPTH} levels deep, which is the limit"
    )]
    TooDeep(usize),
    #[error("line {0}: a list has more than {MAX_ITEMS} entries, which is the limit; split it")]
    TooMany(usize),
    #[error(
        "it holds no tool list. Give {{\"tools\":[…]}}, a reply to tools/list, an array of tools, \
         the JSON of `toolsweep capture`, JSON Lines of {{\"target\",\"tools\"}}, or a client's \
         config"
    )]
    NoToolList,
    #[error("line {line}: {problem}")]
    Record { line: usize, problem: &'static str },
}
