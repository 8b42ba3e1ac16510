description: |
  Two wind farms each keep their readings in a database of three members.
  A StatefulSet replaces its pods one at a time, so two members are always up.

steps:
- name: Install the database at both farms
  fleet:
  - {pools: [north-sea, baltic], nodes: 3}
  apply:
  - apiVersion: apps.openyurt.io/v1beta1
    kind: YurtAppSet
    metadata: {name: readings}
    spec:
      pools: [north-sea, baltic]
      workload:
        workloadTemplate:
          statefulSetTemplate:
            metadata:
              labels: {app: readings}
            spec:
              replicas: 3
              serviceName: readings
              selector:
                matchLabels: {app: readings}
              template:
                metadata:
                  labels: {app: readings}
                spec:
                  containers:
                  - {name: database, image: wind/readings:15}
                  - {name: exporter, image: wind/exporter:2}
  expect:
    phase: Ready
    workloads: 2
    each:
    - {ready: 3}
    - {pool: baltic, nodes: [baltic-1, baltic-2, baltic-3]}

- name: Upgrade the database, but not its exporter
  setImage:
  - {kind: YurtAppSet, name: readings, container: database, image: wind/readings:16}
  expect:
    phase: Ready
    restarted: [north-sea, baltic]
    each:
    - {images: [wind/readings:16, wind/exporter:2], ready: 3, peakPods: 3, minAvailable: 2}

- name: Grow the North Sea database to five members
  patch:
  - kind: YurtAppSet
    name: readings
    json:
    - op: add
      path: /spec/workload/workloadTweaks
      value: [{pools: [north-sea], tweaks: {replicas: 5}}]
  expect:
    restarted: []
    each:
    - {pool: north-sea, ready: 5, podsCreated: 2}
    - {pool: baltic, ready: 3, podsCreated: 0}

- name: Delete the application, and its StatefulSets with it
  delete:
  - {kind: YurtAppSet, name: readings}
  expect:
    workloads: 0
