# Ten pods of the storefront fit the cluster's own machines. Any more go to CCI, and are the first to be scaled in.
apiVersion: scheduling.cci.io/v2
kind: ScheduleProfile
metadata:
  name: storefront
spec:
  objectLabels:
    matchLabels: {app: storefront}
  strategy: localPrefer
  location:
    local: {maxNum: 10, scaleDownPriority: 1}
    cci: {scaleDownPriority: 5}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  replicas: 10
  strategy:
    rollingUpdate: {maxSurge: 4, maxUnavailable: 0}
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
      - name: storefront
        image: shop/storefront:1.0
        resources:
          requests: {cpu: "1", memory: 512Mi}
