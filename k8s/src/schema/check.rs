//! Finding every fault of a value against its type in one pass.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Editor, Others, Schema, Shape, Struct,
    hints::{Ancestry, listed},
};
use crate::{
    FieldPath, Problem, Quantity, Severity,
    json::{Cursor, is_set, text},
};

/// Everything that is wrong with `value` as a `T`. A null member counts as absent.
///
/// Kubernetes' own types are also held to the API server's rules for them.
pub fn check<T: JsonSchema + 'static>(value: &Value) -> Vec<Problem> {
    Checker::run(Schema::of::<T>(), value).problems
}

/// Reads `value` as a `T`, if [`check`] finds no [`Severity::Error`], and gives all that it finds.
pub fn decode<T: JsonSchema + DeserializeOwned + 'static>(value: &Value) -> (Option<T>, Vec<Problem>) {
    let Checker { schema, mut problems, is_untidy } = Checker::run(Schema::of::<T>(), value);
    if problems.iter().any(|problem| problem.severity == Severity::Error) {
        return (None, problems);
    }
    let decoded = if is_untidy {
        let mut value = value.clone();
        schema.edit(&mut value, &Tidy);
        T::deserialize(&value)
    } else {
        T::deserialize(value)
    };
    let decoded = decoded.map_err(|error| problems.push(Problem::error(FieldPath::default(), error.to_string()))).ok();
    (decoded, problems)
}

/// Rewrites what the API server reads and serde does not: nulls, and numbers as quantities.
struct Tidy;

impl Editor for Tidy {
    fn enter(&self, shape: &Shape, value: &mut Value) {
        match (shape, &mut *value) {
            (Shape::Struct(_), Value::Object(members)) => members.retain(|_, member| !member.is_null()),
            (Shape::Map(of), Value::Object(members)) if !matches!(**of, Shape::Any) => {
                members.retain(|_, member| !member.is_null());
            }
            (Shape::Quantity, Value::Number(number)) => *value = number.to_string().into(),
            _ => {}
        }
    }
}

struct Checker<'a> {
    schema: &'a Schema,
    problems: Vec<Problem>,
    /// Whether [`Tidy`] has anything to do.
    is_untidy: bool,
}

impl<'a> Checker<'a> {
    fn run(schema: &'a Schema, value: &Value) -> Self {
        let mut checker = Self { schema, problems: Vec::new(), is_untidy: false };
        checker.value(&schema.root, &Cursor::root(value), None);
        checker
    }

    fn value(&mut self, shape: &Shape, at: &Cursor, within: Option<&Ancestry>) {
        let shape = self.schema.resolve(shape);
        if !self.schema.fits(shape, at.value) {
            return self.problems.push(self.schema.wrong_type(shape, at));
        }
        match shape {
            // Kubernetes' own types read a null in a list of strings as an empty string.
            Shape::List(shape)
                if matches!(**shape, Shape::Text) && within.is_some_and(|here| !here.of.builtin.is_empty()) =>
            {
                at.items().for_each(|element| self.member(shape, &element, within));
            }
            Shape::List(shape) => at.items().for_each(|element| self.value(shape, &element, within)),
            Shape::Map(shape) => at.entries().for_each(|(_, member)| self.member(shape, &member, within)),
            Shape::Struct(of) => self.structure(&Ancestry { of, at, parent: within }),
            Shape::Either(shapes) => self.best_of(shapes, at, within),
            scalar => {
                self.is_untidy |= matches!(scalar, Shape::Quantity) && at.value.is_number();
                self.problems.extend(scalar_problem(scalar, at));
            }
        }
    }

    fn member(&mut self, shape: &Shape, at: &Cursor, within: Option<&Ancestry>) {
        if at.value.is_null() {
            self.is_untidy = true;
        } else {
            self.value(shape, at, within);
        }
    }

    fn structure(&mut self, here: &Ancestry) {
        let Ancestry { of, at, .. } = *here;
        for (field, member) in at.entries() {
            match of.field(field) {
                Some(shape) if is_unset(of, shape, member.value) => {}
                Some(shape) => self.member(shape, &member, Some(here)),
                None => {
                    let severity =
                        if matches!(of.others, Others::Denied) { Severity::Error } else { Severity::UnknownField };
                    let fix = self.schema.advice_for_unknown(field, here);
                    self.problems.push(Problem { severity, fix, ..member.error(format!("unknown field {field:?}")) });
                }
            }
        }
        for field in &of.required {
            let member = at.get(field);
            if member.value.is_null() || (!of.builtin.is_empty() && !is_set(member.value)) {
                let fault = if member.value.is_null() { "missing" } else { "empty" };
                self.problems.push(member.error(format!("the required field `{field}` is {fault}")));
            }
        }
        if let Some(rule) = of.rule {
            rule(at, &mut self.problems);
        }
    }

    /// Reports against the alternative that `at` comes closest to.
    fn best_of(&mut self, shapes: &[Shape], at: &Cursor, within: Option<&Ancestry>) {
        let attempts = shapes.iter().filter(|shape| self.schema.fits(shape, at.value)).map(|shape| {
            let mut attempt = Self { problems: Vec::new(), ..*self };
            attempt.value(shape, at, within);
            attempt
        });
        if let Some(best) = attempts.min_by_key(|attempt| attempt.problems.len()) {
            self.is_untidy = best.is_untidy;
            self.problems.extend(best.problems);
        }
    }
}

/// In Kubernetes' own types an empty string stands for an absent one.
fn is_unset(of: &Struct, shape: &Shape, value: &Value) -> bool {
    matches!(shape, Shape::Choice(_) | Shape::Name(_)) && !of.builtin.is_empty() && value == ""
}

fn scalar_problem(shape: &Shape, at: &Cursor) -> Option<Problem> {
    let written = text(at.value);
    match shape {
        Shape::Integer(range) => range_problem(range, at),
        Shape::IntOrString => range_problem(&(i32::MIN.into()..=i32::MAX.into()), at),
        Shape::Name(syntax) => syntax.check(written, || at.path()),
        Shape::Choice(choices) if !choices.iter().any(|choice| choice == written) => {
            let choices = choices.iter().map(|choice| choice.as_str());
            Some(at.error(format!("{} is not {}", at.value, listed(choices.clone()))).suggest(written, choices))
        }
        Shape::Quantity if Quantity::from_value(at.value).is_none() => {
            Some(at.error(format!("{} is not a quantity", at.value)).fix("write it like 500m, 2, 128Mi or 1G"))
        }
        _ => None,
    }
}

fn range_problem(range: &RangeInclusive<i128>, at: &Cursor) -> Option<Problem> {
    let number = at.value.as_number()?.as_i128().filter(|number| !range.contains(number))?;
    let (bound, limit) = if number < *range.start() { ("least", range.start()) } else { ("most", range.end()) };
    Some(at.error(format!("must be at {bound} {limit}, not {number}")))
}
