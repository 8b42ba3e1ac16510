//! Cuts watched objects down to what the engine reads.

use std::collections::BTreeMap;

use poolwright_k8s::Name;
use serde::{Deserialize, Serialize};
use serde_json::{Result, value::RawValue};

use super::{Event, FeedId, Json, Kind};
use crate::keys;

/// Turns one feed's objects into events, so that neither the engine nor the journal sees more than it needs:
/// a spec travels only when it may have changed, and the containers of workloads that are not ours never do.
#[derive(Debug)]
pub struct Trimmer {
    feed: FeedId,
    kind: Kind,
    /// For each UID, the parts of the object that travel only when they change. Both are hashed.
    fingerprints: BTreeMap<u128, u128>,
}

type Fields<'a> = BTreeMap<Name, &'a RawValue>;

#[derive(Deserialize)]
struct Whole<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    spec: Option<Fields<'a>>,
    status: Option<Fields<'a>>,
    data: Option<&'a RawValue>,
    revision: Option<&'a RawValue>,
    webhooks: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    name: Name,
    #[serde(default)]
    namespace: Name,
    #[serde(default)]
    uid: Name,
    resource_version: Option<&'a RawValue>,
    generation: Option<&'a RawValue>,
    creation_timestamp: Option<&'a RawValue>,
    deletion_timestamp: Option<&'a RawValue>,
    labels: Option<&'a RawValue>,
    #[serde(borrow)]
    annotations: Option<Fields<'a>>,
    owner_references: Option<&'a RawValue>,
    managed_fields: Option<Vec<Manager>>,
}

#[derive(Deserialize)]
struct Manager {
    manager: Option<Name>,
    time: Option<Name>,
    subresource: Option<Name>,
}

#[derive(Deserialize, Serialize)]
struct Condition {
    r#type: Name,
    status: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Name>,
}

#[derive(Deserialize)]
struct PodCondition {
    reason: Option<Name>,
    message: Option<String>,
}

impl PodCondition {
    /// A pod that waits for its volume claim is called unschedulable too, before any node is tried.
    fn is_want_of_a_node(&self) -> bool {
        let blames_a_claim = |message: &String| message.to_lowercase().contains("persistentvolumeclaim");
        self.reason.as_deref() == Some("Unschedulable") && !self.message.as_ref().is_some_and(blames_a_claim)
    }
}

#[derive(Deserialize, Serialize)]
struct Container<'a> {
    #[serde(borrow)]
    resources: Option<&'a RawValue>,
}

const COUNTS: [&str; 4] = ["observedGeneration", "replicas", "readyReplicas", "updatedReplicas"];

impl Trimmer {
    /// A trimmer for a feed of this kind.
    pub fn new(feed: FeedId, kind: Kind) -> Self {
        Self { feed, kind, fingerprints: BTreeMap::new() }
    }

    /// A listing begins.
    pub fn listing(&mut self) -> Event {
        self.fingerprints.clear();
        Event::Listing(self.feed)
    }

    /// This JSON object was listed, added or modified. Fails only if it is no Kubernetes object at all.
    pub fn seen(&mut self, object: &str) -> Result<Event> {
        let Whole { mut metadata, spec, status, data, revision, webhooks } = serde_json::from_str(object)?;
        let (spec, status) = (spec.unwrap_or_default(), status.unwrap_or_default());
        let is_workload = matches!(self.kind, Kind::Deployment | Kind::StatefulSet);
        let is_child = is_workload && metadata.may_be_child();
        if let Some(annotations) = &mut metadata.annotations {
            annotations.retain(|key, _| if is_child { !keys::is_others_bookkeeping(key) } else { keys::is_read(key) });
        }
        if self.kind == Kind::Pod {
            return self.pod_seen(&metadata, &spec, &status);
        }
        let has_own_status = matches!(self.kind, Kind::YurtAppSet | Kind::PoolPolicy | Kind::ScheduleProfile);
        let status_only = (is_workload || has_own_status) && self.is_spec_unchanged(&metadata);

        let mut trimmed = Trimmed::default();
        trimmed.put("metadata", &if status_only { metadata.identity() } else { metadata.relevant(is_child) });
        match self.kind {
            _ if is_workload => trimmed.put("status", &with_condition(&status, &COUNTS, "Progressing")?),
            _ if has_own_status => trimmed.put("status", &status),
            Kind::Node => trimmed.put("status", &with_condition(&status, &[], "Ready")?),
            _ => {}
        }
        if status_only {
            return Ok(Event::StatusSeen { feed: self.feed, object: Json::of(&trimmed) });
        }
        match self.kind {
            _ if is_child || has_own_status => trimmed.put("spec", &spec),
            _ if is_workload => trimmed.put("spec", &pick(&spec, &["replicas", "strategy"])),
            Kind::NodePool => trimmed.put("spec", &pick(&spec, &["type"])),
            Kind::HorizontalPodAutoscaler => trimmed.put("spec", &pick(&spec, &["scaleTargetRef"])),
            Kind::Node => trimmed.put("spec", &pick(&spec, &["unschedulable", "taints"])),
            _ => trimmed.extend([("data", data), ("revision", revision), ("webhooks", webhooks)]),
        }
        Ok(Event::Seen { feed: self.feed, object: Json::of(&trimmed) })
    }

