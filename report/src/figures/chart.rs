//! A figure as SVG. It paints its own background, so it reads the same on any page.

use std::collections::{BTreeMap, BTreeSet};

use toolsweep_model::text::shorten;

use crate::figures::{Cell, Figure};

const INK: &str = "#1f2933";
const MUTED: &str = "#566270";
const GRID: &str = "#dde2e8";
const BAR: &str = "#8fb8e6";
const LINE: &str = "#1c5fa8";
const WIDTH: f64 = 760.0;
const TOP: f64 = 44.0;

/// One row of a figure.
struct Point {
    keys: Vec<String>,
    value: f64,
    interval: Option<(f64, f64)>,
    label: String,
}

impl Point {
    fn of(row: &[Cell]) -> Option<Self> {
        use Cell::{Count, Rate, Text};
        let keys: Vec<_> = row
            .iter()
            .take_while(|cell| matches!(cell, Text(_)))
            .map(Cell::to_string)
            .collect();
        let (value, interval, label) = match &row[keys.len()..] {
            [hits, total, _, shown @ Rate(rate), Rate(low), Rate(high)] => (
                *rate,
                Some((*low, *high)),
                format!("{shown} ({hits} of {total})"),
            ),
            [Count(count)] => (*count as f64, None, count.to_string()),
            _ => return None,
        };
        (!keys.is_empty()).then_some(Self {
            keys,
            value,
            interval,
            label,
        })
    }
}

impl Figure {
    /// Stands alone or goes inline: it has no script, style, id or outside reference.
    pub fn svg(&self) -> String {
        let points: Vec<_> = self.rows.iter().filter_map(|row| Point::of(row)).collect();
        let is_dated = matches!(
            self.columns.first().map(String::as_str),
            Some("month" | "snapshot_id")
        );
        let (mut body, mut height) = match points.first() {
            None => (
                text(16.0, TOP + 14.0, "start", MUTED, "No data."),
                TOP + 30.0,
            ),
            Some(_) if is_dated => trends(&points),
            Some(_) => bars(&points),
        };
        if points.iter().any(|point| point.interval.is_some()) {
            let mark = if is_dated {
                "Shading shows"
            } else {
                "Lines show"
            };
            body += &text(
                16.0,
                height + 8.0,
                "start",
                MUTED,
                &format!("{mark} 95% intervals, clustered by server."),
            );
            height += 22.0;
        }
        let (title, note) = (escape(&self.title), escape(&self.note));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" aria-label=\"{title}\" width=\"{WIDTH}\" \
            height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" font-family=\"system-ui, sans-serif\" font-size=\"12\">\n\
            <title>{title}</title><desc>{note}</desc>\n<rect width=\"{WIDTH}\" height=\"{height}\" rx=\"6\" fill=\"#fff\"/>\n\
            <text x=\"16\" y=\"26\" font-size=\"14\" font-weight=\"600\" fill=\"{INK}\">{title}</text>\n{body}</svg>\n"
        )
    }
}

