description: |
  The storefront's cap is ten, but its only machine has room for six pods.
  Pods that fit nowhere overflow to CCI after a short grace. Scale-in then follows the profile's priorities.

steps:
- name: Six pods fit, and four overflow
  fleet:
  - {pools: [rack], nodeSize: {cpu: "6"}}
  virtualNode: true
  apply: [manifests/storefront.yaml]
  expect:
    each:
    - {local: 6, cci: 4, podsDeleted: 0, reason: no local node can take the pod}

- name: Scale in by two, from CCI, which has the higher priority
  patch:
  - {kind: Deployment, name: storefront, merge: {spec: {replicas: 8}}}
  expect:
    each:
    - {local: 6, cci: 2}

- name: The machine is wanted for other work, so give local pods the higher priority
  patch:
  - {kind: ScheduleProfile, name: storefront, merge: {spec: {location: {local: {scaleDownPriority: 9}}}}}
  expect:
    each:
    - {local: 6, cci: 2, podsCreated: 0}

- name: Scale in by three, now from the machine
  patch:
  - {kind: Deployment, name: storefront, merge: {spec: {replicas: 5}}}
  expect:
    each:
    - {local: 3, cci: 2}

- name: While the virtual node is cordoned, pods that fit nowhere wait
  patch:
  - {kind: Node, name: virtual-node, merge: {spec: {unschedulable: true}}}
  - {kind: Deployment, name: storefront, merge: {spec: {replicas: 9}}}
  expect:
    each:
    - {local: 6, cci: 2, pending: 1}

- name: They overflow once it is back
  patch:
  - {kind: Node, name: virtual-node, merge: {spec: {unschedulable: false}}}
  expect:
    each:
    - {local: 6, cci: 3, ready: 9}
