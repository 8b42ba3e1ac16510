description: The vendor's profile and Deployment, which .ci/run puts beside this file, with local surge off.
settings: {localSurge: false}
steps:
- name: Install
  apply: [burst.yaml]
  expect:
    each: [{local: 10, cci: 0}]
- name: Roll
  setImage: [{kind: Deployment, namespace: test, name: deploy-test, image: "nginx:next"}]
  expect:
    each: [{peakLocal: 10, ready: 10}]
