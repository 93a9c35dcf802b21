apiVersion: samplecontroller.k8s.io/v1alpha1
kind: Foo
metadata:
  name: web
spec:
  deploymentName: web
  replicas: 3
