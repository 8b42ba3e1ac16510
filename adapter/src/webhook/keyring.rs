//! What the certificate Secret holds, and what should become of it.
//!
//! A new certificate enters as `next`, which puts its authority in the bundle. It becomes `current` only once that
//! bundle is published, and the authority that it replaces stays in the bundle for replicas that have yet to switch.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, SystemTime},
};

use k8s_openapi::ByteString;
use rustls::pki_types::ServerName;

use super::certificate::{Certificate, DAY};

const RENEW_BEFORE: Duration = DAY.saturating_mul(120);

const CURRENT: [&str; 3] = ["ca.crt", "tls.crt", "tls.key"];
const NEXT: [&str; 3] = ["next-ca.crt", "next-tls.crt", "next-tls.key"];
const PREVIOUS_AUTHORITY: &str = "previous-ca.crt";
/// Every name that a replica has asked for, so that replicas with different names can share one certificate.
const HOSTS: &str = "hosts";

/// A Secret's data. Keys that are not ours are left alone.
#[derive(Clone, Default)]
pub struct Keyring(pub BTreeMap<String, ByteString>);

impl Keyring {
    pub fn next(&self) -> Option<Certificate> {
        self.certificate(NEXT)
    }

    /// The certificate to serve as `host`.
    pub fn serving(&self, host: &str, now: SystemTime) -> Option<Certificate> {
        self.certificate(CURRENT).into_iter().chain(self.next()).find(|certificate| certificate.works(host, now))
    }

    /// The authorities that the API server should trust.
    pub fn bundle(&self) -> Vec<u8> {
        let authorities =
            [PREVIOUS_AUTHORITY, CURRENT[0], NEXT[0]].into_iter().filter_map(|key| self.get(key).cloned());
        authorities.collect::<Vec<_>>().join(&b'\n')
    }

    /// The keyring with a new certificate, if it needs one. `in_use` is what this replica serves: if the Secret has
    /// lost it, it is put back until its successor is trusted.
    pub fn renewed(
        &self,
        host: &str,
        in_use: Option<&Certificate>,
        now: SystemTime,
    ) -> Result<Option<Self>, rcgen::Error> {
        let current = self.certificate(CURRENT);
        let newest = self.next().or_else(|| current.clone());
        if newest.is_some_and(|newest| newest.works(host, now) && newest.works(host, now + RENEW_BEFORE)) {
            return Ok(None);
        }
        let hosts = self.hosts_with(host);
        let still_serves = |certificate: &Certificate| hosts.iter().any(|host| certificate.works(host, now));
        let kept = current.into_iter().chain(in_use.cloned()).find(still_serves);
        let mut renewed = self.clone();
        renewed.set(HOSTS, Some(hosts.join("\n").into()));
        let fresh = Certificate::issue(hosts, now)?;
        let (current, next) = match kept {
            Some(kept) => (kept, Some(fresh)),
            None => (fresh, None),
        };
        renewed.set_certificate(CURRENT, Some(current));
        renewed.set_certificate(NEXT, next);
        Ok(Some(renewed))
    }

    /// The keyring with `next` as its current certificate.
    pub fn promoted(&self) -> Self {
        let mut promoted = self.clone();
        promoted.set(PREVIOUS_AUTHORITY, self.get(CURRENT[0]).cloned());
        promoted.set_certificate(CURRENT, self.next());
        promoted.set_certificate(NEXT, None);
        promoted
    }

    fn hosts_with(&self, host: &str) -> Vec<String> {
        let stored = self.get(HOSTS).and_then(|hosts| str::from_utf8(hosts).ok()).unwrap_or_default();
        let hosts: BTreeSet<_> =
            stored.lines().filter(|name| ServerName::try_from(*name).is_ok()).chain([host]).collect();
        hosts.into_iter().map(String::from).collect()
    }

    fn certificate(&self, keys: [&str; 3]) -> Option<Certificate> {
        let [authority, leaf, key] = keys.map(|key| self.get(key).cloned());
        Some(Certificate { authority: authority?, leaf: leaf?, key: key? })
    }

    fn set_certificate(&mut self, keys: [&str; 3], certificate: Option<Certificate>) {
        let parts = certificate.map(|Certificate { authority, leaf, key }| [authority, leaf, key].map(Some));
        keys.into_iter().zip(parts.unwrap_or_default()).for_each(|(key, part)| self.set(key, part));
    }

    fn get(&self, key: &str) -> Option<&Vec<u8>> {
        self.0.get(key).map(|bytes| &bytes.0)
    }

    fn set(&mut self, key: &str, value: Option<Vec<u8>>) {
        match value {
            Some(value) => self.0.insert(key.into(), ByteString(value)),
            None => self.0.remove(key),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: &str = "poolwright.edge.svc";

    fn day(number: u32) -> SystemTime {
        SystemTime::UNIX_EPOCH + DAY * (20_000 + number)
    }

    fn first() -> Keyring {
        Keyring::default().renewed(HOST, None, day(0)).unwrap().unwrap()
    }

    #[test]
    fn each_step_of_years_of_rotation_is_trusted_by_the_bundles_around_it() {
        let mut keyring = first();
        let mut rotations = Vec::new();
        for number in (0..800).step_by(10) {
            let now = day(number);
            let old = keyring.serving(HOST, now).unwrap();
            let Some(staged) = keyring.renewed(HOST, Some(&old), now).unwrap() else { continue };
            assert!(staged.serving(HOST, now) == Some(old.clone()), "the old one serves until the new is trusted");
            keyring = staged.promoted();
            let new = keyring.serving(HOST, now).unwrap();
            assert!(new != old);
            for bundle in [staged.bundle(), keyring.bundle()] {
                assert!(old.is_trusted_by(&bundle, HOST, now) && new.is_trusted_by(&bundle, HOST, now));
            }
            rotations.push(number);
        }
        assert_eq!(rotations, [250, 500, 750]);
    }

    #[test]
    fn an_expired_certificate_is_replaced_at_once() {
        assert!(first().serving(HOST, day(400)).is_none());
        let renewed = first().renewed(HOST, None, day(400)).unwrap().unwrap();
        assert!(renewed.serving(HOST, day(400)).is_some() && renewed.next().is_none());
    }

    #[test]
    fn damage_to_any_part_is_mended_without_a_change_of_certificate_in_use() {
        let stranger = first();
        for key in CURRENT {
            for damage in [None, Some(b"rubbish".to_vec()), stranger.get(key).cloned()] {
                let mut keyring = first();
                let in_use = keyring.serving(HOST, day(1));
                keyring.set(key, damage);
                let mended = keyring.renewed(HOST, in_use.as_ref(), day(1)).unwrap().unwrap();
                assert!(mended.serving(HOST, day(1)) == in_use && mended.next().is_some(), "{key}");
            }
        }
    }

    #[test]
    fn replicas_with_different_names_settle_on_one_certificate() {
        let staged = first().renewed("127.0.0.1", None, day(1)).unwrap().unwrap();
        for keyring in [staged.promoted(), staged] {
            for host in [HOST, "127.0.0.1"] {
                assert!(keyring.serving(host, day(1)).unwrap().is_trusted_by(&keyring.bundle(), host, day(1)));
                assert!(keyring.renewed(host, None, day(1)).unwrap().is_none());
            }
        }
    }
}