    /// A pod changes many times, but seldom in the labels and owner that say which group it is in.
    fn pod_seen(&mut self, metadata: &Metadata, spec: &Fields, status: &Fields) -> Result<Event> {
        let is_known = self.is_unchanged(&metadata.uid, &(metadata.labels, metadata.owner_references));
        let is_bound = spec.contains_key("nodeName");
        let mut trimmed = Trimmed::default();
        trimmed.put("metadata", &if is_known { metadata.state() } else { metadata.relevant(false) });
        if is_bound {
            trimmed.put("spec", &pick(spec, if is_known { &["nodeName"] } else { &["nodeName", "nodeSelector"] }));
            trimmed.put("status", &pick(status, &["phase"]));
        } else {
            let is_stuck = list::<PodCondition>(status, "conditions")?.iter().any(PodCondition::is_want_of_a_node);
            let mut state = pick(status, &["phase", "nominatedNodeName"]);
            state.put("unschedulable", &is_stuck);
            trimmed.put("spec", &unbound_pod_spec(spec, metadata, is_stuck)?);
            trimmed.put("status", &state);
        }
        let (feed, object) = (self.feed, Json::of(&trimmed));
        Ok(if is_known { Event::StatusSeen { feed, object } } else { Event::Seen { feed, object } })
    }

    /// This JSON object was deleted. Fails only if it is no Kubernetes object at all.
    pub fn gone(&mut self, object: &str) -> Result<Event> {
        let Whole { metadata, .. } = serde_json::from_str(object)?;
        self.fingerprints.remove(&hash(&metadata.uid));
        Ok(Event::Gone { feed: self.feed, namespace: metadata.namespace, name: metadata.name })
    }

    /// The generation stands for the spec.
    fn is_spec_unchanged(&mut self, metadata: &Metadata) -> bool {
        let Metadata { uid, generation, deletion_timestamp, labels, annotations, owner_references, .. } = metadata;
        self.is_unchanged(uid, &(generation, deletion_timestamp, labels, annotations, owner_references))
            && generation.is_some()
    }

    fn is_unchanged(&mut self, uid: &str, parts: &impl Serialize) -> bool {
        let fingerprint = hash(Json::of(parts).as_str());
        self.fingerprints.insert(hash(uid), fingerprint) == Some(fingerprint)
    }
}

