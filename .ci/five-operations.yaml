description: The vendor's YurtAppSet, which .ci/run puts beside this file, through the operations that its page lists.
steps:
- name: Install
  fleet:
  - {pools: [np1xxxxxx, np2xxxxxx]}
  - {pools: [east], labels: {yurtappset.openyurt.io/type: nginx}}
  apply: [app.yaml]
  expect:
    phase: Ready
    workloads: 3
    each:
    - {pool: np2xxxxxx, ready: 3, images: ["nginx:1.20.1"]}
    - {exceptPools: [np2xxxxxx], ready: 2, images: ["nginx:1.19.1"]}
- name: Upgrade
  setImage: [{kind: YurtAppSet, name: example, image: "nginx:1.21"}]
  expect: {phase: Ready, restarted: [east, np1xxxxxx]}
- name: Canary
  patch:
  - kind: YurtAppSet
    name: example
    json: [{op: replace, path: /spec/workload/workloadTweaks/0/tweaks/containerImages/0/targetImage, value: "nginx:1.22"}]
  expect: {phase: Ready, restarted: [np2xxxxxx]}
- name: Scale
  patch:
  - kind: YurtAppSet
    name: example
    json: [{op: replace, path: /spec/workload/workloadTweaks/0/tweaks/replicas, value: 5}]
  expect:
    each:
    - {podsDeleted: 0}
    - {pool: np2xxxxxx, ready: 5, podsCreated: 2}
- name: New pool
  fleet: [{pools: [west], labels: {yurtappset.openyurt.io/type: nginx}}]
  expect: {phase: Ready, workloads: 4, restarted: []}
- name: Pool removed
  delete: [{kind: NodePool, name: east}]
  expect: {phase: Ready, workloads: 3, restarted: []}
- name: Rest
  restart: true
  wait: 1h
  expect: {writes: 0}
