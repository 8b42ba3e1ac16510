//! How far a Deployment's rolling update may stray from its replica count.

use serde_json::Value;

const DEFAULT_PERCENT: u64 = 25;

/// A Deployment's `maxSurge` and `maxUnavailable`, in pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RollingLimits {
    /// How many pods there may be above the replica count.
    pub surge: u32,
    /// How many of the replicas may be unavailable. Never more than there are replicas.
    pub unavailable: u32,
}

impl RollingLimits {
    /// The limits that `spec.strategy`, defaulted or not, gives for `replicas`.
    pub fn resolve(strategy: &Value, replicas: u32) -> Self {
        if strategy["type"] == "Recreate" {
            return Self::default();
        }
        let pods = |field: &str, round: fn(u64) -> u64| {
            let limit = &strategy["rollingUpdate"][field];
            let share = || round(percent(limit).unwrap_or(DEFAULT_PERCENT).saturating_mul(replicas.into()));
            u32::try_from(limit.as_u64().unwrap_or_else(share)).unwrap_or(u32::MAX)
        };
        let surge = pods("maxSurge", |hundredths| hundredths.div_ceil(100));
        let unavailable = pods("maxUnavailable", |hundredths| hundredths / 100);
        // With neither, the update could never take a step.
        Self { surge, unavailable: unavailable.max((surge == 0).into()).min(replicas) }
    }
}

/// The number in a string such as `25%`.
pub(crate) fn percent(value: &Value) -> Option<u64> {
    value.as_str()?.strip_suffix('%').filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn surge_rounds_up_and_unavailability_down() {
        let rolling = |surge: Value, down: Value| json!({"rollingUpdate": {"maxSurge": surge, "maxUnavailable": down}});
        for (strategy, replicas, surge, unavailable) in [
            (Value::Null, 10, 3, 2),
            (Value::Null, 3, 1, 0),
            (Value::Null, 0, 0, 0),
            (json!({"type": "Recreate"}), 10, 0, 0),
            (rolling(json!(4), Value::Null), 10, 4, 2),
            (rolling(json!(0), json!("10%")), 5, 0, 1),
            (rolling(json!("200%"), json!(9)), 5, 10, 5),
        ] {
            assert_eq!(RollingLimits::resolve(&strategy, replicas), RollingLimits { surge, unavailable }, "{strategy}");
        }
    }
}
