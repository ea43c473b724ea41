//! A figure as SVG. It paints its own background, so it reads the same on any page.

mod bars;
mod canvas;
mod lines;

use canvas::{Canvas, MARGIN, MUTED, escape};
pub(super) use lines::date_label;

use crate::figures::{Figure, figure::Point};

#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Desktop,
    Phone,
}

impl Figure {
    /// Stands alone or goes inline: it has no script, style, id or outside reference.
    pub fn svg(&self, width: Width) -> String {
        let points = Vec::from_iter(self.points());
        let mut canvas = Canvas::new(width);
        canvas.title(&self.title);
        let is_dated = matches!(
            self.columns.first().map(String::as_str),
            Some("month" | "snapshot_id")
        );
        match points.first() {
            None => canvas.paragraph(MUTED, "No data."),
            Some(_) if is_dated => lines::draw(&mut canvas, &points),
            Some(_) => bars::draw(&mut canvas, &points),
        }
        if points.iter().any(|point| point.interval().is_some()) {
            let mark = if is_dated {
                "Shading shows"
            } else {
                "Lines show"
            };
            let unit = if points[0].number("publishers").is_some() {
                "publisher"
            } else {
                "server"
            };
            canvas.paragraph(
                MUTED,
                &format!("{mark} 95% intervals, clustered by {unit}."),
            );
        }
        let (title, note) = (
            escape(&self.title),
            escape(&format!("{} {}", self.headline, self.note)),
        );
        let (width, height, body) = (canvas.width(), canvas.y + MARGIN, canvas.body);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" aria-label=\"{title}\" width=\"{width}\" \
            height=\"{height}\" viewBox=\"0 0 {width} {height}\" font-family=\"system-ui, sans-serif\" font-size=\"12\">\n\
            <title>{title}</title><desc>{note}</desc>\n<rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"#fff\"/>\n\
            {body}</svg>\n"
        )
    }
}

/// A round, even end for the axis, and how a value on it is written.
fn axis(points: &[Point]) -> (f64, impl Fn(f64) -> String + use<>) {
    let is_rate = points.iter().any(|point| point.number("rate").is_some());
    let most = points
        .iter()
        .map(|point| point.interval().map_or(point.value(), |(_, high)| high))
        .fold(0.0, f64::max);
    let unit = if is_rate { 0.01 } else { 1.0 };
    let mut ends =
        (0..20).flat_map(|power| [2.0, 4.0, 6.0, 10.0].map(|step| step * 10f64.powi(power) * unit));
    let end = ends.find(|end| *end >= most).unwrap_or(most);
    (end, move |value: f64| {
        format!("{:.0}{}", value / unit, if is_rate { "%" } else { "" })
    })
}
