apiVersion: example.com/v1
kind: Database
metadata:
  name: db
spec:
  version: "1"
  storage: 1Gi
