//! Checks manifests with the code that the controller and the simulated API server use.

use poolwright_engine::{Kind, Preview, Settings};

use super::{Diagnostics, Manifest};

/// Checks the plain Kubernetes objects, each by itself.
pub fn check_each(manifests: &[Manifest], diagnostics: &mut Diagnostics) {
    for manifest in manifests {
        let problems = match manifest.kind() {
            Some(Kind::Deployment | Kind::StatefulSet) => poolwright_k8s::validate_workload(&manifest.value),
            Some(Kind::Pod) => poolwright_k8s::validate_pod(&manifest.value),
            Some(Kind::Node) => poolwright_k8s::validate_node(&manifest.value),
            _ => continue,
        };
        diagnostics.extend(&manifest.origin, problems);
    }
}

/// Checks the engine's kinds against each other, and every pool's render. Keeps the children of the pools in `keep`.
pub fn check_together(
    manifests: &[Manifest],
    settings: &Settings,
    keep: impl Fn(&str) -> bool,
    diagnostics: &mut Diagnostics,
) -> Preview {
    let values: Vec<_> = manifests.iter().map(|manifest| &manifest.value).collect();
    let mut preview = poolwright_engine::preview(&values, settings, keep);
    preview.problems.drain(..).for_each(|(index, problem)| diagnostics.add(&manifests[index].origin, problem));
    preview
}
