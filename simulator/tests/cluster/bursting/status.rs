//! What a ScheduleProfile says of itself, and what becomes of its pods when it breaks or goes.

use super::*;
use crate::support::{condition, get, run};

/// Local, CCI, waiting, and above the cap.
fn counts(sim: &Simulation) -> [Value; 4] {
    ["local", "cci", "waiting", "surge"].map(|count| get(sim, "ScheduleProfile", "all")["status"][count].take())
}

fn says(sim: &Simulation, name: &str) -> String {
    let found = condition(&get(sim, "ScheduleProfile", "all"), name);
    let words = ["status", "reason", "message"].map(|field| found[field].as_str().unwrap_or_default());
    words.join(" ").trim_end().to_owned()
}

#[test]
fn the_status_counts_each_side_the_waiting_pods_and_the_surge_in_use() {
    let (mut sim, app) = (site_with(0, true), web(6).rolling(2, 0));
    run(&mut sim, &[capped(4), app.clone()]);
    assert_eq!(counts(&sim), [4, 2, 0, 0]);
    assert_eq!([says(&sim, "Enforced"), says(&sim, "PodsPlaced")], ["True WebhookRegistered", "True NoneKeptWaiting"]);

    run(&mut sim, &[app.clone().image("bad")]);
    assert_eq!(counts(&sim), [6, 2, 0, 2]);

    run(&mut sim, std::slice::from_ref(&app));
    cordon(&mut sim, true);
    run(&mut sim, &[app.replicas(9)]);
    assert_eq!(counts(&sim), [4, 2, 3, 0]);
    assert_eq!(
        says(&sim, "PodsPlaced"),
        "False PodsWaiting local.maxNum of 4 is reached, and no virtual node is ready"
    );

    assert_eq!(sim.delete("Deployment", "default", "web"), Ok(()));
    step(&mut sim, &[]);
    assert_eq!(counts(&sim), [0, 0, 0, 0]);
    assert_eq!(says(&sim, "PodsPlaced"), "True NoneKeptWaiting");
}

#[test]
fn without_the_webhook_a_profile_caps_nothing_and_says_so() {
    let mut sim = bare_site(0, Settings::default());
    assert_eq!(split(&run(&mut sim, &[node("local", 4, &[]), virtual_node(), capped(2), web(5)])), (5, 0));
    assert!(says(&sim, "Enforced").starts_with("False WebhookOff"));
    assert_eq!(counts(&sim), [5, 0, 0, 3]);
    assert_eq!(sim.list("MutatingWebhookConfiguration"), [""; 0]);
    assert_silent(&mut sim);
}

#[test]
fn an_invalid_profile_caps_nothing_and_says_why() {
    for (edit, fault) in [
        (json!({"location": {"cci": {"maxNum": 5}}}), "spec.location.cci.maxNum: only one side may have a maxNum"),
        (json!({"location": {"local": {"maxNum": -1}}}), "spec.location.local.maxNum"),
        (json!({"strategy": null}), "strategy"),
        (json!({"objectLabels": null}), "objectLabels"),
        (json!({"virtualNodes": [{"type": "other"}]}), "spec.virtualNodes[0].type"),
    ] {
        let mut sim = site();
        assert_eq!(split(&run(&mut sim, &[capped(1).spec(edit), web(3)])), (3, 0));
        let said = says(&sim, "Enforced");
        assert!(said.starts_with("False InvalidSpec") && said.contains(fault), "{said}");
    }
}

#[test]
fn after_a_bad_edit_the_last_valid_version_goes_on_placing_pods() {
    let mut sim = site();
    run(&mut sim, &[capped(2), web(2)]);
    assert_eq!(split(&run(&mut sim, &[capped(9).spec(json!({"strategy": "sometimes"})), web(4)])), (2, 2));
    assert!(says(&sim, "Enforced").starts_with("False InvalidSpec"));
    assert_eq!(split(&run(&mut sim, &[capped(9), web(5)])), (3, 2));
    assert_eq!(says(&sim, "Enforced"), "True WebhookRegistered");
}

#[test]
fn deleting_a_profile_lets_its_gated_pods_go_local_and_moves_no_other() {
    for is_watched in [true, false] {
        let mut sim = site();
        let waiting = run(&mut sim, &[profile("enforce", json!({"cci": {"maxNum": 2}})), web(5)]);
        assert_eq!(waiting.pending, 3);
        assert_eq!(sim.delete("ScheduleProfile", "default", "all"), Ok(()));
        if !is_watched {
            sim.restart_engine();
        }
        let web = step(&mut sim, &[]).workloads.remove(0);
        assert_eq!((split(&web), web.pods_created), ((3, 2), 0));
        assert_eq!(stated_reasons(&sim), ["the strategy is enforce"; 2]);
    }
}

#[test]
fn a_webhook_configuration_that_keeps_being_edited_is_repaired_slowly() {
    const KIND: &str = "MutatingWebhookConfiguration";
    let mut sim = site();
    let edit = json!({"webhooks": [{"name": "label-1.poolwright.dev", "timeoutSeconds": 1}]});
    for _ in 0..20 {
        assert_eq!(sim.patch(KIND, "", "poolwright", &edit), Ok(()));
        sim.run_for(std::time::Duration::from_secs(1));
    }
    assert_eq!(step(&mut sim, &[]).writes, 2);
    assert_eq!(sim.list(KIND)[0]["webhooks"][0]["timeoutSeconds"], 10);
}
