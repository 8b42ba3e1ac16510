description: |
  Three stadiums each run six pods of a ticket service, on whatever hardware they have.
  A PoolPolicy gives each its own local cap. The rest goes to CCI, and never to another stadium's machines.

steps:
- name: The arena has room for all six, the park for four and the rink for two
  fleet:
  - {pools: [arena, park, rink], labels: {site: stadium}}
  virtualNode: true
  apply:
  - apiVersion: poolwright.dev/v1alpha1
    kind: PoolPolicy
    metadata: {name: tickets}
    spec:
      subject: {kind: YurtAppSet, name: tickets}
      burst: {strategy: localPrefer, localSurge: true, location: {local: {maxNum: 6}}}
      overrides:
      - pools: [park]
        burst: {strategy: localPrefer, localSurge: true, location: {local: {maxNum: 4}}}
      - pools: [rink]
        burst: {strategy: localPrefer, localSurge: true, location: {local: {maxNum: 2}}}
  - apiVersion: apps.openyurt.io/v1beta1
    kind: YurtAppSet
    metadata: {name: tickets}
    spec:
      nodepoolSelector:
        matchLabels: {site: stadium}
      workload:
        workloadTemplate:
          deploymentTemplate:
            metadata:
              labels: &labels {app: tickets}
            spec:
              replicas: 6
              strategy:
                rollingUpdate: {maxSurge: 2, maxUnavailable: 0}
              selector: {matchLabels: *labels}
              template:
                metadata: {labels: *labels}
                spec:
                  containers:
                  - name: tickets
                    image: gate/tickets:7
                    resources:
                      requests: {cpu: 500m, memory: 256Mi}
  expect:
    phase: Ready
    each:
    - {pool: arena, local: 6, cci: 0, nodes: [arena-1]}
    - {pool: park, local: 4, cci: 2, nodes: [park-1, virtual-node]}
    - {pool: rink, local: 2, cci: 4, nodes: [rink-1, virtual-node]}

- name: Release 8, with two surge pods above each cap
  setImage:
  - {kind: YurtAppSet, name: tickets, image: gate/tickets:8}
  expect:
    phase: Ready
    each:
    - {pool: arena, peakLocal: 8, peakCci: 0, local: 6, cci: 0, nodes: [arena-1]}
    - {pool: park, peakLocal: 6, peakCci: {atMost: 4}, local: 4, cci: 2, nodes: [park-1, virtual-node]}
    - {pool: rink, peakLocal: 4, peakCci: {atMost: 6}, local: 2, cci: 4, nodes: [rink-1, virtual-node]}

- name: The rink gets a cap of five, which restarts and moves nothing
  patch:
  - kind: PoolPolicy
    name: tickets
    json: [{op: replace, path: /spec/overrides/1/burst/location/local/maxNum, value: 5}]
  expect:
    each:
    - {podsCreated: 0, podsDeleted: 0}

- name: Release 9 fills the rink's new room
  setImage:
  - {kind: YurtAppSet, name: tickets, image: gate/tickets:9}
  expect:
    phase: Ready
    each:
    - {pool: arena, local: 6, cci: 0}
    - {pool: park, local: 4, cci: 2}
    - {pool: rink, local: 5, cci: 1, peakLocal: {atMost: 7}}
