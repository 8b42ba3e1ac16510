description: |
  A storefront may run ten pods on the cluster's own machines, and bursts to CCI beyond that.
  With local surge on, a rolling update borrows local room above the cap, and leaves the split as it found it.

settings:
  localSurge: true
  failImages: [broken]

steps:
- name: Ten pods fill the local cap
  fleet:
  - {pools: [rack]}
  virtualNode: true
  apply: [manifests/storefront.yaml]
  expect:
    each:
    - {local: 10, cci: 0}

- name: Release 1.1, whose four surge pods stay local
  setImage:
  - {kind: Deployment, name: storefront, image: shop/storefront:1.1}
  expect:
    each:
    - {peakLocal: 14, peakCci: 0, local: 10, cci: 0, minAvailable: 10}

- name: A sale begins, and five more pods go to CCI
  patch:
  - {kind: Deployment, name: storefront, merge: {spec: {replicas: 15}}}
  expect:
    each:
    - {peakLocal: 10, local: 10, cci: 5, reason: local.maxNum of 10 is reached}

- name: Release 1.2 in the middle of the sale
  setImage:
  - {kind: Deployment, name: storefront, image: shop/storefront:1.2}
  expect:
    each:
    - {peakLocal: 14, peakCci: {atMost: 9}, local: 10, cci: 5, minAvailable: 15}

- name: The sale ends, and CCI empties first
  patch:
  - {kind: Deployment, name: storefront, merge: {spec: {replicas: 10}}}
  expect:
    each:
    - {local: 10, cci: 0, podsCreated: 0}

- name: A broken release stalls with its surge pods above the cap
  setImage:
  - {kind: Deployment, name: storefront, image: shop/storefront:broken}
  expect:
    each:
    - {local: 14, cci: 0, ready: 10}

- name: Going back to 1.2 returns to the cap
  setImage:
  - {kind: Deployment, name: storefront, image: shop/storefront:1.2}
  expect:
    each:
    - {local: 10, cci: 0, ready: 10, podsCreated: 0}
