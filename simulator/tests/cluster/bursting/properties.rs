//! Random histories. The simulator's checker watches every pod change; these add what must hold at rest.
//!
//! `BURST_SEEDS=5000` runs more of them. A failure prints its seed and its history.

use std::time::Duration;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

use super::{
    policies::{everywhere, fleet, keeps_to_its_pool, policy},
    *,
};
use crate::support::{get, of_pods, stateful_set};

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("BURST_SEEDS").map_or(24, |count| count.parse().expect("BURST_SEEDS is a number"))
}

#[derive(Clone, Debug)]
struct App {
    name: &'static str,
    replicas: u32,
    /// `maxSurge` and `maxUnavailable`, or `None` for Recreate.
    limits: Option<(u32, u32)>,
    is_stateful: bool,
    /// Those that it has had, the present one last.
    images: Vec<String>,
}

impl App {
    fn random(name: &'static str, rng: &mut ChaCha8Rng) -> Self {
        let (replicas, surge) = (rng.random_range(1..=12), rng.random_range(0..=5));
        let limits = rng.random_ratio(5, 6).then(|| (surge, rng.random_range(u32::from(surge == 0)..=4)));
        Self { name, replicas, limits, is_stateful: limits.is_none() && rng.random(), images: vec!["v0".into()] }
    }

    fn surge(&self) -> u32 {
        self.limits.map_or(0, |(surge, _)| surge)
    }

    fn image(&self) -> &str {
        self.images.last().map_or("", String::as_str)
    }

    fn manifest(&self) -> Value {
        let app = deployment(self.name, self.replicas, self.image());
        match self.limits {
            Some((surge, unavailable)) => app.rolling(surge, unavailable),
            None if self.is_stateful => stateful_set(self.name, self.replicas, self.image()),
            None => app.spec(json!({"strategy": {"type": "Recreate"}})),
        }
    }
}

struct History {
    sim: Simulation,
    rng: ChaCha8Rng,
    apps: Vec<App>,
    /// One for a profile, or one for each pool.
    caps: Vec<u32>,
    priorities: Priorities,
    local_surge: bool,
    /// A merge patch for each profile's spec, with another strategy or the cap on the other side.
    detour: Value,
    /// The size of each pod. It is nothing unless local nodes are to fill up.
    cpu: &'static str,
    log: Vec<String>,
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log.join("\n"));
        }
    }
}

