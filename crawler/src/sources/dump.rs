//! A saved source: entries, arrays of them and API pages, in any sequence.

use serde_json::{Deserializer, value::RawValue};

use super::page::Format;
use crate::rows::Rows;

pub(super) fn read(text: &str, format: &Format, rows: &mut Rows) -> Result<(), String> {
    let mut dump = Dump {
        format,
        rows,
        awaits_page: false,
    };
    let values = || Deserializer::from_str(text).into_iter::<&RawValue>();
    match values().find_map(Result::err) {
        Some(_) if text.lines().any(is_whole_object) => dump.add_lines(text)?,
        error => {
            values()
                .map_while(Result::ok)
                .for_each(|value| dump.add(value.get()));
            error.map_or(Ok(()), |error| {
                Err(format!("not JSON, or cut short: {error}"))
            })?;
        }
    }
    if dump.awaits_page {
        Err("its last page names a next one, which it lacks".to_owned())
    } else {
        Ok(())
    }
}

fn is_whole_object(line: &str) -> bool {
    line.starts_with('{') && serde_json::from_str::<&RawValue>(line).is_ok()
}

struct Dump<'a> {
    format: &'a Format,
    rows: &'a mut Rows,
    awaits_page: bool,
}

impl Dump<'_> {
    fn add(&mut self, json: &str) {
        match serde_json::from_str::<Vec<&RawValue>>(json) {
            Ok(items) => items
                .iter()
                .for_each(|item| self.add_page_or_entry(item.get())),
            Err(_) => self.add_page_or_entry(json),
        }
    }

    fn add_page_or_entry(&mut self, json: &str) {
        match self.format.page(json) {
            Ok(page) => {
                self.awaits_page = page.next_cursor.is_some();
                self.rows.extend(page.listings);
            }
            Err(_) => self.rows.extend([self.format.entry(json)]),
        }
    }

    /// A broken line is one invalid entry, unless it held many or the file stops inside it.
    fn add_lines(&mut self, text: &str) -> Result<(), String> {
        let list_key = format!("\"{}\"", self.format.list);
        let mut outcome = Ok(());
        for (line, number) in text
            .split_inclusive('\n')
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
        {
            self.add(line.trim());
            if let Err(error) = serde_json::from_str::<&RawValue>(line)
                && (line.starts_with('[')
                    || line.contains(&list_key)
                    || (error.is_eof() && !line.ends_with('\n')))
            {
                outcome = outcome.and(Err(format!("line {number} is damaged or cut short")));
            }
        }
        outcome
    }
}
