//! Node selectors and node affinity.

use poolwright_k8s::{Labels, Name, null_as_default};
use serde::Deserialize;

use super::nodes::Node;

/// A pod's `nodeSelector` and required node affinity. The default accepts every node.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeFilter {
    pub labels: Labels,
    /// If there are terms, one of them must hold.
    pub terms: Option<Vec<NodeTerm>>,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeTerm {
    #[serde(default, deserialize_with = "null_as_default")]
    pub match_expressions: Vec<Expression>,
    /// The only field there is, is the node's name.
    #[serde(default, deserialize_with = "null_as_default")]
    pub match_fields: Vec<Expression>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Expression {
    pub key: Name,
    operator: Operator,
    #[serde(default, deserialize_with = "null_as_default")]
    values: Vec<Name>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

impl NodeFilter {
    pub fn accepts(&self, node: &Node) -> bool {
        self.labels.iter().all(|(key, value)| node.labels.get(key) == Some(value))
            && self.terms.as_ref().is_none_or(|terms| terms.iter().any(|term| term.accepts(node)))
    }
}

impl NodeTerm {
    /// An empty term accepts no node.
    pub fn accepts(&self, node: &Node) -> bool {
        *self != Self::default()
            && self.match_expressions.iter().all(|expression| expression.holds_for(node.labels.get(&expression.key)))
            && self.match_fields.iter().all(|expression| expression.holds_for(Some(&node.name)))
    }
}

impl Expression {
    /// The only values for which it holds, if it lists them.
    pub fn allowed_values(&self) -> Option<&[Name]> {
        (self.operator == Operator::In).then_some(&self.values)
    }

    fn holds_for(&self, value: Option<&Name>) -> bool {
        let listed = || value.is_some_and(|value| self.values.contains(value));
        let numbers = || Some((value?.parse::<i64>().ok()?, self.values.first()?.parse::<i64>().ok()?));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => numbers().is_some_and(|(value, bound)| value > bound),
            Operator::Lt => numbers().is_some_and(|(value, bound)| value < bound),
        }
    }
}