impl History {
    /// Every third is of a YurtAppSet under a PoolPolicy, and the others of up to three workloads under one profile.
    fn begin(seed: u64, may_fill_nodes: bool) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (in_pools, local_surge) = (seed.is_multiple_of(3), rng.random_ratio(2, 3));
        let names = if in_pools { &["web"] } else { &["a", "b", "c"][..rng.random_range(1..=3)] };
        let mut history = Self {
            sim: if in_pools { fleet(seed, Settings::default()) } else { site_with(seed, local_surge) },
            apps: names.iter().map(|name| App::random(name, &mut rng)).collect(),
            caps: (0..if in_pools { 3 } else { 1 })
                .map(|_| rng.random_range(0..=7 * (1 + names.len() as u32)))
                .collect(),
            priorities: [(); 2].map(|()| rng.random_range(0..3)),
            cpu: if may_fill_nodes && rng.random() { ["12", "2"][usize::from(in_pools)] } else { "0" },
            local_surge,
            detour: json!({}),
            rng,
            log: Vec::new(),
        };
        history.log.push(format!("seed {seed}: surge {local_surge}, {:?}, cpu {}", history.priorities, history.cpu));
        history.apply();
        history
    }

    fn in_pools(&self) -> bool {
        self.caps.len() > 1
    }

    fn apply(&mut self) {
        self.log.push(format!("  caps {:?} {}, {:?}", self.caps, self.detour, self.apps));
        let profile = |index: usize| ranked(self.caps[index], self.priorities).spec(self.detour.clone());
        let sized = |app: &App| {
            let mut manifest = app.manifest();
            manifest["spec"]["template"]["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": self.cpu}});
            manifest
        };
        let manifests = match self.in_pools() {
            true => vec![policy([0, 1, 2].map(profile), self.local_surge), everywhere(sized(&self.apps[0]))],
            false => [profile(0)].into_iter().chain(self.apps.iter().map(sized)).collect(),
        };
        manifests.iter().for_each(|manifest| assert_eq!(self.sim.apply(manifest), Ok(())));
    }

    /// One thing happens, and a little time passes. Only a `wild` one changes a size, a rule or a node.
    fn disturb(&mut self, wild: bool) {
        let (index, fresh) = (self.rng.random_range(0..self.apps.len()), format!("v{}", self.log.len()));
        let (app, rng) = (&mut self.apps[index], &mut self.rng);
        let event = rng.random_range(0..if wild { 13 } else { 6 });
        match event {
            0 | 1 => app.images.push(fresh),
            // Kubernetes leaves a StatefulSet stuck on a broken pod even after a fix.
            2 if !app.is_stateful => app.images.push("bad".into()),
            2 | 3 => app.images.push(app.images.choose(rng).cloned().unwrap_or(fresh)),
            4 => self.sim.restart_engine(),
            5 => {
                let pods = of_pods(&self.sim, "/metadata/name");
                pods.sample(rng, 3).for_each(|pod| assert_eq!(self.sim.delete("Pod", "default", pod), Ok(())));
            }
            6 | 7 => app.replicas = rng.random_range(0..=16),
            8 => app.limits = app.limits.map(|_| (rng.random_range(0..=6), 1)),
            9 => self.caps.iter_mut().for_each(|cap| *cap = rng.random_range(0..=14)),
            // Under `off` a pod may get no gate, and then never overflows. It too would hold up a StatefulSet for good.
            10 if !app.is_stateful && rng.random_ratio(1, 4) => self.detour["strategy"] = "off".into(),
            10 => self.detour["strategy"] = json!(["localPrefer", "auto", "enforce"].choose(rng)),
            11 => self.detour["location"] = json!({"local": {"maxNum": null}, "cci": {"maxNum": self.caps[0]}}),
            _ => cordon(&mut self.sim, rng.random()),
        }
        let pause = Duration::from_millis(rng.random_range(0..6000));
        self.log.push(format!("event {event}, then {pause:?}"));
        self.apply();
        self.sim.run_for(pause);
    }

    /// Mends what is broken. Then every workload must come to rest with just its own pods, and the engine fall silent.
    fn end(&mut self) -> Vec<Workload> {
        self.apps.iter_mut().filter(|app| app.image() == "bad").for_each(|app| app.images.push("v0".into()));
        cordon(&mut self.sim, false);
        self.detour = json!({});
        self.apply();
        let mut workloads = step(&mut self.sim, &[]).workloads;
        workloads.sort_by(|a, b| a.name.cmp(&b.name));
        for it in &workloads {
            assert_eq!([it.ready, it.local + it.cci, it.pending], [it.replicas, it.replicas, 0], "{it:?}");
            assert!(!self.in_pools() || keeps_to_its_pool(it), "{it:?}");
        }
        let images = of_pods(&self.sim, "/spec/containers/0/image");
        assert!(images.iter().all(|image| self.apps.iter().any(|app| app.image() == image)), "{images:?}");
        let (local, cci) = workloads.iter().map(split).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        assert_eq!(stated_reasons(&self.sim).len() as u32, cci);
        if !self.in_pools() {
            let status = &get(&self.sim, "ScheduleProfile", "all")["status"];
            assert_eq!([&status["local"], &status["cci"], &status["waiting"]], [local, cci, 0]);
        }
        assert_silent(&mut self.sim);
        workloads
    }

    /// Each cap, with the workloads that share it and their applications.
    fn groups<'a>(&'a self, workloads: &'a [Workload]) -> impl Iterator<Item = (u32, &'a [Workload], &'a [App])> {
        self.caps.iter().zip(workloads.chunks(self.apps.len())).map(|(cap, sharing)| (*cap, sharing, &self.apps[..]))
    }
}

fn sum<T>(items: &[T], figure: impl Fn(&T) -> u32) -> u32 {
    items.iter().map(figure).sum()
}

#[test]
fn rollouts_keep_the_caps_and_with_local_surge_the_split() {
    for seed in seeds() {
        let mut history = History::begin(seed, false);
        let before = history.end();
        for (cap, sharing, _) in history.groups(&before) {
            assert_eq!(sum(sharing, |it| it.local), cap.min(sum(sharing, |it| it.replicas)));
        }
        (0..6).for_each(|_| history.disturb(false));
        let after = history.end();
        for ((cap, after, apps), (_, before, _)) in history.groups(&after).zip(history.groups(&before)) {
            let most_pods = sum(apps, |app| app.replicas + app.surge());
            for ((after, before), app) in after.iter().zip(before).zip(apps) {
                let (most_local, most_cci) = match history.local_surge {
                    true if before.cci == 0 => (before.local + app.surge(), 0),
                    true => (before.local + app.surge(), before.cci + app.surge()),
                    false => (cap, most_pods.saturating_sub(cap)),
                };
                assert!(after.peak_local <= most_local && after.peak_cci <= most_cci, "{before:?}\n{after:?}");
                assert!(!history.local_surge || split(after) == split(before), "{before:?}\n{after:?}");
            }
        }
    }
}

#[test]
fn nothing_sticks_or_breaks_a_cap_when_sizes_rules_and_nodes_change_too() {
    for seed in seeds() {
        let mut history = History::begin(seed, true);
        (0..8).for_each(|_| history.disturb(true));
        history.end();
        if history.local_surge && history.cpu == "0" {
            // One clean rollout of everything brings each group within its cap, and a lone workload up to it.
            history.apps.iter_mut().for_each(|app| app.images.push("last".into()));
            let after = history.end();
            for (cap, sharing, _) in history.groups(&after) {
                assert!(sum(sharing, |it| it.local) <= cap, "{sharing:?}");
                assert!(sharing.len() > 1 || sharing[0].local == cap.min(sharing[0].replicas), "{sharing:?}");
            }
        }
    }
}
