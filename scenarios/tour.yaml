description: |
  A chain of 200 stores runs its checkout service on two machines in each store.
  Each store is a node pool, and one YurtAppSet keeps a Deployment in every one.

steps:
- name: Install checkout in every store
  fleet:
  - {pools: [oslo, bergen], labels: {site: store}, nodes: 2}
  - {prefix: store, count: 198, labels: {site: store}, nodes: 2}
  apply: [manifests/checkout.yaml]
  expect:
    phase: Ready
    workloads: 200
    each:
    - {ready: 2, images: [shop/checkout:1.0]}
    - {pool: oslo, nodes: [oslo-1, oslo-2]}

- name: Try version 1.1 in Oslo alone
  patch:
  - kind: YurtAppSet
    name: checkout
    merge:
      spec:
        workload:
          workloadTweaks:
          - pools: [oslo]
            tweaks:
              containerImages: [{name: checkout, targetImage: shop/checkout:1.1}]
  expect:
    phase: Ready
    restarted: [oslo]
    each:
    - {pool: oslo, images: [shop/checkout:1.1]}
    - {exceptPools: [oslo], images: [shop/checkout:1.0]}

- name: Upgrade every store to 1.1, which Oslo already runs
  setImage:
  - {kind: YurtAppSet, name: checkout, image: shop/checkout:1.1}
  expect:
    phase: Ready
    restarts: 199
    each:
    - {images: [shop/checkout:1.1], ready: 2, minAvailable: 2}
    - {pool: oslo, podsCreated: 0}

- name: Bergen is busy, so give it five pods
  patch:
  - kind: YurtAppSet
    name: checkout
    merge:
      spec:
        workload:
          workloadTweaks:
          - pools: [bergen]
            tweaks: {replicas: 5}
  expect:
    restarted: []
    each:
    - {pool: bergen, ready: 5, podsCreated: 3}
    - {exceptPools: [bergen], podsCreated: 0}

- name: A store opens in Tromso
  fleet:
  - {pools: [tromso], labels: {site: store}, nodes: 2}
  expect:
    workloads: 201
    restarted: []
    each:
    - {pool: tromso, ready: 2, images: [shop/checkout:1.1]}

- name: A store closes
  delete:
  - {kind: NodePool, name: store-042}
  expect:
    phase: Ready
    workloads: 200
    restarted: []

- name: Restart poolwright, and leave the fleet alone for an hour
  restart: true
  wait: 1h
  expect:
    phase: Ready
    writes: 0
