//! Shapes and text, drawn from the top down.

use toolsweep_model::text::shorten;

use super::Width;
use crate::figures::Cell;

pub const INK: &str = "#1f2933";
pub const MUTED: &str = "#566270";
pub const GRID: &str = "#dde2e8";
pub const BAR: &str = "#8fb8e6";
pub const LINE: &str = "#1c5fa8";
pub const MARGIN: f64 = 14.0;
/// Of an average character in the widest font that a reader is likely to have.
const CHARACTER: f64 = 6.8;

pub struct Canvas {
    pub size: Width,
    pub body: String,
    /// All above it is drawn.
    pub y: f64,
}

pub fn escape(text: &str) -> String {
    let text = Cell::Text(text.into()).to_string();
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

pub fn fitted(words: &str, room: f64) -> String {
    shorten(words, (room / CHARACTER) as usize)
}

fn wrapped(words: &str, room: f64) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in words.split(' ') {
        match lines.last_mut() {
            Some(line) if (line.len() + word.len()) as f64 * CHARACTER < room => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

impl Canvas {
    pub fn new(size: Width) -> Self {
        Self {
            size,
            body: String::new(),
            y: 8.0,
        }
    }

    pub fn width(&self) -> f64 {
        match self.size {
            Width::Desktop => 860.0,
            Width::Phone => 340.0,
        }
    }

    pub fn title(&mut self, words: &str) {
        self.body += "<g font-size=\"14\" font-weight=\"600\">\n";
        // Its letters are a third wider.
        for line in wrapped(words, (self.width() - 2.0 * MARGIN) * 0.75) {
            self.y += 18.0;
            self.text((MARGIN, self.y), "start", INK, &line);
        }
        self.body += "</g>\n";
        self.y += 14.0;
    }

    pub fn paragraph(&mut self, fill: &str, words: &str) {
        for line in wrapped(words, self.width() - 2.0 * MARGIN) {
            self.y += 16.0;
            self.text((MARGIN, self.y), "start", fill, &line);
        }
    }

    pub fn text(&mut self, (x, y): (f64, f64), anchor: &str, fill: &str, words: &str) {
        let words = escape(words);
        self.body += &format!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{fill}\">{words}</text>\n"
        );
    }

    pub fn line(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64), stroke: &str, width: f64) {
        self.body += &format!(
            "<path d=\"M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}\" stroke=\"{stroke}\" stroke-width=\"{width:.1}\"/>\n"
        );
    }

    pub fn dot(&mut self, (x, y): (f64, f64), fill: &str) {
        self.body += &format!(
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{fill}\" stroke=\"{LINE}\"/>\n"
        );
    }
}
