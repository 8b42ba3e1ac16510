# A container, a patch for it, and what kubectl 1.34 makes of them. With no result, it refuses the patch.
- {target: {env: [{name: A}, {name: B}]}, patch: {env: [{name: C}]}, result: {env: [{name: C}, {name: A}, {name: B}]}}
- target: {env: [{name: A}, {name: B}, {name: C}]}
  patch: {env: [{name: B, value: b}, {name: D}]}
  result: {env: [{name: A}, {name: B, value: b}, {name: D}, {name: C}]}
- target: {env: [{name: A}, {name: B}, {name: C}]}
  patch: {$setElementOrder/env: [{name: C}, {name: A}]}
  result: {env: [{name: B}, {name: C}, {name: A}]}
- target: {env: [{name: A}, {name: B}]}
  patch: {env: [{name: C}, {name: A, $patch: delete}]}
  result: {env: [{name: C}, {name: B}]}
- target: {env: [{name: A}, {name: B}]}
  patch: {$setElementOrder/env: [{name: C}], env: [{name: C}, {name: A, $patch: delete}]}
  result: {env: [{name: B}, {name: C}]}
- target: {env: [{name: C}]}
  patch: {env: [{name: A, value: a}, {name: B}, {name: A}, {$patch: replace}]}
  result: {env: [{name: A, value: a}, {name: A}, {name: B}]}
- {target: {}, patch: {env: [{name: A, $patch: delete}, {name: B}]}, result: {env: [{name: B}]}}
- {target: {args: [a, b], image: a}, patch: {args: [c], image: null}, result: {args: [c]}}
- {target: {securityContext: {runAsUser: 1}}, patch: {securityContext: {$patch: delete}}, result: {securityContext: {}}}
- target: {securityContext: {runAsUser: 1}}
  patch: {securityContext: {$patch: replace, runAsGroup: 2}}
  result: {securityContext: {runAsGroup: 2}}
- target: {securityContext: {runAsUser: 1, privileged: true}}
  patch: {securityContext: {$retainKeys: [runAsUser, runAsGroup], runAsGroup: 2}}
  result: {securityContext: {runAsUser: 1, runAsGroup: 2}}
- {target: {args: [a, b]}, patch: {$deleteFromPrimitiveList/args: [a]}, result: {args: [b]}}
- {target: {env: [{name: A}]}, patch: {env: [{value: a}]}}
- {target: {env: [{name: A}]}, patch: {env: [{name: A, $patch: merge}]}}
- {target: {env: [{name: A}]}, patch: {$setElementOrder/env: [{name: A}, {name: B}], env: [{name: B}, {name: A}]}}
- {target: {env: [{name: A}]}, patch: {$setElementOrder/env: A}}
- {target: {securityContext: {}}, patch: {securityContext: {$retainKeys: [runAsUser], runAsGroup: 2}}}
