# Workloads as written, normalized, and as Kubernetes 1.34 stores them.
- written:
    metadata: {creationTimestamp: null, labels: {empty: ""}, annotations: {}}
    spec: {replicas: 0, paused: false, strategy: {}}
    pod: {hostNetwork: false, tolerations: [], serviceAccountName: a, volumes: [{name: v, emptyDir: {medium: ""}}]}
    container:
      env: [{name: A, value: ""}]
      resources: {requests: {}, limits: {cpu: 0.0001, memory: 1024Mi}}
      securityContext: {runAsUser: 0, allowPrivilegeEscalation: false}
      readinessProbe: {httpGet: {port: 80}, periodSeconds: 0}
  normalized:
    metadata: {labels: {empty: ""}}
    spec: {replicas: 0}
    pod: {serviceAccountName: a, volumes: [{name: v, emptyDir: {}}]}
    container: &container
      env: [{name: A}]
      resources: {limits: {cpu: 1m, memory: 1Gi}}
      securityContext: {runAsUser: 0, allowPrivilegeEscalation: false}
      readinessProbe: {httpGet: {port: 80}}
  stored:
    metadata: {labels: {empty: ""}}
    spec:
      replicas: 0
      progressDeadlineSeconds: 600
      revisionHistoryLimit: 10
      strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}
    pod:
      <<: &pod {dnsPolicy: ClusterFirst, restartPolicy: Always, schedulerName: default-scheduler, securityContext: {}, terminationGracePeriodSeconds: 30}
      serviceAccount: a
      serviceAccountName: a
      volumes: [{name: v, emptyDir: {}}]
    container:
      <<: [*container, &messages {terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}]
      imagePullPolicy: IfNotPresent
      readinessProbe: {httpGet: {port: 80, path: /, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}
- written:
    kind: StatefulSet
    spec:
      volumeClaimTemplates:
        - metadata: {name: d}
          spec: &claim {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          status: {}
    container: {image: "host:5000/app", resources: {}}
  normalized:
    kind: StatefulSet
    spec: {volumeClaimTemplates: [{metadata: {name: d}, spec: *claim}]}
    container: {image: "host:5000/app"}
  stored:
    kind: StatefulSet
    spec:
      replicas: 1
      serviceName: ""
      podManagementPolicy: OrderedReady
      revisionHistoryLimit: 10
      updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
      persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
      volumeClaimTemplates:
        - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d}, spec: {<<: *claim, volumeMode: Filesystem}, status: {phase: Pending}}
    pod: *pod
    container: {<<: *messages, image: "host:5000/app", imagePullPolicy: Always, resources: {}}
