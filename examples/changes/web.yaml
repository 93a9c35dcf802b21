# The next version of ../workloads/web.yaml, for `wherry plan -f examples/changes --from examples/workloads`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 4
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
      annotations:
        sim.wherry/start-after: 1s
        sim.wherry/stop-after: 1s
    spec:
      containers:
        - name: nginx
          image: nginx:1.29
          ports:
            - containerPort: 80