impl Metadata<'_> {
    /// A cheap test that errs towards yes. The engine has the last word.
    fn may_be_child(&self) -> bool {
        mentions(self.labels, keys::REF_YURTAPPSET) || mentions(self.owner_references, Kind::YurtAppSet.name())
    }

    fn identity(&self) -> Trimmed {
        let mut trimmed = Trimmed::default();
        trimmed.put("name", &self.name);
        trimmed.put("namespace", &self.namespace);
        trimmed.extend([("resourceVersion", self.resource_version)]);
        trimmed
    }

    fn state(&self) -> Trimmed {
        let mut trimmed = self.identity();
        trimmed.extend([("deletionTimestamp", self.deletion_timestamp)]);
        if let Some(annotations) = &self.annotations {
            trimmed.put("annotations", annotations);
        }
        trimmed
    }

    fn relevant(&self, with_editor: bool) -> Trimmed {
        let mut trimmed = self.state();
        trimmed.put("uid", &self.uid);
        trimmed.extend([
            ("generation", self.generation),
            ("creationTimestamp", self.creation_timestamp),
            ("labels", self.labels),
            ("ownerReferences", self.owner_references),
        ]);
        if with_editor && let Some(editor) = self.last_editor() {
            trimmed.put("lastEditor", editor);
        }
        trimmed
    }

    /// Who else wrote to the object last, status aside. A write to the scale has no time, and lasts only until a repair.
    fn last_editor(&self) -> Option<&Name> {
        let edits = self.managed_fields.iter().flatten().filter(|edit| edit.subresource.as_deref() != Some("status"));
        let edits = edits.filter_map(|edit| Some(((edit.time.is_none(), &edit.time), edit.manager.as_ref()?)));
        edits.filter(|(_, manager)| *manager != keys::MANAGER).max().map(|(_, manager)| manager)
    }
}

/// A JSON object under construction.
#[derive(Default, Serialize)]
struct Trimmed(BTreeMap<&'static str, Box<RawValue>>);

impl Trimmed {
    fn put(&mut self, key: &'static str, value: &impl Serialize) {
        self.0.extend(serde_json::value::to_raw_value(value).map(|value| (key, value)));
    }

    fn extend<'a>(&mut self, fields: impl IntoIterator<Item = (&'static str, Option<&'a RawValue>)>) {
        self.0.extend(fields.into_iter().filter_map(|(key, value)| Some((key, value?.to_owned()))));
    }
}

fn pick(fields: &Fields, keys: &[&'static str]) -> Trimmed {
    let mut trimmed = Trimmed::default();
    trimmed.extend(keys.iter().map(|key| (*key, fields.get(*key).copied())));
    trimmed
}

fn with_condition(status: &Fields, keys: &[&'static str], condition: &str) -> Result<Trimmed> {
    let mut trimmed = pick(status, keys);
    let mut conditions: Vec<Condition> = list(status, "conditions")?;
    conditions.retain(|found| found.r#type == condition);
    trimmed.put("conditions", &conditions);
    Ok(trimmed)
}

/// Only a pod that is gated or stuck can be sent to CCI, and that patch repeats its tolerations.
fn unbound_pod_spec(spec: &Fields, metadata: &Metadata, is_stuck: bool) -> Result<Trimmed> {
    if !is_stuck && !mentions(spec.get("schedulingGates").copied(), keys::GATE) {
        return Ok(Trimmed::default());
    }
    if mentions(metadata.labels, keys::GATED_BY) {
        let mut trimmed = pick(spec, &["schedulingGates", "tolerations"]);
        // A pod that tolerates the taint by itself has been given a preference, and its release may add to that.
        trimmed.extend([("affinity", spec.get("affinity").copied().filter(|it| it.get().contains("\"preference\"")))]);
        return Ok(trimmed);
    }
    // It did not pass admission, so whether it can burst has yet to be judged.
    let fields =
        ["schedulingGates", "tolerations", "nodeSelector", "affinity", "hostNetwork", "resourceClaims", "volumes"];
    let mut trimmed = pick(spec, &fields);
    trimmed.put("containers", &list::<Container>(spec, "containers")?);
    Ok(trimmed)
}

fn list<'a, T: Deserialize<'a>>(fields: &Fields<'a>, key: &str) -> Result<Vec<T>> {
    let list = fields.get(key).map(|raw| serde_json::from_str::<Option<Vec<T>>>(raw.get())).transpose()?;
    Ok(list.flatten().unwrap_or_default())
}

fn mentions(json: Option<&RawValue>, text: &str) -> bool {
    json.is_some_and(|json| json.get().contains(text))
}

fn hash(text: &str) -> u128 {
    blake3::hash(text.as_bytes()).as_bytes()[..16].iter().fold(0, |hash, byte| hash << 8 | u128::from(*byte))
}
