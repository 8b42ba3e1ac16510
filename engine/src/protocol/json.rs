//! JSON kept as text, which takes a tenth of the memory of a parsed tree.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

/// A valid JSON text. Cheap to clone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Json(Arc<RawValue>);

impl Json {
    /// Writes `value` as compact JSON.
    ///
    /// # Panics
    /// If `value` has a map whose keys are not strings.
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("map keys are strings").into())
    }

    /// Writes `value` byte for byte as the API server would. It refuses any patch to a ControllerRevision whose data
    /// it would write back otherwise, and that includes the garbage collector's.
    pub(crate) fn as_go_writes(value: &Value) -> Self {
        let escape = |text: String, special: char| text.replace(special, &format!("\\u{:04x}", u32::from(special)));
        let text = ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(value.to_string(), escape);
        Self(RawValue::from_string(text).expect("these characters occur only in strings").into())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub(crate) fn as_raw(&self) -> &RawValue {
        &self.0
    }

    /// Reads the text as a `T`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }
}

impl From<&RawValue> for Json {
    fn from(raw: &RawValue) -> Self {
        Self(raw.to_owned().into())
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
