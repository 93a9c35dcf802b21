apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDB
metadata:
  name: db
spec:
  crVersion: 1.21.2
  image: mongo
  unsafeFlags: { replsetSize: true }
  upgradeOptions: { apply: disabled }
  replsets:
    - name: rs0
      size: 1
      arbiter: { enabled: true, size: 1 }
      volumeSpec:
        persistentVolumeClaim:
          resources:
            requests: { storage: 1Gi }
