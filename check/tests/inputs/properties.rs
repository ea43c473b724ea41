use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;
use toolsweep_check::inputs::{Input, parse};

const PIECES: &str = "{ } [ ] , : \" \\ \n // /* */ é \u{FEFF} data: null 1 \"tools\": \"jsonrpc\": \"result\": \
    \"error\": \"id\": \"servers\": \"mcpServers\": {\"name\":\"a\"} {\"tools\":[{\"name\":\"a\"}]} [mcp_servers.a] \
    {\"result\":{\"tools\":[],\"nextCursor\":1}} {\"id\":1,\"error\":1} {\"tools\":[],\"instructions\":\"\",\"handshake\":1}";
const WORDS: &str = "npx uvx cmd /c sh -c env pipx run --from -p -- - = @ a a@ é== [ mcp-remote --header http://a/é? ${ ";

fn pieces(all: &'static str, most: usize) -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(select(all.split(' ').collect::<Vec<_>>()), 1..most)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4000, ..ProptestConfig::default() })]

    #[test]
    fn no_text_panics_and_none_is_good_without_tools(text in pieces(PIECES, 8)) {
        if let Ok(Input::Lists(lists)) = parse(&text.concat()) {
            prop_assert!(!lists.is_empty());
            prop_assert!(lists.iter().all(|list| !list.reading.is_good() || list.reading.tool_count() > Some(0)));
        }
    }

    #[test]
    fn no_command_panics_or_is_dropped(words in pieces(WORDS, 7), value in "\\PC{0,8}") {
        let entry = json!({"command": words[0], "args": words[1..], "env": {"A": value}, "url": value});
        let parsed = parse(&json!({"mcpServers": {"a": entry}}).to_string());
        prop_assert!(matches!(parsed, Ok(Input::Config(entries)) if entries.len() == 1));
    }

    #[test]
    fn a_file_that_was_cut_short_is_refused(length in 0..70usize) {
        let whole = r#"{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"a"},{"name":"b"}]}}"#;
        prop_assert!(parse(&whole[..length]).is_err());
    }
}
