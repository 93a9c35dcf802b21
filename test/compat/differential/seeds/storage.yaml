apiVersion: v1
kind: PersistentVolume
metadata: { name: csi }
spec:
  capacity: { storage: 1Gi }
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  storageClassName: fast
  volumeAttributesClassName: gold
  claimRef: { namespace: a, name: b }
  csi: { driver: csi.example.com, volumeHandle: a, controllerExpandSecretRef: { name: a, namespace: b } }
status: { phase: Bound, reason: Fine }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: local }
spec:
  capacity: { storage: 1Gi }
  accessModes: [ReadWriteOncePod]
  volumeMode: Block
  persistentVolumeReclaimPolicy: Recycle
  local: { path: /dev/sdb }
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: host, operator: In, values: [a] }] }] } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: bound }
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: fast
  volumeAttributesClassName: gold
  volumeName: csi
  selector: { matchLabels: { a: b } }
  resources: { requests: { storage: 1Gi } }
  dataSource: { apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a }
status:
  phase: Bound
  accessModes: [ReadWriteOnce]
  capacity: { storage: 1Gi }
  allocatedResources: { storage: 1Gi }
  allocatedResourceStatuses: { storage: NodeResizePending }
  currentVolumeAttributesClassName: gold
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: pending, annotations: { volume.beta.kubernetes.io/storage-class: slow } }
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 1Gi } }
  dataSourceRef: { apiGroup: example.com, kind: Backup, name: a }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: fast }
provisioner: csi.example.com
parameters: { type: ssd }
reclaimPolicy: Retain
allowVolumeExpansion: true
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{ matchLabelExpressions: [{ key: zone, values: [a, b] }] }]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: { name: gold }
driverName: csi.example.com
parameters: { iops: "3000" }
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: csi.example.com }
spec:
  {
    attachRequired: false,
    fsGroupPolicy: File,
    volumeLifecycleModes: [Ephemeral],
    tokenRequests: [{ audience: a, expirationSeconds: 600 }],
  }
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: { name: node-a }
spec: { drivers: [{ name: csi.example.com, nodeID: a, topologyKeys: [example.com/zone], allocatable: { count: 8 } }] }
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: { name: zone-a }
storageClassName: fast
capacity: 1Ti
nodeTopology: { matchLabels: { zone: a } }
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: { name: named }
spec: { attacher: csi.example.com, nodeName: node-a, source: { persistentVolumeName: csi } }
status: { attached: true, attachmentMetadata: { a: b }, detachError: { message: busy } }
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: { name: inline }
spec:
  attacher: csi.example.com
  nodeName: node-a
  source: { inlineVolumeSpec: { accessModes: [ReadWriteOnce], csi: { driver: csi.example.com, volumeHandle: a } } }
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: { name: gpu }
spec:
  selectors: [{ cel: { expression: "true" } }]
  config: [{ opaque: { driver: gpu.example.com, parameters: { a: b } } }]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: { name: gpus }
spec:
  devices:
    requests:
      - { name: one, exactly: { deviceClassName: gpu, allocationMode: ExactCount, count: 2 } }
      - { name: any, firstAvailable: [{ name: large, deviceClassName: gpu, allocationMode: All }] }
    constraints: [{ requests: [one, any/large], matchAttribute: example.com/numa }]
    config: [{ requests: [one], opaque: { driver: gpu.example.com, parameters: { a: b } } }]
status:
  allocation: { devices: { results: [{ request: one, driver: gpu.example.com, pool: a/b, device: gpu-0 }] } }
  reservedFor: [{ resource: pods, name: a, uid: "1" }]
  devices: [{ driver: gpu.example.com, pool: a/b, device: gpu-0 }]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: { name: gpus }
spec:
  metadata: { labels: { a: b } }
  spec: { devices: { requests: [{ name: one, exactly: { deviceClassName: gpu } }] } }
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: { name: node-a }
spec:
  driver: gpu.example.com
  nodeName: node-a
  pool: { name: a/b, generation: 1, resourceSliceCount: 1 }
  devices:
    - name: gpu-0
      attributes: { model: { string: large }, example.com/driver: { version: 1.2.3 } }
      capacity: { memory: { value: 16Gi } }
