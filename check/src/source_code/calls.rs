//! The results of calls: of the project's own functions, and of the few built-in ones that matter.

use tree_sitter::Node;

use super::{
    choices::{Binder, Choice},
    evaluate::Evaluator,
    index::{callee, children, field},
    value::{Call, Object, Text, Value},
};

impl<'t> Evaluator<'t> {
    /// A call's positional and keyword arguments.
    pub fn arguments(&self, call: Node<'t>) -> (Vec<Value<'t>>, Object<'t>) {
        let all = match field(call, "arguments") {
            Some(only) if matches!(only.kind(), "template_string" | "generator_expression") => {
                vec![only]
            }
            list => list.map(children).unwrap_or_default(),
        };
        let (keywords, positional) = all
            .into_iter()
            .partition(|node| matches!(node.kind(), "keyword_argument" | "dictionary_splat"));
        (self.list(positional), self.object(keywords))
    }

    pub(super) fn returned(&self, function: Node<'t>) -> Value<'t> {
        match self
            .index
            .returns
            .get(&function.id())
            .map_or(&[][..], Vec::as_slice)
        {
            [only] => self.value(Some(*only)),
            all => Value::either(all.iter().map(|result| self.value(Some(*result)))),
        }
    }

    pub(super) fn result(&self, call: Node<'t>) -> Option<Value<'t>> {
        let callee = callee(call)?;
        match self.index.text(callee) {
            "String.raw" => {
                return self
                    .string(field(call, "arguments")?, true)
                    .map(Value::Text);
            }
            "require" | "import" => {
                return self
                    .index
                    .module_named(*children(field(call, "arguments")?).first()?)
                    .map(Value::Module);
            }
            _ => {}
        }
        let (receiver, name) = self.index.split(callee);
        let (name, is_own) = (
            self.index.text(name),
            receiver.is_none_or(|receiver| {
                matches!(self.index.text(receiver), "self" | "cls" | "this")
            }),
        );
        let receiver = self.value(receiver);
        let called = match &receiver {
            _ if is_own => self.value(Some(callee)),
            Value::Module(_) | Value::Class(_) | Value::Object(_) => self
                .part(receiver.clone(), super::bindings::Step::Key(name))
                .unwrap_or_default(),
            _ => Value::Unknown,
        };
        if let Value::Function(function) = called {
            let result = self.assuming(
                vec![(Binder::Function(function), Choice::Call(call))],
                || self.returned(function),
            );
            if !matches!(result, Value::Unknown | Value::Null) {
                return Some(result);
            }
        }
        let (arguments, keywords) = self.arguments(call);
        let made = Call {
            name,
            receiver,
            arguments,
            keywords,
        };
        Some(match called {
            Value::Class(class) if !made.fields().has("name") => Value::Class(class),
            _ => self
                .built_in(&made, callee)
                .unwrap_or(Value::Call(made.into())),
        })
    }

    fn built_in(
        &self,
        Call {
            name,
            receiver,
            arguments,
            keywords,
        }: &Call<'t>,
        callee: Node<'t>,
    ) -> Option<Value<'t>> {
        let pairs = |object: &Object<'t>, each: fn(Value<'t>, Value<'t>) -> Value<'t>| {
            let line = super::index::line(callee);
            let all = object
                .entries
                .iter()
                .map(|(key, value)| each(Value::Text(Text::new(key, line)), value.clone()));
            Value::List(all.chain(object.open.then_some(Value::Unknown)).collect())
        };
        Some(match (*name, receiver, arguments.as_slice()) {
            ("strip" | "trim", Value::Text(text), []) => Value::Text(text.trimmed(true, true)),
            ("lstrip" | "trimStart", Value::Text(text), []) => {
                Value::Text(text.trimmed(true, false))
            }
            ("rstrip" | "trimEnd", Value::Text(text), []) => Value::Text(text.trimmed(false, true)),
            ("dedent" | "cleandoc" | "outdent" | "stripIndent", _, [Value::Text(text)]) => {
                Value::Text(text.dedented(*name == "cleandoc" || !self.index.is_python(callee)))
            }
            ("join", Value::Text(glue), [Value::List(items)])
            | ("join", Value::List(items), [Value::Text(glue)]) => {
                self.spend(glue.text.len().saturating_mul(items.len()));
                self.within_limits(callee, || {
                    Some(Value::join(items.iter().cloned(), &glue.text))
                })?
            }
            ("freeze" | "str" | "String", _, [value])
            | ("list" | "tuple" | "sorted" | "from", _, [value @ Value::List(_)]) => value.clone(),
            ("dict" | "ToolAnnotations", ..) => {
                let mut object = Object::default();
                arguments
                    .iter()
                    .cloned()
                    .chain([Value::Object(keywords.clone())])
                    .for_each(|part| object.spread(part));
                Value::Object(object)
            }
            ("values", Value::Object(object), []) | ("values", _, [Value::Object(object)]) => {
                pairs(object, |_, value| value)
            }
            ("items", Value::Object(object), []) | ("entries", _, [Value::Object(object)]) => {
                pairs(object, |key, value| Value::List(vec![key, value]))
            }
            ("get", Value::Object(object), [Value::Text(key), rest @ ..]) if !key.partial => object
                .get(&key.text)
                .or(rest.first().filter(|_| !object.open))?
                .clone(),
            // Any element may pass a filter.
            ("filter" | "sort" | "slice" | "copy", Value::List(_), _) => receiver.clone(),
            ("flat", Value::List(items), []) => {
                Value::List(items.iter().cloned().flat_map(Value::flattened).collect())
            }
            ("concat", Value::List(items), more) => Value::List(
                items
                    .iter()
                    .cloned()
                    .chain(more.iter().cloned().flat_map(Value::flattened))
                    .collect(),
            ),
            ("map" | "flatMap", Value::List(items), [Value::Function(function)]) => {
                let each = |item: &Value<'t>| {
                    self.assuming(
                        vec![(Binder::Function(*function), Choice::Value(item.clone()))],
                        || self.returned(*function),
                    )
                };
                let results = items.iter().map(each);
                Value::List(if *name == "map" {
                    results.collect()
                } else {
                    results.flat_map(Value::flattened).collect()
                })
            }
            ("model_json_schema" | "schema", Value::Class(model), _) => {
                Value::Object(super::python::model_schema(self, *model)?)
            }
            (_, Value::Text(_), _) => receiver.clone().doubted(),
            _ => return None,
        })
    }

    /// `[a for b in c]`. Any element may pass a condition.
    pub(super) fn comprehension(&self, node: Node<'t>) -> Option<Value<'t>> {
        let clauses = Vec::from_iter(
            children(node)
                .into_iter()
                .filter(|clause| clause.kind() == "for_in_clause"),
        );
        let [clause] = clauses[..] else { return None };
        let list = field(clause, "right")?;
        let each = |item| {
            self.assuming(vec![(Binder::Loop(list), Choice::Value(item))], || {
                self.value(field(node, "body"))
            })
        };
        Some(Value::List(
            self.value(Some(list))
                .spread()
                .into_iter()
                .map(each)
                .collect(),
        ))
    }
}
