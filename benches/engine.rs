//! The engine's time for one change, from its first event until all is at rest again.
//!
//! The simulator makes the events. They are then fed to a twin of its engine, and only that is timed.

use std::{
    cell::{LazyCell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use poolwright_benches::{app, deployment_spec, pool, pool_name, profile};
use poolwright_engine::{Engine, Settings, Turn};
use poolwright_simulator::{Options, Simulation};
use serde_json::{Value, json};

const POOLS: [usize; 3] = [100, 1_000, 10_000];
const PODS_IN_PROFILE: [u64; 3] = [1_000, 10_000, 100_000];
const PODS_PLACED: u64 = 1_000;

struct Bench {
    simulation: Simulation,
    turns: Rc<RefCell<Vec<Turn>>>,
    twin: Engine,
    round: u64,
}

impl Bench {
    fn new(settings: Settings) -> Self {
        let mut simulation = Simulation::new(Options { settings: settings.clone(), ..Options::default() });
        let turns = Rc::new(RefCell::new(Vec::new()));
        let recorded = turns.clone();
        simulation.on_turn(move |turn| recorded.borrow_mut().push(turn.clone()));
        Self { simulation, turns, twin: Engine::new(settings), round: 1 }
    }

    /// A fleet's pools and application, which the engine has yet to see.
    fn fleet(pools: usize) -> Self {
        let mut bench = Self::new(Settings::default());
        (0..pools).for_each(|number| bench.apply(&pool(&pool_name(number))));
        bench.apply(&app(1, &[]));
        bench
    }

    fn apply(&mut self, manifest: &Value) {
        self.simulation.apply(manifest).expect("a valid manifest");
    }

    fn next_round(&mut self) -> u64 {
        self.round += 1;
        self.round
    }

    /// Runs to rest, and gives the engine's time.
    fn settle(&mut self) -> Duration {
        assert!(self.simulation.settle());
        let turns = self.turns.take();
        let began = Instant::now();
        for turn in turns {
            assert_eq!(self.twin.turn(turn.now, turn.events).actions.len(), turn.actions.len());
        }
        began.elapsed()
    }
}

/// Measures `change` on a fleet at rest, again and again.
fn on_fleets(criterion: &mut Criterion, name: &str, change: impl Fn(&mut Bench, usize) -> Duration) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for pools in POOLS {
        let mut bench = LazyCell::new(|| {
            let mut bench = Bench::fleet(pools);
            bench.settle();
            bench
        });
        group.bench_function(BenchmarkId::from_parameter(pools), |bencher| {
            bencher.iter_custom(|rounds| (0..rounds).map(|_| change(&mut bench, pools)).sum());
        });
    }
}

fn whole_fleet(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("first reconcile");
    group.sampling_mode(SamplingMode::Flat);
    for pools in POOLS {
        group.bench_function(BenchmarkId::from_parameter(pools), |bencher| {
            bencher.iter_custom(|rounds| (0..rounds).map(|_| Bench::fleet(pools).settle()).sum());
        });
    }
    group.finish();
    on_fleets(criterion, "fleet-wide upgrade", |bench, _| {
        let version = bench.next_round();
        bench.apply(&app(version, &[]));
        bench.settle()
    });
}

fn one_pool(criterion: &mut Criterion) {
    on_fleets(criterion, "one pool added", |bench, _| {
        bench.apply(&pool("store-new"));
        let time = bench.settle();
        bench.simulation.delete("NodePool", "", "store-new").expect("the pool");
        // Long enough for the deletion budget to recover.
        bench.simulation.run_for(Duration::from_secs(120));
        bench.settle();
        time
    });
    on_fleets(criterion, "one tweak edited", |bench, pools| {
        let image = json!({"name": "till", "targetImage": format!("example.com/till:{}", bench.next_round())});
        bench.apply(&app(1, &[json!({"pools": [pool_name(pools / 2)], "tweaks": {"containerImages": [image]}})]));
        bench.settle()
    });
    on_fleets(criterion, "one child's status", |bench, pools| {
        // The pool's node is taken away and given back, so that its workload loses its pod and regains it.
        let name = format!("{}-1", pool_name(bench.next_round() as usize * 7919 % pools));
        let labels = bench.simulation.get("Node", "", &name).expect("the pool's node")["metadata"]["labels"].take();
        let labels = serde_json::from_value(labels).expect("labels");
        bench.simulation.delete("Node", "", &name).expect("the pool's node");
        bench.apply(&poolwright_simulator::manifests::node(&name, &labels, &poolwright_simulator::manifests::roomy()));
        bench.settle()
    });
}

/// Each pod is seen gated, released, seen released, seen bound and seen ready. Half of them go to CCI.
fn placement(criterion: &mut Criterion) {
    let scaled = |name: &str, replicas| json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": name}, "spec": deployment_spec(1, replicas)});
    let mut group = criterion.benchmark_group("pods placed");
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(PODS_PLACED));
    for pods in PODS_IN_PROFILE {
        let mut bench = LazyCell::new(|| {
            let mut bench = Bench::new(Settings { webhook: true, local_surge: true, ..Settings::default() });
            bench.apply(&profile(pods + PODS_PLACED / 2));
            bench.apply(&scaled("running", pods));
            bench.settle();
            bench
        });
        let mut round = || {
            bench.apply(&scaled("growing", PODS_PLACED));
            let time = bench.settle();
            bench.apply(&scaled("growing", 0));
            bench.settle();
            time
        };
        group.bench_function(BenchmarkId::from_parameter(pods), |bencher| {
            bencher.iter_custom(|rounds| (0..rounds).map(|_| round()).sum());
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = whole_fleet, one_pool, placement
}
criterion_main!(benches);
