apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: ray
spec:
  headGroupSpec:
    template:
      spec:
        containers: [{ name: head, image: ray }]
  workerGroupSpecs:
    - groupName: small
      replicas: 2
      minReplicas: 0
      maxReplicas: 5
      template:
        spec:
          containers: [{ name: worker, image: ray }]
