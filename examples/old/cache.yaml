# Kubernetes stopped serving this version in 1.16. `wherry migrate examples/old` shows what has to change.
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata:
  name: cache
spec:
  template:
    metadata:
      labels:
        app: cache
    spec:
      containers:
        - name: memcached
          image: memcached:1.6
