//! An in-memory Kubernetes cluster on a virtual clock.
