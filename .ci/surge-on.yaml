description: The vendor's profile and Deployment, which .ci/run puts beside this file, with local surge on.
settings: {localSurge: true}
steps:
- name: Install
  apply: [burst.yaml]
  expect:
    each: [{local: 10, cci: 0}]
- name: Roll
  setImage: [{kind: Deployment, namespace: test, name: deploy-test, image: "nginx:next"}]
  expect:
    each: [{peakLocal: 14, peakCci: 0, local: 10, cci: 0}]
