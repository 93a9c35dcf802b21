# Members start one at a time, in order, and keep their names.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  replicas: 3
  serviceName: database
  selector:
    matchLabels:
      app: database
  template:
    metadata:
      labels:
        app: database
      annotations:
        sim.wherry/start-after: 1s
    spec:
      containers:
        - name: postgres
          image: postgres:17
