apiVersion: example.com/v1
kind: Database
metadata:
  name: db
spec:
  version: "2"
  storage: 2Gi
