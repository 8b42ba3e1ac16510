//! Huawei's ScheduleProfile, versions v1 and v2, and the bursting rules that it shares with PoolPolicy.

use poolwright_k8s::{FieldPath, Name, Problem, Selector};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Spec, check_selector};

/// Splits a set of pods between local nodes and the virtual node.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleProfileSpec {
    /// The pods to govern. An empty selector selects the whole namespace.
    pub object_labels: Selector,
    /// How to choose a side.
    strategy: Strategy,
    /// The sort of virtual node. There is only one.
    #[serde(rename = "virtualNodes")]
    _virtual_nodes: Option<Vec<VirtualNodeChoice>>,
    /// Each side's cap and rank in a scale-in.
    location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Strategy {
    LocalPrefer,
    Auto,
    Enforce,
    Off,
}

#[derive(Deserialize, JsonSchema)]
struct VirtualNodeChoice {
    #[serde(rename = "type")]
    _type: VirtualNodeType,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum VirtualNodeType {
    BurstingNode,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!(has(self.local) && has(self.local.maxNum) && has(self.cci) && has(self.cci.maxNum))",
    "message": BOTH_CAPPED,
}]))]
pub struct Location {
    /// The cluster's own nodes.
    local: Option<SideLimits>,
    /// The virtual node.
    cci: Option<SideLimits>,
}

const BOTH_CAPPED: &str = "only one side may have a maxNum, since two caps can deadlock a rollout";

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SideLimits {
    /// The most pods on this side. No limit unless given.
    #[schemars(range(min = 0))]
    max_num: Option<i32>,
    /// The side with the larger number scales in first. 0 unless given.
    scale_down_priority: Option<i32>,
}

/// Where the profile's pods are.
#[derive(Default, Serialize, JsonSchema)]
pub struct ProfileStatus {
    /// Pods on local nodes, or released to them.
    pub local: u32,
    /// Pods on the virtual node, or released to it.
    pub cci: u32,
    /// Pods that have no side yet.
    pub waiting: u32,
    /// Local pods above the cap.
    pub surge: u32,
    /// Under local surge, the local places that each workload keeps through a rollout.
    pub held: Vec<Held>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Held {
    /// Deployment or StatefulSet.
    pub kind: Name,
    /// The workload.
    pub name: Name,
    /// Its local pods when it was last at rest.
    pub local: u32,
}

/// How one group of pods is split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rules {
    pub strategy: Strategy,
    pub local_cap: Option<u32>,
    pub cci_cap: Option<u32>,
    pub local_priority: i32,
    pub cci_priority: i32,
    /// True only where it can matter: under `localPrefer` with a local cap.
    pub local_surge: bool,
}

impl Rules {
    pub fn new(strategy: Strategy, location: Option<Location>, local_surge: bool) -> Self {
        let Location { local, cci } = location.unwrap_or_default();
        let (local, cci) = (local.unwrap_or_default(), cci.unwrap_or_default());
        Self {
            strategy,
            local_cap: local.max_num.map(i32::unsigned_abs),
            cci_cap: cci.max_num.map(i32::unsigned_abs),
            local_priority: local.scale_down_priority.unwrap_or(0),
            cci_priority: cci.scale_down_priority.unwrap_or(0),
            local_surge: local_surge && strategy == Strategy::LocalPrefer && local.max_num.is_some(),
        }
    }

    /// Pods that only ever run locally, without a cap, need not wait for anyone.
    pub fn need_gate(&self) -> bool {
        self.strategy != Strategy::Off || self.local_cap.is_some()
    }
}

impl Location {
    pub fn check(location: Option<Self>, path: &FieldPath) -> Option<Problem> {
        let Location { local, cci } = location?;
        local?.max_num.and(cci?.max_num)?;
        Some(Problem::error(path.key("cci").key("maxNum"), BOTH_CAPPED).fix("remove this one, or `local.maxNum`"))
    }
}

impl Spec for ScheduleProfileSpec {
    fn check(&self) -> Vec<Problem> {
        let mut problems = check_selector(Some(&self.object_labels), &FieldPath::of("objectLabels"));
        problems.extend(Location::check(self.location, &FieldPath::of("location")));
        problems
    }
}

impl ScheduleProfileSpec {
    pub fn rules(&self, local_surge: bool) -> Rules {
        Rules::new(self.strategy, self.location, local_surge)
    }
}
