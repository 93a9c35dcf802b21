# Percona's operator reads its own image from the pod that $HOSTNAME names.
apiVersion: v1
kind: Pod
metadata:
  name: operator
spec:
  containers:
    - { name: operator, image: operator }
