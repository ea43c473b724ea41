//! What is known about an expression.

use tree_sitter::Node;

/// Stands in a string for a part that is computed at run time.
pub(crate) const HOLE: &str = "…";

#[derive(Clone, Default)]
pub(crate) enum Value<'t> {
    #[default]
    Unknown,
    Null,
    Scalar(serde_json::Value),
    Text(Text),
    List(Vec<Value<'t>>),
    Object(Object<'t>),
    /// A call whose result is unknown, kept for schema builders such as `z.string()` and `Field()`.
    Call(Box<Call<'t>>),
    Function(Node<'t>),
    /// Also an instance of it.
    Class(Node<'t>),
    Module(Node<'t>),
}

impl<'t> Value<'t> {
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    pub fn join(parts: impl IntoIterator<Item = Self>, glue: &str) -> Self {
        let mut text = Text::default();
        for (position, part) in parts.into_iter().enumerate() {
            text.text.push_str(if position == 0 { "" } else { glue });
            text.append(&part);
        }
        Self::Text(text)
    }

    /// Any of these may reach the model, so all their text, or all their items, are kept.
    pub fn either(values: impl IntoIterator<Item = Self>) -> Self {
        let mut values = Vec::from_iter(values);
        if values.iter().any(|value| matches!(value, Self::List(_))) {
            return Self::List(values.into_iter().flat_map(Self::spread).collect());
        }
        let is_all_known = values.iter().all(|value| {
            matches!(value, Self::Null) || matches!(value, Self::Text(text) if !text.has_gaps())
        });
        values.retain(Self::is_text);
        match Self::join(values, "\n") {
            Self::Text(text) if !text.lines.is_empty() => Self::Text(Text {
                partial: true,
                is_all_known,
                ..text
            }),
            _ => Self::Unknown,
        }
    }

    /// As something that may be changed before it is used.
    pub fn doubted(mut self) -> Self {
        match &mut self {
            Self::Text(text) => (text.partial, text.is_all_known) = (true, false),
            Self::Object(object) => object.open = true,
            Self::List(items) => items.push(Self::Unknown),
            Self::Scalar(_) | Self::Null => return Self::Unknown,
            _ => {}
        }
        self
    }

    /// The items of what must be a list.
    pub fn spread(self) -> Vec<Self> {
        match self {
            Self::List(items) => items,
            Self::Null => Vec::new(),
            _ => vec![Self::Unknown],
        }
    }

    /// The items of a list, or else the value itself.
    pub fn flattened(self) -> Vec<Self> {
        if let Self::List(items) = self {
            items
        } else {
            vec![self]
        }
    }

    /// What a loop goes through, unless nothing is known of it.
    pub fn elements(self) -> Vec<Self> {
        let items = self.spread();
        if items.iter().all(|item| matches!(item, Self::Unknown)) {
            Vec::new()
        } else {
            items
        }
    }

    /// Roughly the bytes that a copy takes.
    pub fn weight(&self) -> usize {
        let of_object = |object: &Object| {
            object
                .entries
                .iter()
                .map(|(key, value)| key.len() + value.weight())
                .sum::<usize>()
        };
        size_of::<Self>()
            + match self {
                Self::Text(text) => text.text.len(),
                Self::List(items) => items.iter().map(Self::weight).sum(),
                Self::Object(object) => of_object(object),
                Self::Call(call) => {
                    call.receiver.weight()
                        + call.arguments.iter().map(Self::weight).sum::<usize>()
                        + of_object(&call.keywords)
                }
                _ => 0,
            }
    }
}

impl<'t> Call<'t> {
    /// What a constructor or a helper such as `defineTool` was given, and so likely gives back.
    pub fn fields(&self) -> &Object<'t> {
        match &self.arguments[..] {
            [Value::Object(object), ..] if self.keywords.entries.is_empty() => object,
            _ => &self.keywords,
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Call<'t> {
    pub name: &'t str,
    pub receiver: Value<'t>,
    pub arguments: Vec<Value<'t>>,
    pub keywords: Object<'t>,
}

#[derive(Clone, Default)]
pub(crate) struct Object<'t> {
    /// Of equal keys, the last one counts.
    pub entries: Vec<(String, Value<'t>)>,
    /// There may be more keys.
    pub open: bool,
}

impl<'t> Object<'t> {
    pub fn get(&self, key: &str) -> Option<&Value<'t>> {
        self.entries
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        !matches!(self.get(key), None | Some(Value::Null))
    }

    pub fn set(&mut self, key: &str, value: Value<'t>) {
        self.entries.push((key.to_owned(), value));
    }

    pub fn spread(&mut self, value: Value<'t>) {
        match value {
            Value::Object(other) => {
                self.entries.extend(other.entries);
                self.open |= other.open;
            }
            _ => self.open = true,
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Text {
    pub text: String,
    /// The byte offsets at which another line of source starts.
    pub lines: Vec<(usize, usize)>,
    /// At run time the text may be longer, or another.
    pub partial: bool,
    /// Although it is partial, every word that it can have is here: it is one of several texts.
    pub is_all_known: bool,
}

impl Text {
    pub fn new(text: &str, line: usize) -> Self {
        Self {
            text: text.to_owned(),
            lines: vec![(0, line)],
            ..Self::default()
        }
    }

    pub fn has_gaps(&self) -> bool {
        self.partial && !self.is_all_known
    }

    pub fn push(&mut self, character: char, line: usize) {
        if self.lines.last().is_none_or(|(_, last)| *last != line) {
            self.lines.push((self.text.len(), line));
        }
        self.text.push(character);
    }

    pub fn append(&mut self, value: &Value) {
        match value {
            Value::Text(other) => {
                self.lines.extend(
                    other
                        .lines
                        .iter()
                        .map(|(at, line)| (at + self.text.len(), *line)),
                );
                self.text.push_str(&other.text);
                self.is_all_known = !self.has_gaps() && !other.has_gaps();
                self.partial |= other.partial;
            }
            Value::Scalar(serde_json::Value::Number(number)) => {
                self.text.push_str(&number.to_string())
            }
            _ => {
                self.text.push_str(HOLE);
                (self.partial, self.is_all_known) = (true, false);
            }
        }
    }

    pub fn trimmed(&self, start: bool, end: bool) -> Self {
        let from = if start {
            self.text.len() - self.text.trim_start().len()
        } else {
            0
        };
        let to = if end {
            self.text.trim_end().len()
        } else {
            self.text.len()
        };
        self.keep(|at, _| (from..to).contains(&at))
    }

    /// Without the indent that the lines share. A docstring's first line has none to share.
    pub fn dedented(&self, is_docstring: bool) -> Self {
        let lines = self
            .text
            .lines()
            .skip(usize::from(is_docstring))
            .filter(|line| !line.trim().is_empty());
        let indent = lines
            .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len())
            .min()
            .unwrap_or(0);
        let mut left = indent;
        let text = self.keep(|_, character| {
            let is_indent = left > 0 && matches!(character, ' ' | '\t');
            left = match character {
                '\n' => indent,
                _ if is_indent => left - 1,
                _ => 0,
            };
            !is_indent
        });
        text.trimmed(is_docstring, is_docstring)
    }

    fn keep(&self, mut wanted: impl FnMut(usize, char) -> bool) -> Self {
        let mut kept = Self {
            partial: self.partial,
            is_all_known: self.is_all_known,
            ..Self::default()
        };
        for (at, character) in self
            .text
            .char_indices()
            .filter(|(at, character)| wanted(*at, *character))
        {
            let run = self
                .lines
                .partition_point(|(start, _)| *start <= at)
                .saturating_sub(1);
            match self.lines.get(run) {
                Some((_, line)) => kept.push(character, *line),
                None => kept.text.push(character),
            }
        }
        kept
    }
}