fn escape(text: &str) -> String {
    let text = Cell::Text(text.into()).to_string();
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn text(x: f64, y: f64, anchor: &str, fill: &str, words: &str) -> String {
    format!(
        "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{fill}\">{}</text>\n",
        escape(words)
    )
}

fn line(x1: f64, y1: f64, x2: f64, y2: f64, stroke: &str) -> String {
    format!("<path d=\"M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}\" stroke=\"{stroke}\"/>\n")
}

/// A round, even end for the axis, and how a value on it is written.
fn axis(points: &[Point]) -> (f64, impl Fn(f64) -> String) {
    let is_rate = points.iter().any(|point| point.interval.is_some());
    let most = points
        .iter()
        .map(|point| point.interval.map_or(point.value, |(_, high)| high))
        .fold(0.0, f64::max);
    let unit = if is_rate { 0.01 } else { 1.0 };
    let mut ends =
        (0..20).flat_map(|power| [2.0, 4.0, 6.0, 10.0].map(|step| step * 10f64.powi(power) * unit));
    let end = ends.find(|end| *end >= most).unwrap_or(most);
    (end, move |value: f64| {
        format!("{:.0}{}", value / unit, if is_rate { "%" } else { "" })
    })
}

fn bars(points: &[Point]) -> (String, f64) {
    let (end, tick) = axis(points);
    let x = |value: f64| 270.0 + 290.0 * value / end;
    let bottom = TOP + 22.0 * points.len() as f64;
    let mut out = String::new();
    for value in [0.0, end / 2.0, end] {
        out += &line(x(value), TOP, x(value), bottom, GRID);
        out += &text(x(value), bottom + 15.0, "middle", MUTED, &tick(value));
    }
    for (at, point) in points.iter().enumerate() {
        let y = TOP + 11.0 + 22.0 * at as f64;
        out += &text(
            262.0,
            y + 4.0,
            "end",
            INK,
            &shorten(&point.keys.join(" · "), 40),
        );
        let (left, top, width) = (x(0.0), y - 7.0, x(point.value) - x(0.0));
        out += &format!(
            "<rect x=\"{left}\" y=\"{top}\" width=\"{width:.1}\" height=\"14\" fill=\"{BAR}\"/>\n"
        );
        if let Some((low, high)) = point.interval {
            out += &line(x(low), y, x(high), y, INK);
            out.extend([low, high].map(|end| line(x(end), y - 3.0, x(end), y + 3.0, INK)));
        }
        out += &text(570.0, y + 4.0, "start", INK, &point.label);
    }
    (out, bottom + 30.0)
}

/// Months since the year 0, so that a month with no row keeps its room.
fn month_number(month: &str) -> Option<f64> {
    let (year, month) = month.split_once('-')?;
    Some(f64::from(year.parse::<u16>().ok()?) * 12.0 + f64::from(month.parse::<u8>().ok()?))
}

/// A month as it is, or the day with which a snapshot's id begins.
fn date_label(key: &str) -> String {
    match key
        .get(..8)
        .filter(|day| day.bytes().all(|byte| byte.is_ascii_digit()))
    {
        Some(day) => format!("{}-{}-{}", &day[..4], &day[4..6], &day[6..]),
        None => shorten(key, 11),
    }
}

/// A small panel for each measure, all on one scale.
fn trends(points: &[Point]) -> (String, f64) {
    let (end, tick) = axis(points);
    let dates = Vec::from_iter(
        points
            .iter()
            .map(|point| &point.keys[0])
            .collect::<BTreeSet<_>>(),
    );
    let place = |date: &String| {
        month_number(date).unwrap_or(dates.partition_point(|other| *other < date) as f64)
    };
    let (first, last) = (dates[0], dates[dates.len() - 1]);
    let span = place(last) - place(first);
    let mut panels = BTreeMap::<_, Vec<_>>::new();
    points.iter().for_each(|point| {
        panels
            .entry(point.keys[1..].join(" "))
            .or_default()
            .push(point)
    });
    let mut out = String::new();
    for (at, (name, series)) in panels.iter().enumerate() {
        let (left, top) = (
            56.0 + 244.0 * (at % 3) as f64,
            TOP + 40.0 + 170.0 * (at / 3) as f64,
        );
        let x = |point: &Point| {
            left + 190.0
                * if span > 0.0 {
                    (place(&point.keys[0]) - place(first)) / span
                } else {
                    0.5
                }
        };
        let y = |value: f64| top + 96.0 * (1.0 - value / end);
        out += &text(left, top - 26.0, "start", INK, &shorten(name, 30));
        out.extend(series.last().map(|point| {
            text(
                left,
                top - 10.0,
                "start",
                MUTED,
                &format!("last: {}", point.label),
            )
        }));
        for value in [0.0, end / 2.0, end] {
            out += &line(left, y(value), left + 190.0, y(value), GRID);
            out += &text(left - 6.0, y(value) + 4.0, "end", MUTED, &tick(value));
        }
        out += &text(left, top + 112.0, "start", MUTED, &date_label(first));
        out.extend(
            (span > 0.0).then(|| text(left + 190.0, top + 112.0, "end", MUTED, &date_label(last))),
        );
        let spot = |point: &Point, value| format!("{:.1},{:.1} ", x(point), y(value));
        let highs = series
            .iter()
            .filter_map(|point| Some(spot(point, point.interval?.1)));
        let lows = series
            .iter()
            .rev()
            .filter_map(|point| Some(spot(point, point.interval?.0)));
        let band: String = highs.chain(lows).collect();
        if band.is_empty() {
            let width = (150.0 / (span + 1.0)).clamp(1.0, 10.0);
            let columns = series
                .iter()
                .map(|point| line(x(point), y(0.0), x(point), y(point.value), LINE));
            out += &format!(
                "<g stroke-width=\"{width:.1}\">{}</g>\n",
                columns.collect::<String>()
            );
            continue;
        }
        let path: String = series
            .iter()
            .map(|point| spot(point, point.value))
            .collect();
        out += &format!(
            "<polygon points=\"{band}\" fill=\"{BAR}\" stroke=\"{BAR}\" stroke-width=\"2\" \
                opacity=\".45\"/>\n"
        );
        out += &format!(
            "<polyline points=\"{path}\" fill=\"none\" stroke=\"{LINE}\" stroke-width=\"2\"/>\n"
        );
        out.extend(series.last().map(|point| {
            format!(
                "<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"3\" fill=\"{LINE}\"/>\n",
                x(point),
                y(point.value)
            )
        }));
    }
    (out, TOP + 170.0 * panels.len().div_ceil(3) as f64)
}
