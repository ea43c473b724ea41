//! One bar for each row. On a phone its words stand above it.

use std::collections::BTreeSet;

use super::{
    Width, axis,
    canvas::{BAR, Canvas, GRID, INK, MARGIN, MUTED, fitted},
};
use crate::figures::figure::Point;

const MOST_BARS: usize = 48;

/// A row's own name, and that of the group that it shares with its neighbours.
fn names(point: Point, is_grouped: bool) -> (String, String) {
    let mut shown = point.shown();
    shown.truncate(point.keys().len());
    let own = if is_grouped {
        shown.pop().unwrap_or_default()
    } else {
        std::mem::take(&mut shown).join(" · ")
    };
    (shown.join(" "), own)
}

/// The rows with the most servers behind them, with 1.9 before 1.10.
fn chosen<'a>(points: &[Point<'a>], is_grouped: bool) -> Vec<Point<'a>> {
    let mut chosen = points.to_vec();
    if is_grouped {
        let servers = |point: &Point| point.number("servers").unwrap_or_default();
        chosen.sort_by(|a, b| servers(b).total_cmp(&servers(a)));
    }
    chosen.truncate(MOST_BARS);
    if is_grouped {
        let padded = |digits: &regex::Captures| format!("{:0>9}", &digits[0]);
        chosen.sort_by_cached_key(|point| {
            regex!("[0-9]+")
                .replace_all(&point.keys().join("\0"), padded)
                .into_owned()
        });
    }
    chosen
}

pub fn draw(canvas: &mut Canvas, points: &[Point]) {
    let groups = BTreeSet::from_iter(points.iter().map(|point| names(*point, true).0));
    let is_grouped = points[0].keys().len() > 1 && groups.len() < points.len();
    let shown = chosen(points, is_grouped);
    let (end, tick) = axis(&shown);
    let (is_phone, far) = (canvas.size == Width::Phone, canvas.width() - MARGIN);
    let (left, right) = if is_phone {
        (MARGIN, far - 160.0)
    } else {
        (290.0, far - 190.0)
    };
    let x = |value: f64| left + (right - left) * value / end;
    let mut last_group = String::new();
    for point in &shown {
        let (group, name) = names(*point, is_grouped);
        if group != last_group {
            canvas.y += 22.0;
            canvas.body += "<g font-weight=\"600\">";
            canvas.text(
                (MARGIN, canvas.y - 5.0),
                "start",
                INK,
                &fitted(&group, (far - MARGIN) * 0.9),
            );
            canvas.body += "</g>";
            last_group = group;
        }
        if is_phone {
            canvas.y += 16.0;
            canvas.text(
                (MARGIN, canvas.y - 2.0),
                "start",
                INK,
                &fitted(&name, far - MARGIN),
            );
        }
        let y = canvas.y + 11.0;
        canvas.y += 22.0;
        if !is_phone {
            canvas.text(
                (left - 8.0, y + 4.0),
                "end",
                INK,
                &fitted(&name, left - MARGIN - 8.0),
            );
        }
        for value in [0.0, end / 2.0, end] {
            canvas.line((x(value), y - 11.0), (x(value), y + 11.0), GRID, 1.0);
        }
        canvas.line((left, y), (x(point.value()), y), BAR, 14.0);
        if let Some((low, high)) = point.interval() {
            canvas.line((x(low), y), (x(high), y), INK, 1.0);
            for end in [low, high] {
                canvas.line((x(end), y - 3.0), (x(end), y + 3.0), INK, 1.0);
            }
        }
        canvas.text((right + 8.0, y + 4.0), "start", INK, &point.label());
    }
    canvas.y += 20.0;
    for (value, anchor) in [(0.0, "start"), (end / 2.0, "middle"), (end, "end")] {
        canvas.text((x(value), canvas.y - 5.0), anchor, MUTED, &tick(value));
    }
    if shown.len() < points.len() {
        canvas.paragraph(
            MUTED,
            &format!(
                "The largest {} of {} rows. The CSV has all.",
                shown.len(),
                points.len()
            ),
        );
    }
}
