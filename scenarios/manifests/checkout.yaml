# One Deployment in every pool that is labelled as a store.
apiVersion: apps.openyurt.io/v1beta1
kind: YurtAppSet
metadata:
  name: checkout
spec:
  nodepoolSelector:
    matchLabels: {site: store}
  workload:
    workloadTemplate:
      deploymentTemplate:
        metadata:
          labels: {app: checkout}
        spec:
          replicas: 2
          selector:
            matchLabels: {app: checkout}
          template:
            metadata:
              labels: {app: checkout}
            spec:
              containers:
              - name: checkout
                image: shop/checkout:1.0
                resources:
                  requests: {cpu: 250m, memory: 128Mi}
