//! An expected number.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

/// A number, or limits on it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Bound {
    Exactly(u32),
    #[serde(rename_all = "camelCase")]
    Within {
        at_least: Option<u32>,
        at_most: Option<u32>,
    },
}

impl Bound {
    /// Why the bound says nothing, or can never hold.
    pub fn flaw(self) -> Option<&'static str> {
        match self {
            Bound::Within { at_least: None, at_most: None } => Some("give a number, `atLeast` or `atMost`"),
            Bound::Within { at_least: Some(least), at_most: Some(most) } if least > most => {
                Some("`atLeast` is above `atMost`")
            }
            _ => None,
        }
    }

    pub fn allows(self, found: usize) -> bool {
        match self {
            Bound::Exactly(number) => found == number as usize,
            Bound::Within { at_least, at_most } => {
                at_least.is_none_or(|least| found >= least as usize)
                    && at_most.is_none_or(|most| found <= most as usize)
            }
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Bound::Exactly(number) => write!(f, "{number}"),
            Bound::Within { at_least: Some(least), at_most: Some(most) } => write!(f, "{least} to {most}"),
            Bound::Within { at_least: None, at_most: Some(most) } => write!(f, "at most {most}"),
            Bound::Within { at_least, at_most: None } => write!(f, "at least {}", at_least.unwrap_or_default()),
        }
    }
}
