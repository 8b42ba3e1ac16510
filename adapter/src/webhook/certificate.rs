//! A serving certificate with a certificate authority of its own, whose key is never kept.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::{
    ConfigBuilder, RootCertStore, ServerConfig,
    client::{WebPkiServerVerifier, danger::ServerCertVerifier},
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, UnixTime, pem::PemObject},
    server::WantsServerCert,
};

pub const DAY: Duration = Duration::from_hours(24);
const LIFETIME: Duration = DAY.saturating_mul(365);

#[expect(deprecated, reason = "kube and rcgen use ring, and one provider is enough")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

pub fn server_builder() -> ConfigBuilder<ServerConfig, WantsServerCert> {
    let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    builder.expect("ring supports the default versions").with_no_client_auth()
}

/// Three PEM texts, which may be anything if they came from the cluster.
#[derive(Clone, PartialEq)]
pub struct Certificate {
    pub authority: Vec<u8>,
    pub leaf: Vec<u8>,
    pub key: Vec<u8>,
}

impl Certificate {
    pub fn issue(hosts: Vec<String>, now: SystemTime) -> Result<Self, rcgen::Error> {
        let params = |hosts, name: String| {
            let mut params = CertificateParams::new(hosts)?;
            params.distinguished_name.push(DnType::CommonName, name);
            // Backdated, for API servers whose clocks are behind.
            params.not_before = (now - DAY).into();
            params.not_after = (now + LIFETIME).into();
            Ok::<_, rcgen::Error>(params)
        };
        let mut authority = params(Vec::new(), "poolwright webhook authority".into())?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut leaf = params(hosts, "poolwright webhook".into())?;
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let leaf = leaf.signed_by(&key, &authority)?;
        Ok(Self { authority: authority.pem().into(), leaf: leaf.pem().into(), key: key.serialize_pem().into() })
    }

    /// `None` if the key does not belong to the certificate, or either is damaged.
    pub fn server_config(&self) -> Option<ServerConfig> {
        let leaf = CertificateDer::from_pem_slice(&self.leaf).ok()?;
        let key = PrivateKeyDer::from_pem_slice(&self.key).ok()?;
        server_builder().with_single_cert(vec![leaf], key).ok()
    }

    /// Whether it is whole, and good for `host` at that time.
    pub fn works(&self, host: &str, at: SystemTime) -> bool {
        self.server_config().is_some() && self.is_trusted_by(&self.authority, host, at)
    }

    /// Whether a client with this `caBundle` would accept it.
    pub fn is_trusted_by(&self, bundle: &[u8], host: &str, at: SystemTime) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(bundle).flatten());
        let verify = || {
            let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider()).build().ok()?;
            let leaf = CertificateDer::from_pem_slice(&self.leaf).ok()?;
            let at = UnixTime::since_unix_epoch(at.duration_since(SystemTime::UNIX_EPOCH).ok()?);
            verifier.verify_server_cert(&leaf, &[], &host.try_into().ok()?, &[], at).ok()
        };
        verify().is_some()
    }
}
