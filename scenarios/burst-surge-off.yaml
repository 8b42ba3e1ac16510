description: |
  The same storefront with local surge off, which is the default. The cap of ten local pods is never passed.
  The price is drift: old pods fill the cap during a rolling update, so their successors start on CCI and stay there.

steps:
- name: Ten pods fill the local cap
  fleet:
  - {pools: [rack]}
  virtualNode: true
  apply: [manifests/storefront.yaml]
  expect:
    each:
    - {local: 10, cci: 0}

- name: Release 1.1, whose four surge pods find the cap full
  setImage:
  - {kind: Deployment, name: storefront, image: shop/storefront:1.1}
  expect:
    each:
    - {peakLocal: 10, local: 6, cci: 4, minAvailable: 10, reason: local.maxNum of 10 is reached}

- name: No running pod is moved, however long local room is free
  wait: 1h
  expect:
    each:
    - {local: 6, cci: 4, podsCreated: 0}

- name: Release 1.2 without surge pods, which brings every pod home
  patch:
  - {kind: Deployment, name: storefront, merge: {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}}}}
  setImage:
  - {kind: Deployment, name: storefront, image: shop/storefront:1.2}
  expect:
    each:
    - {peakLocal: 10, local: 10, cci: 0, minAvailable: 8}
