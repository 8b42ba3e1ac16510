description: |
  JSON patches reach any field of a pool's workload, and {{nodepool-name}} stands for the pool.
  A patch that cannot be applied stops its own pool, and no other.

steps:
- name: Each port pulls from its own registry, and cold ports add a sidecar
  fleet:
  - {pools: [narvik, kirkenes], labels: {site: port, climate: cold}}
  - {pools: [lisbon], labels: {site: port}}
  apply:
  - apiVersion: apps.openyurt.io/v1beta1
    kind: YurtAppSet
    metadata: {name: crane}
    spec:
      nodepoolSelector: &ports
        matchLabels: {site: port}
      workload:
        workloadTemplate:
          deploymentTemplate:
            metadata:
              labels: &labels {app: crane}
            spec:
              replicas: 1
              selector: {matchLabels: *labels}
              template:
                metadata: {labels: *labels}
                spec:
                  containers:
                  - {name: crane, image: crane:3}
        workloadTweaks:
        - nodepoolSelector: *ports
          tweaks:
            patches:
            - operation: replace
              path: /spec/template/spec/containers/0/image
              value: "{{nodepool-name}}.example.com/crane:3"
        - nodepoolSelector:
            matchLabels: {climate: cold}
          tweaks:
            patches:
            - operation: add
              path: /spec/template/spec/containers/-
              value: {name: de-icer, image: de-icer:1}
  expect:
    phase: Ready
    each:
    - {pool: narvik, images: [narvik.example.com/crane:3, de-icer:1]}
    - {pool: kirkenes, images: [kirkenes.example.com/crane:3, de-icer:1]}
    - {pool: lisbon, images: [lisbon.example.com/crane:3]}

- name: Narvik loses its label, and with it the sidecar
  patch:
  - {kind: NodePool, name: narvik, merge: {metadata: {labels: {climate: null}}}}
  expect:
    restarted: [narvik]
    each:
    - {pool: narvik, images: [narvik.example.com/crane:3]}

- name: A patch for Lisbon removes a container that is not there, while all ports scale up
  patch:
  - kind: YurtAppSet
    name: crane
    json:
    - {op: replace, path: /spec/workload/workloadTemplate/deploymentTemplate/spec/replicas, value: 2}
    - op: add
      path: /spec/workload/workloadTweaks/-
      value:
        pools: [lisbon]
        tweaks:
          patches: [{operation: remove, path: /spec/template/spec/containers/1}]
  expect:
    phase: Degraded
    problem: patch 1 of tweak 3
    each:
    - {pool: lisbon, ready: 1}
    - {exceptPools: [lisbon], ready: 2}

- name: Take that patch out again
  patch:
  - {kind: YurtAppSet, name: crane, json: [{op: remove, path: /spec/workload/workloadTweaks/2}]}
  expect:
    phase: Ready
    restarted: []
    each:
    - {ready: 2}
