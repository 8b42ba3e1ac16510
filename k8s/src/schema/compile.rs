//! From the JSON schema that `schemars` writes to shapes.

use std::{collections::btree_map::Entry, ops::RangeInclusive};

use serde_json::Value;

use super::{Others, Schema, Shape, Struct};
use crate::{
    json::{entries, items, text},
    validate::refine,
};

pub(super) fn compile(root: &Value) -> Schema {
    // The root comes last, for a type that contains itself.
    let sources: Vec<_> = entries(&root["$defs"]).chain([(text(&root["title"]), root)]).collect();
    let compiler = Compiler { sources: &sources };
    let definitions = sources.iter().map(|(name, source)| compiler.definition(name, source)).collect();
    Schema { root: Shape::Reference(sources.len() - 1), definitions }
}

struct Compiler<'a> {
    sources: &'a [(&'a str, &'a Value)],
}

impl Compiler<'_> {
    fn definition(&self, name: &str, source: &Value) -> Shape {
        let builtin = name.strip_prefix("io.k8s.").and_then(|name| name.rsplit('.').next());
        match (builtin, self.shape(source)) {
            (Some("Quantity"), _) => Shape::Quantity,
            (Some(builtin), Shape::Struct(of)) => Shape::Struct(refine(Struct { builtin: builtin.into(), ..of })),
            (_, shape) => shape,
        }
    }

    fn position(&self, reference: &str) -> usize {
        let name = reference.strip_prefix("#/$defs/");
        self.sources.iter().position(|(known, _)| Some(*known) == name).unwrap_or(self.sources.len() - 1)
    }

    fn shape(&self, source: &Value) -> Shape {
        // A struct of nothing but flattened parts has no properties of its own.
        if ["properties", "unevaluatedProperties", "allOf"].iter().any(|keyword| source.get(keyword).is_some()) {
            return Shape::Struct(self.structure(source));
        }
        if let Some(reference) = source["$ref"].as_str() {
            return Shape::Reference(self.position(reference));
        }
        if source["x-kubernetes-int-or-string"] == true {
            return Shape::IntOrString;
        }
        let choices: Vec<_> =
            items(&source["enum"]).iter().chain([&source["const"]]).filter_map(Value::as_str).collect();
        if !choices.is_empty() {
            return Shape::Choice(choices.into_iter().map(Into::into).collect());
        }
        let alternatives: Vec<_> = alternatives(source).map(|alternative| self.shape(alternative)).collect();
        if !alternatives.is_empty() {
            return either(alternatives);
        }
        let types = items(&source["type"]).iter().chain([&source["type"]]).filter_map(Value::as_str);
        either(types.filter(|name| *name != "null").map(|name| self.typed(name, source)).collect())
    }

    fn typed(&self, name: &str, source: &Value) -> Shape {
        match name {
            "boolean" => Shape::Boolean,
            "integer" => Shape::Integer(range(source)),
            "number" => Shape::Number,
            "string" => Shape::Text,
            "array" => Shape::List(self.shape(&source["items"]).into()),
            _ if source["additionalProperties"] == false => Shape::Struct(self.structure(source)),
            _ => Shape::Map(self.shape(&source["additionalProperties"]).into()),
        }
    }

    fn structure(&self, source: &Value) -> Struct {
        let required = items(&source["required"]).iter().map(|field| text(field).into()).collect();
        let mut of = Struct { required, ..Struct::default() };
        self.add_fields(&mut of, source);
        of.others = match source.get("additionalProperties").or(source.get("unevaluatedProperties")) {
            Some(Value::Bool(false)) => Others::Denied,
            Some(others) => Others::Collected(self.shape(others).into()),
            None if source["x-kubernetes-preserve-unknown-fields"] == true => Others::Collected(Shape::Any.into()),
            None => Others::Ignored,
        };
        of
    }

    /// Adds the fields of `source`, with those of all variants of the enums that are flattened into it.
    fn add_fields(&self, of: &mut Struct, source: &Value) {
        for (name, field) in entries(&source["properties"]) {
            match of.fields.entry(name.into()) {
                Entry::Vacant(entry) => drop(entry.insert(self.shape(field))),
                Entry::Occupied(mut entry) => drop(entry.insert(either(vec![entry.get().clone(), self.shape(field)]))),
            }
        }
        let referred = source["$ref"].as_str().map(|reference| self.sources[self.position(reference)].1);
        alternatives(source).chain(items(&source["allOf"])).chain(referred).for_each(|part| self.add_fields(of, part));
    }
}

fn alternatives(source: &Value) -> impl Iterator<Item = &Value> {
    items(&source["anyOf"]).iter().chain(items(&source["oneOf"])).filter(|alternative| alternative["type"] != "null")
}

/// The simplest shape that takes what any of `shapes` does.
fn either(shapes: Vec<Shape>) -> Shape {
    let (mut choices, mut others) = (Vec::new(), Vec::new());
    for shape in shapes {
        match shape {
            Shape::Choice(more) => choices.extend(more),
            other => others.push(other),
        }
    }
    if !choices.is_empty() {
        others.push(Shape::Choice(choices));
    }
    if others.len() > 1 { Shape::Either(others) } else { others.pop().unwrap_or(Shape::Any) }
}

fn range(source: &Value) -> RangeInclusive<i128> {
    let (least, most): (i128, i128) = match text(&source["format"]) {
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        "uint32" => (0, u32::MAX.into()),
        "uint64" | "uint" => (0, u64::MAX.into()),
        _ => (i64::MIN.into(), i64::MAX.into()),
    };
    let bound = |name: &str| source[name].as_number().and_then(serde_json::Number::as_i128);
    bound("minimum").unwrap_or(least)..=bound("maximum").unwrap_or(most)
}
