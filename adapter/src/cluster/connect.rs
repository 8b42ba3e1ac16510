//! Finds the cluster as kubectl does, and builds a client for it.

use std::{env, path::PathBuf, time::Duration};

use http::{HeaderValue, header::USER_AGENT};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Client, Config,
    client::ConfigExt,
    config::{InClusterError, KubeConfigOptions, Kubeconfig, KubeconfigError},
};
use tower::{BoxError, ServiceBuilder};

use super::api::with_causes;

/// The server takes the field manager's name from this.
const AGENT: &str = concat!("poolwright/", env!("CARGO_PKG_VERSION"));
const TCP_KEEPALIVE: Duration = Duration::from_secs(15);

/// Which cluster to use. By default `KUBECONFIG`, then `~/.kube/config`, then the pod's service account.
#[derive(Clone, Debug, Default)]
pub struct Connection {
    /// A kubeconfig file.
    pub kubeconfig: Option<PathBuf>,
    /// One of its contexts, in place of the current one.
    pub context: Option<String>,
}

/// Why there is no client.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    /// Nothing names a cluster.
    #[error("no kubeconfig found: pass --kubeconfig, set KUBECONFIG, or run inside a cluster")]
    NoKubeconfig,
    /// The kubeconfig is unreadable or incomplete.
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(#[from] KubeconfigError),
    /// The pod has no usable service account.
    #[error("cannot use the pod's service account: {0}")]
    InCluster(#[from] InClusterError),
    /// The credentials, certificates or proxy are unusable.
    #[error("cannot set up a client: {}", with_causes(.0))]
    Client(#[from] kube::Error),
}

impl Connection {
    pub(super) async fn config(&self) -> Result<Config, ConnectError> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        match self.kubeconfig()? {
            Some(kubeconfig) => Ok(Config::from_custom_kubeconfig(kubeconfig, &options).await?),
            None if self.context.is_none() && env::var_os("KUBERNETES_SERVICE_HOST").is_some() => {
                Ok(Config::incluster()?)
            }
            None => Err(ConnectError::NoKubeconfig),
        }
    }

    fn kubeconfig(&self) -> Result<Option<Kubeconfig>, KubeconfigError> {
        if let Some(file) = &self.kubeconfig {
            return Kubeconfig::read_from(file).map(Some);
        }
        if let Some(merged) = Kubeconfig::from_env()? {
            return Ok(Some(merged));
        }
        let usual = env::home_dir().map(|home| home.join(".kube/config"));
        usual.filter(|file| file.exists()).map(Kubeconfig::read_from).transpose()
    }
}

/// A client that never retries. kube's own stack has no way to set `TCP_NODELAY`, so it serves only for proxies.
pub(super) fn client(mut config: Config) -> kube::Result<Client> {
    config.default_retry = false;
    config.headers.push((USER_AGENT, HeaderValue::from_static(AGENT)));
    if config.proxy_url.is_some() {
        return Client::try_from(config);
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(TCP_KEEPALIVE));
    let pool = legacy::Builder::new(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(config.rustls_https_connector_with_connector(tcp)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(pool);
    Ok(Client::new(service, config.default_namespace))
}
