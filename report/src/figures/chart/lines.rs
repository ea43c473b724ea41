//! A small panel for each measure over time, all on one scale and spaced by date.

use std::collections::BTreeMap;

use jiff::civil::DateTime;

use super::{
    Width, axis,
    canvas::{BAR, Canvas, GRID, INK, LINE, MARGIN, MUTED, fitted},
};
use crate::figures::figure::Point;

const PANEL_HEIGHT: f64 = 166.0;
const PLOT_HEIGHT: f64 = 96.0;
const TICK_ROOM: f64 = 40.0;

/// A month's first moment, or the time with which a snapshot's id begins.
fn time_of(key: &str) -> Option<DateTime> {
    let snapshot = key
        .get(..16)
        .and_then(|start| DateTime::strptime("%Y%m%dT%H%M%SZ", start).ok());
    snapshot.or_else(|| format!("{key}-01").parse().ok())
}

/// A month as it is, or a snapshot's day.
pub fn date_label(key: &str) -> String {
    match time_of(key).filter(|_| key.contains('T')) {
        Some(time) => time.date().to_string(),
        None => fitted(key, 80.0),
    }
}

fn seconds(point: &Point) -> f64 {
    time_of(point.keys()[0]).map_or(0.0, |time| {
        time.duration_since(DateTime::ZERO).as_secs_f64()
    })
}

fn has_imports(point: &Point) -> bool {
    point.number("imported_servers") > Some(0.0)
}

/// The rows are in order of date.
pub fn draw(canvas: &mut Canvas, points: &[Point]) {
    let (end, tick) = axis(points);
    let (first, last) = (&points[0], &points[points.len() - 1]);
    let span = seconds(last) - seconds(first);
    let mut panels = BTreeMap::<_, Vec<_>>::new();
    for point in points {
        panels
            .entry(point.shown()[1..point.keys().len()].join(" "))
            .or_default()
            .push(point);
    }
    let across = if canvas.size == Width::Phone { 1 } else { 3 };
    let panel_width = (canvas.width() - MARGIN) / across as f64;
    let (plot_width, start) = (panel_width - TICK_ROOM - 1.5 * MARGIN, canvas.y);
    for (at, (name, series)) in panels.iter().enumerate() {
        let left = MARGIN + TICK_ROOM + panel_width * (at % across) as f64;
        let top = start + 40.0 + PANEL_HEIGHT * (at / across) as f64;
        let x = |point: &Point| {
            left + plot_width
                * if span > 0.0 {
                    (seconds(point) - seconds(first)) / span
                } else {
                    0.5
                }
        };
        let y = |value: f64| top + PLOT_HEIGHT * (1.0 - value / end);
        let newest = series[series.len() - 1];
        canvas.text((left, top - 26.0), "start", INK, &fitted(name, plot_width));
        canvas.text(
            (left, top - 10.0),
            "start",
            MUTED,
            &format!("last: {}", newest.label()),
        );
        for value in [0.0, end / 2.0, end] {
            canvas.line((left, y(value)), (left + plot_width, y(value)), GRID, 1.0);
            canvas.text((left - 6.0, y(value) + 4.0), "end", MUTED, &tick(value));
        }
        canvas.text(
            (left, y(0.0) + 16.0),
            "start",
            MUTED,
            &date_label(first.keys()[0]),
        );
        if span > 0.0 {
            canvas.text(
                (left + plot_width, y(0.0) + 16.0),
                "end",
                MUTED,
                &date_label(last.keys()[0]),
            );
        }
        if newest.number("rate").is_none() {
            let months = span / (30.0 * 86_400.0);
            let width = (0.8 * plot_width / (months + 1.0)).clamp(1.0, 10.0);
            series.iter().for_each(|point| {
                canvas.line(
                    (x(point), y(0.0)),
                    (x(point), y(point.value())),
                    LINE,
                    width,
                )
            });
            continue;
        }
        let spot = |point: &Point, value| format!("{:.1},{:.1} ", x(point), y(value));
        let highs = series
            .iter()
            .filter_map(|point| Some(spot(point, point.interval()?.1)));
        let lows = series
            .iter()
            .rev()
            .filter_map(|point| Some(spot(point, point.interval()?.0)));
        let band: String = highs.chain(lows).collect();
        let path: String = series
            .iter()
            .map(|point| spot(point, point.value()))
            .collect();
        canvas.body += &format!(
            "<polygon points=\"{band}\" fill=\"{BAR}\" stroke=\"{BAR}\" stroke-width=\"2\" opacity=\".45\"/>\n\
             <polyline points=\"{path}\" fill=\"none\" stroke=\"{LINE}\" stroke-width=\"2\"/>\n"
        );
        canvas.dot((x(newest), y(newest.value())), LINE);
        for point in series.iter().filter(|point| has_imports(point)) {
            canvas.dot((x(point), y(point.value())), "#fff");
        }
    }
    canvas.y = start + PANEL_HEIGHT * panels.len().div_ceil(across) as f64;
    if points.iter().any(has_imports) {
        canvas.paragraph(
            MUTED,
            "A hollow dot includes imported lists, which others captured.",
        );
    }
}
