//! Whatever goes wrong on the way, the engine ends where a clean run does, and falls silent.

use std::time::Duration;

use poolwright_engine::Kind;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde_json::{Value, json};

use crate::{
    deletion::{approve, token},
    rig::{Fault, Rig, object},
};

const WATCHED: [Kind; 4] = [Kind::NodePool, Kind::YurtAppSet, Kind::ControllerRevision, Kind::Deployment];

fn disturb(rig: &mut Rig, random: &mut ChaCha8Rng) {
    let pool = format!("p{}", random.random_range(1..6));
    let number = random.random_range(0..4);
    let children = Vec::from_iter(
        rig.all(Kind::Deployment).iter().map(|child| child["metadata"]["name"].as_str().unwrap().to_owned()),
    );
    let child = children.get(number);
    match (random.random_range(0..12), child) {
        (0, _) => rig.set_image(&format!("web:{number}")),
        (1, _) => rig.set_tweaks(json!([{"pools": [pool], "tweaks": {"replicas": number}}])),
        (2, _) => {
            let variable = json!({"name": format!("SITE_{number}"), "value": "{{nodepool-name}}"});
            let patch =
                json!({"operation": "add", "path": "/spec/template/spec/containers/0/env/-", "value": variable});
            rig.set_tweaks(
                json!([{"nodepoolSelector": {"matchLabels": {"size": "1"}}, "tweaks": {"patches": [patch]}}]),
            );
        }
        (3, _) if rig.objects.contains_key(&object(Kind::NodePool, &pool)) => rig.delete(Kind::NodePool, &pool),
        (3 | 4, _) => {
            _ = rig.put(
                Kind::NodePool,
                &pool,
                json!({"metadata": {"labels": {"tier": "edge", "size": (number % 2).to_string()}}}),
            )
        }
        (5, Some(child)) => {
            _ = rig.edit(
                Kind::Deployment,
                child,
                json!({"spec": {"replicas": 50}, "metadata": {"labels": {"app": "x"}}}),
            )
        }
        (6, Some(child)) => {
            _ = rig.edit(Kind::Deployment, child, json!({"status": {"replicas": random.random_range(0..9)}}))
        }
        (7, Some(child)) => rig.delete(Kind::Deployment, child),
        (11, _) if let Some(revision) = rig.all(Kind::ControllerRevision).get(number).copied().cloned() => {
            rig.delete(Kind::ControllerRevision, revision["metadata"]["name"].as_str().unwrap());
        }
        (8, _) => rig.restart(),
        (9, _) => rig.relist(WATCHED[number]),
        _ => rig.muted = WATCHED.into_iter().filter(|_| random.random_bool(0.3)).collect(),
    }
}

fn workloads(rig: &Rig) -> Vec<[&Value; 3]> {
    rig.all(Kind::Deployment)
        .into_iter()
        .map(|child| [&child["metadata"]["name"], &child["metadata"]["labels"], &child["spec"]])
        .collect()
}

#[test]
fn faults_end_in_the_same_workloads_as_a_clean_run_and_in_silence() {
    let seeds = std::env::var("CHAOS_SEEDS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut random, mut dice) = (ChaCha8Rng::seed_from_u64(seed), ChaCha8Rng::seed_from_u64(!seed));
        let mut rig = Rig::with_pools(4);
        rig.edit(Kind::YurtAppSet, "web", json!({"spec": {"revisionHistoryLimit": seed % 2}}));
        rig.saboteur = Box::new(move |_| {
            [Fault::LoseReply, Fault::Refuse(429), Fault::Refuse(500)].into_iter().nth(dice.random_range(0..12))
        });
        for _ in 0..40 {
            disturb(&mut rig, &mut random);
            match random.random_range(0..6) {
                0 => _ = rig.run_for(Duration::from_millis(random.random_range(0..9000))),
                turns => (1..turns).for_each(|_| _ = rig.turn()),
            }
        }
        rig.saboteur = Box::new(|_| None);
        rig.muted.clear();
        rig.run_for(Duration::from_secs(1800));

        // Some runs remove enough pools to spend the deletion budget.
        if rig.condition("AppDeleted")["reason"] == "DeletionsWithheld" {
            let token = token(&rig);
            approve(&mut rig, &token);
            rig.settle();
        }

        let mut clean = Rig::new();
        for (target, input) in
            rig.objects.iter().filter(|(target, _)| matches!(target.kind, Kind::NodePool | Kind::YurtAppSet))
        {
            clean.put(
                target.kind,
                &target.name,
                json!({"metadata": {"labels": input["metadata"]["labels"]}, "spec": input["spec"]}),
            );
        }
        clean.settle();
        assert_eq!(workloads(&rig), workloads(&clean), "seed {seed}");
        assert_eq!(rig.status()["totalWorkloads"], clean.status()["totalWorkloads"], "seed {seed}");
        assert_eq!(rig.engine.next_deadline(), None, "seed {seed}");
        rig.restart();
        assert_eq!(rig.settle(), [], "seed {seed}");
    }
}
