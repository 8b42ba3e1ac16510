//! Shares turns and ports between labs, in this process and in others, through file locks.

use std::{
    env,
    fs::{self, File},
    net::{Ipv4Addr, TcpListener},
    ops::Range,
    thread,
    time::Duration,
};

/// Below the ports that the kernel gives to outgoing connections, which could take one before its server starts.
const PORTS: Range<u16> = 21_000..22_000;

/// Held until dropped, or until the process ends.
pub struct Claim {
    _lock: File,
}

/// Waits for a turn to run a control plane. Starting one keeps about two cores busy.
pub fn turn() -> Claim {
    let turns = thread::available_parallelism().map_or(1, usize::from).div_ceil(2).max(2);
    loop {
        if let Some(claim) = (0..turns).find_map(|turn| try_claim(&format!("turn-{turn}"))) {
            return claim;
        }
        thread::sleep(Duration::from_millis(200));
    }
}

pub fn port() -> (u16, Claim) {
    let claim = |port| {
        let claim = try_claim(&format!("port-{port}"))?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok().then_some((port, claim))
    };
    PORTS.into_iter().find_map(claim).expect("a free port")
}

fn try_claim(name: &str) -> Option<Claim> {
    let folder = env::temp_dir().join(format!("poolwright-locks-{}", env::var("USER").unwrap_or_default()));
    let file = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join(name)));
    let lock = file.unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    lock.try_lock().is_ok().then_some(Claim { _lock: lock })
}
