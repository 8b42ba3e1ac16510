//! Whole manifests.

use std::{
    fmt::Display,
    io::{Seek, Write},
};

use serde_json::Value;

use crate::{Lab, has_condition, text, wait_until};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// The documents of a YAML or JSON text.
pub fn documents(text: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(text).unwrap_or_else(|error| panic!("{error}"))
}

impl Lab {
    /// Runs `kubectl apply` on YAML or JSON.
    #[track_caller]
    pub fn apply(&self, manifests: impl Display) {
        let mut input = tempfile::tempfile().expect("a temporary file");
        input.write_all(manifests.to_string().as_bytes()).and_then(|()| input.rewind()).expect("a temporary file");
        let mut kubectl = self.plane.command("kubectl");
        kubectl.env("KUBECONFIG", self.plane.admin_kubeconfig()).args(["--cache-dir=cache", "apply", "--filename=-"]);
        let output = kubectl.stdin(input).output().expect("kubectl");
        assert!(output.status.success(), "kubectl apply: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Creates CRDs and waits until they are served. Conversion webhooks are dropped, since none runs here.
    pub fn install_crds(&self, crds: impl IntoIterator<Item = Value>) {
        let create = |mut crd: Value| {
            crd["spec"]["conversion"].take();
            self.create(CRDS, &crd)
        };
        for crd in crds.into_iter().map(create).collect::<Vec<_>>() {
            let name = text(&crd, "/metadata/name");
            wait_until(name, || has_condition(&self.get(&format!("{CRDS}/{name}")), "Established"));
        }
    }
}
