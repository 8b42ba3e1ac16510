description: |
  A release goes out whose pods never turn ready.
  Each store's rolling update stalls with its old pods still serving, until the next release mends it.

settings:
  failImages: [checkout:1.1]

steps:
- name: Install checkout in 20 stores
  fleet:
  - {prefix: store, count: 20, labels: {site: store}}
  apply: [manifests/checkout.yaml]
  expect: {phase: Ready, workloads: 20}

- name: Release 1.1, which is broken, and watch for two minutes
  setImage:
  - {kind: YurtAppSet, name: checkout, image: shop/checkout:1.1}
  wait: 2m
  expect:
    phase: Progressing
    each:
    - {ready: 2, minAvailable: 2, podsCreated: 1, podsDeleted: 0}

- name: After ten minutes Kubernetes gives up on the rollouts
  expect:
    settled: true
    phase: Degraded
    each:
    - {ready: 2, podsCreated: 0, reason: never turns ready}

- name: Release 1.2, which works
  setImage:
  - {kind: YurtAppSet, name: checkout, image: shop/checkout:1.2}
  expect:
    phase: Ready
    restarts: 20
    each:
    - {ready: 2, minAvailable: 2, images: [shop/checkout:1.2]}
