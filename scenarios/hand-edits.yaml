description: |
  People change the Deployments behind poolwright's back.
  It restores the fields that the YurtAppSet sets, and leaves every other field alone.

steps:
- name: Install checkout in three stores
  fleet:
  - {pools: [oslo, bergen, tromso], labels: {site: store}}
  apply: [manifests/checkout.yaml]
  expect: {phase: Ready, workloads: 3}

- name: Someone puts a debug image in Oslo and scales Bergen to nothing
  setImage:
  - {kind: Deployment, pool: oslo, image: shop/checkout:debug}
  patch:
  - {kind: Deployment, pool: bergen, merge: {spec: {replicas: 0}}}
  expect:
    phase: Ready
    each:
    - {replicas: 2, ready: 2, images: [shop/checkout:1.0]}
    - {pool: tromso, podsCreated: 0, podsDeleted: 0}

- name: Someone deletes the Deployment in Tromso
  delete:
  - {kind: Deployment, pool: tromso}
  expect:
    phase: Ready
    workloads: 3
    each:
    - {pool: tromso, ready: 2, podsCreated: 2}

- name: Someone runs `kubectl rollout restart` in Oslo, which is not undone
  patch:
  - kind: Deployment
    pool: oslo
    merge:
      spec:
        template:
          metadata:
            annotations: {kubectl.kubernetes.io/restartedAt: "2027-01-04T09:00:00Z"}
  expect:
    restarted: [oslo]
    each:
    - {pool: oslo, ready: 2, podsCreated: 2, podsDeleted: 2}

- name: An edit that poolwright never saw happen is repaired when it starts again
  patch:
  - {kind: Deployment, pool: bergen, merge: {spec: {replicas: 9}}}
  restart: true
  expect:
    phase: Ready
    each:
    - {replicas: 2, ready: 2}
    - {exceptPools: [bergen], podsCreated: 0}
