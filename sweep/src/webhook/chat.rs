//! A message as plain text that Slack and Discord show alike.

use toolsweep_model::{
    Alert,
    text::{count, printable, shorten},
};

use super::messages::{Message, Scope};

/// Discord's limit. It is counted in UTF-16 units, which are never fewer than characters.
const MAX_LENGTH: usize = 2_000;
const MAX_LINE_LENGTH: usize = 600;
const MAX_ITEMS: usize = 10;

pub fn text(message: &Message) -> String {
    let (first, servers) = (message.alerts[0], message.by_server());
    let size = format!(
        "{} on {}",
        count(message.alerts.len(), "alert"),
        count(servers.len(), "server")
    );
    let of_servers = || {
        servers
            .iter()
            .map(|alert| vec![format!("• {} ({})", headline(alert), alert.rule)])
            .collect()
    };
    let (head, items, command): (_, Vec<_>, _) = match message.scope {
        Scope::Server => (
            vec![headline(first)],
            message.alerts.iter().map(|alert| cause(alert)).collect(),
            first.short_id(),
        ),
        Scope::Campaign => {
            let head = [
                vec![format!("Campaign: {size} share a text or a destination.")],
                cause(first),
            ]
            .concat();
            (
                head,
                of_servers(),
                first.campaign_id.as_deref().unwrap_or_default(),
            )
        }
        Scope::Digest => (vec![format!("Digest: {size}.")], of_servers(), ""),
    };
    let command = if command.is_empty() {
        "toolsweep alerts".to_owned()
    } else {
        format!("toolsweep alerts show {command}")
    };
    let ending = |left_out: usize| match left_out {
        0 => format!("To read and decide: {command}"),
        _ => format!("And {left_out} more. To read and decide: toolsweep alerts"),
    };
    let block =
        |lines: &[String]| String::from_iter(lines.iter().map(|line| cut(&inert(line)) + "\n"));
    let (mut text, mut left_out) = (block(&head), items.len());
    let room = MAX_LENGTH - length(&ending(0)).max(length(&ending(left_out)));
    for item in items.iter().take(MAX_ITEMS).map(|lines| block(lines)) {
        if length(&text) + length(&item) > room {
            break;
        }
        text += &item;
        left_out -= 1;
    }
    text + &ending(left_out)
}

fn headline(alert: &Alert) -> String {
    let target = shorten(&alert.target, 200);
    let gone = if alert.present {
        ""
    } else {
        "; it has gone again"
    };
    match &alert.last_good {
        None => format!("Alert: {target}, when first seen{gone}"),
        Some(good) if *good == alert.target => {
            format!("Rug pull: {target}, with no new version{gone}")
        }
        Some(good) => format!("Rug pull: {target}, since {}{gone}", shorten(good, 200)),
    }
}

fn cause(alert: &Alert) -> Vec<String> {
    let place = alert
        .tool
        .as_ref()
        .or(alert.pointer.as_ref())
        .map(|place| format!(" in {}", shorten(place, 80)));
    let others =
        (alert.places > 1).then(|| format!(" and {}", count(alert.places - 1, "other place")));
    let what = format!(
        "• {}{}{}: {}",
        alert.rule,
        place.unwrap_or_default(),
        others.unwrap_or_default(),
        alert.reason
    );
    [what]
        .into_iter()
        .chain(
            alert
                .evidence
                .as_ref()
                .map(|text| format!("   “{}”", shorten(text, 300))),
        )
        .collect()
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Spelling out hidden characters can make a line many times longer.
fn cut(line: &str) -> String {
    let mut units = 0;
    let fits = line.chars().take_while(|c| {
        units += c.len_utf16();
        units < MAX_LINE_LENGTH
    });
    shorten(line, fits.count())
}

/// One line that mentions nobody, links nowhere and has no markup, in any chat tool's dialect.
fn inert(text: &str) -> String {
    let chars: Vec<_> = printable(text).chars().collect();
    let mut out = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let next = chars.get(at + 1).copied().unwrap_or(' ');
        let is_inside_word = at > 0 && chars[at - 1].is_alphanumeric() && next.is_alphanumeric();
        let is_active = match c {
            '<' | '>' | '&' | '@' | '#' | '[' | ']' | '*' | '`' | '~' | '|' | '\\' => true,
            '_' => !is_inside_word,
            ':' => next == '/',
            '.' => next.is_alphabetic(),
            _ => false,
        };
        match c {
            // Browsers read a full-width stop as a dot.
            '.' if is_active => out.push_str("(.)"),
            _ if is_active => out.extend(char::from_u32(u32::from(c) + 0xFEE0)),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn chat_text_has_no_mention_link_or_markup() {
        assert_eq!(
            super::inert("<!here> @all [a](https://b.example)\n`send_mail` 1.2.0."),
            "＜!here＞ ＠all ［a］(https：//b(.)example)＼n｀send_mail｀ 1.2.0."
        );
    }
}
