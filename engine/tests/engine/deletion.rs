//! Deletions wait, and too many at once need an approval.

use std::time::Duration;

use poolwright_engine::{Kind, keys};
use serde_json::json;

use crate::rig::Rig;

fn remove_pools(rig: &mut Rig, numbers: std::ops::Range<usize>) {
    numbers.for_each(|number| rig.delete(Kind::NodePool, &format!("p{number}")));
}

pub fn approve(rig: &mut Rig, token: &str) {
    rig.edit(Kind::YurtAppSet, "web", json!({"metadata": {"annotations": {keys::APPROVE_DELETIONS: token}}}));
}

pub fn token(rig: &Rig) -> String {
    rig.message("AppDeleted").rsplit_once('=').unwrap().1.to_owned()
}

#[test]
fn a_deletion_waits_five_seconds_and_is_dropped_if_the_pool_returns() {
    let mut rig = Rig::running(3);
    remove_pools(&mut rig, 0..2);
    rig.run_for(Duration::from_millis(4900));
    rig.add_pool("p1");
    assert_eq!(rig.child_writes(), ["delete p0"]);
}

#[test]
fn a_hold_outlives_time_and_restarts_and_an_approval_covers_only_its_set() {
    let mut rig = Rig::running(30);
    remove_pools(&mut rig, 0..8);
    assert_eq!(rig.child_writes().len(), 8);
    remove_pools(&mut rig, 8..11);
    assert_eq!((rig.child_writes().len(), rig.engine.reports()[0].withheld_deletions), (0, 3));
    rig.run_for(Duration::from_secs(3600));
    rig.restart();
    assert_eq!(rig.settle(), []);

    let for_three = token(&rig);
    remove_pools(&mut rig, 11..12);
    approve(&mut rig, &for_three);
    assert_eq!(rig.child_writes().len(), 0);
    let for_four = token(&rig);
    approve(&mut rig, &for_four);
    assert_eq!((rig.child_writes().len(), &rig.condition("AppDeleted")["status"]), (4, &json!("True")));
}

#[test]
fn a_slip_in_the_selector_deletes_nothing_and_undoing_it_clears_the_hold() {
    let mut rig = Rig::running(2);
    let select = |rig: &mut Rig, tier| {
        rig.edit(Kind::YurtAppSet, "web", json!({"spec": {"nodepoolSelector": {"matchLabels": {"tier": tier}}}}))
    };
    select(&mut rig, "egde");
    assert_eq!((rig.child_writes().len(), &rig.condition("AppDeleted")["reason"]), (0, &json!("DeletionsWithheld")));
    select(&mut rig, "edge");
    assert_eq!((rig.child_writes().len(), &rig.condition("AppDeleted")["status"]), (0, &json!("True")));
}

#[test]
fn the_only_workload_may_go() {
    let mut rig = Rig::running(1);
    remove_pools(&mut rig, 0..1);
    assert_eq!(rig.child_writes(), ["delete p0"]);
}
