# Pods here are simulated, so no image is pulled. The annotations slow them down enough to watch a rollout:
#   kubectl set image deployment/web nginx=nginx:1.29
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
          image: nginx:1.28
          ports:
            - containerPort: 80
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
    - port: 80
