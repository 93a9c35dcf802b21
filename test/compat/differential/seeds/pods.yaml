apiVersion: v1
kind: Pod
metadata:
  name: containers
  labels: { app: web }
  annotations: { controller.kubernetes.io/pod-deletion-cost: "5" }
spec:
  restartPolicy: OnFailure
  terminationGracePeriodSeconds: 20
  activeDeadlineSeconds: 600
  nodeName: node-0
  readinessGates: [{ conditionType: example.com/gate }]
  resourceClaims: [{ name: gpu, resourceClaimName: shared }, { name: nic, resourceClaimTemplateName: nics }]
  volumes: [{ name: scratch, emptyDir: { sizeLimit: 1Gi } }, { name: disk, persistentVolumeClaim: { claimName: disk } }]
  initContainers:
    - { name: setup, image: busybox, resources: { requests: { cpu: 100m } } }
    - name: sidecar
      image: example.com:5000/proxy:1.2
      restartPolicy: Always
      ports: [{ name: admin, containerPort: 9901 }]
      resources: { limits: { cpu: 200m } }
      startupProbe: { grpc: { port: 9901 } }
  containers:
    - name: web
      image: nginx:latest
      imagePullPolicy: Always
      terminationMessagePolicy: File
      ports:
        - { name: http, containerPort: 80, hostPort: 8080, protocol: TCP }
        - { name: dns, containerPort: 53, hostPort: 53, hostIP: 192.0.2.1, protocol: UDP }
      envFrom: [{ prefix: A_, configMapRef: { name: settings } }, { secretRef: { name: keys } }]
      env:
        - { name: MODE, value: test }
        - { name: NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
        - { name: APP, valueFrom: { fieldRef: { fieldPath: "metadata.labels['app']" } } }
        - { name: CPU, valueFrom: { resourceFieldRef: { resource: limits.cpu, divisor: 1m } } }
        - { name: COLOR, valueFrom: { configMapKeyRef: { name: settings, key: color } } }
        - { name: KEY, valueFrom: { secretKeyRef: { name: keys, key: api } } }
      resources:
        limits: { cpu: "1", memory: 1Gi, example.com/fpga: "1", hugepages-2Mi: 4Mi }
        requests: { cpu: 500m, memory: 512Mi }
        claims: [{ name: gpu, request: large }, { name: nic }]
      resizePolicy: [{ resourceName: memory, restartPolicy: RestartContainer }]
      volumeMounts:
        - { name: scratch, mountPath: /a, subPath: a, mountPropagation: HostToContainer }
        - { name: scratch, mountPath: /b, subPathExpr: $(MODE), readOnly: true, recursiveReadOnly: Enabled }
      volumeDevices: [{ name: disk, devicePath: /dev/xvda }]
      livenessProbe:
        httpGet: { port: http, scheme: HTTPS, httpHeaders: [{ name: X-Probe, value: "1" }] }
        initialDelaySeconds: 3
        terminationGracePeriodSeconds: 5
      readinessProbe: { tcpSocket: { port: 80 }, successThreshold: 2 }
      lifecycle: { postStart: { exec: { command: ["true"] } }, preStop: { sleep: { seconds: 10 } } }
    - { name: logs, image: fluentd:1, ports: [{ containerPort: 24224 }] }
status:
  phase: Running
  hostIP: 192.0.2.1
  hostIPs: [{ ip: 192.0.2.1 }]
  podIP: 10.244.0.5
  podIPs: [{ ip: 10.244.0.5 }, { ip: "fd00::5" }]
  conditions:
    - { type: Initialized, status: "True" }
    - { type: Ready, status: "True", observedGeneration: 1 }
    - { type: example.com/gate, status: "True" }
  resourceClaimStatuses: [{ name: nic, resourceClaimName: nic-1 }]
  initContainerStatuses:
    - { name: setup, restartCount: 1, state: { terminated: { exitCode: 0, reason: Completed } } }
    - { name: sidecar, restartCount: 2, ready: true, started: true, state: { running: {} } }
  containerStatuses:
    - name: web
      ready: true
      restartCount: 4
      state: { running: {} }
      resources: {}
      lastState: { terminated: { exitCode: 1, finishedAt: "2001-01-01T00:00:00Z" } }
      user: { linux: { uid: 1, gid: 1, supplementalGroups: [1] } }
    - { name: logs, state: { terminated: { exitCode: 0, reason: Completed } } }
---
apiVersion: v1
kind: Pod
metadata:
  name: placement
  labels: { app: web, track: stable }
spec:
  containers: [{ name: main, image: app:1 }]
  schedulingGates: [{ name: example.com/quota }, { name: second }]
  nodeSelector: { disk: ssd, beta.kubernetes.io/os: linux }
  hostname: host
  subdomain: group
  dnsPolicy: None
  dnsConfig:
    { nameservers: [192.0.2.53], searches: [example.com., srv.example], options: [{ name: ndots, value: "2" }] }
  hostAliases: [{ ip: 192.0.2.7, hostnames: [a.example] }]
  imagePullSecrets: [{ name: registry }]
  tolerations:
    - { key: dedicated, operator: Equal, value: web, effect: NoSchedule }
    - { key: flaky, operator: Exists, effect: NoExecute, tolerationSeconds: 30 }
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      minDomains: 2
      nodeTaintsPolicy: Honor
      labelSelector: { matchLabels: { app: web } }
      matchLabelKeys: [track]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{ key: zone, operator: In, values: [a] }, { key: cores, operator: Gt, values: ["4"] }]
            matchFields: [{ key: metadata.name, operator: NotIn, values: [node-1] }]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {
            weight: 10,
            preference: { matchExpressions: [{ key: beta.kubernetes.io/arch, operator: In, values: [arm64] }] },
          }
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: zone
          namespaces: [other]
          namespaceSelector: { matchLabels: { team: a } }
          labelSelector: { matchExpressions: [{ key: tier, operator: Exists }] }
          matchLabelKeys: [app]
          mismatchLabelKeys: [track]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - { weight: 100, podAffinityTerm: { topologyKey: host, labelSelector: { matchLabels: { app: web } } } }
---
apiVersion: v1
kind: Pod
metadata:
  name: security
  annotations:
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
    container.seccomp.security.alpha.kubernetes.io/main: localhost/profiles/a
    container.apparmor.security.beta.kubernetes.io/other: localhost/strict
spec:
  os: { name: linux }
  hostUsers: false
  shareProcessNamespace: true
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    supplementalGroupsPolicy: Strict
    seLinuxChangePolicy: Recursive
    seccompProfile: { type: RuntimeDefault }
    appArmorProfile: { type: RuntimeDefault }
    sysctls: [{ name: net.core.somaxconn, value: "1024" }, { name: kernel.shm_rmid_forced, value: "1" }]
  containers:
    - name: main
      image: app:1
      securityContext:
        runAsUser: 1
        procMount: Unmasked
        privileged: false
        allowPrivilegeEscalation: false
        capabilities: { add: [NET_ADMIN], drop: [ALL] }
        seccompProfile: { type: Localhost, localhostProfile: profiles/a }
        appArmorProfile: { type: Localhost, localhostProfile: a }
    - { name: other, image: app:1 }
status:
  phase: Pending
  nominatedNodeName: node-1
  containerStatuses:
    - { name: main, state: { waiting: { reason: ImagePullBackOff } } }
    - { name: other, state: { terminated: { exitCode: 137, signal: 9 } } }
---
apiVersion: v1
kind: Pod
metadata: { name: windows }
spec:
  os: { name: windows }
  hostNetwork: true
  securityContext:
    { windowsOptions: { hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM', gmsaCredentialSpecName: web } }
  initContainers: [{ name: first, image: app:1 }, { name: second, image: app:1 }]
  containers:
    - {
        name: main,
        image: app:1,
        ports: [{ containerPort: 80 }],
        securityContext: { windowsOptions: { hostProcess: true } },
      }
status:
  phase: Pending
  initContainerStatuses:
    - { name: first, state: { terminated: { exitCode: 0 } } }
    - { name: second, restartCount: 3, state: { waiting: { reason: CrashLoopBackOff } } }
---
apiVersion: v1
kind: Pod
metadata: { name: pod-level }
spec:
  resources: { limits: { cpu: "2", memory: 2Gi }, requests: { cpu: "1" } }
  containers: [{ name: main, image: app:1, resources: { limits: { cpu: "1" }, requests: { memory: 1Gi } } }]
---
apiVersion: v1
kind: Pod
metadata: { name: debugged }
spec:
  volumes: [{ name: scratch }]
  containers: [{ name: main, image: app:1, resources: { limits: { cpu: "1", memory: 1Gi } } }]
  ephemeralContainers:
    - { name: debug, image: busybox, targetContainerName: main, volumeMounts: [{ name: scratch, mountPath: /s }] }
---
apiVersion: v1
kind: Pod
metadata: { name: files }
spec:
  containers: [{ name: main, image: app:1, volumeMounts: [{ name: all, mountPath: /all }] }]
  volumes:
    - { name: host, hostPath: { path: /var/log, type: Directory } }
    - {
        name: secret,
        secret: { secretName: keys, defaultMode: 256, items: [{ key: a, path: a, mode: 256 }, { key: b, path: b }] },
      }
    - { name: config, configMap: { name: settings, items: [{ key: a, path: dir/a }, { key: b, path: dir }] } }
    - name: facts
      downwardAPI:
        items:
          - { path: labels, fieldRef: { fieldPath: metadata.labels } }
          - {
              path: memory,
              mode: 256,
              resourceFieldRef: { containerName: main, resource: limits.memory, divisor: 1Mi },
            }
    - name: all
      projected:
        sources:
          - secret: { name: keys, items: [{ key: a, path: a }] }
          - configMap: { name: settings, items: [{ key: b, path: b }] }
          - downwardAPI: { items: [{ path: name, fieldRef: { fieldPath: metadata.name } }] }
          - serviceAccountToken: { path: token, expirationSeconds: 3600 }
    - { name: csi, csi: { driver: csi.example.com, nodePublishSecretRef: { name: keys } } }
    - name: own
      ephemeral:
        volumeClaimTemplate:
          metadata: { labels: { a: b } }
          spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: PodTemplate
metadata: { name: drivers }
template:
  metadata: { labels: { app: disks }, annotations: { scheduler.alpha.kubernetes.io/critical-pod: "" } }
  spec:
    serviceAccount: builder
    priorityClassName: high
    preemptionPolicy: Never
    runtimeClassName: sandbox
    overhead: { cpu: 100m, memory: 10Mi }
    containers: [{ name: main, image: app:1 }]
    volumes:
      - { name: gce, gcePersistentDisk: { pdName: a, partition: 1 } }
      - { name: aws, awsElasticBlockStore: { volumeID: a, partition: 1 } }
      - { name: git, gitRepo: { repository: a, directory: b } }
      - { name: nfs, nfs: { server: a, path: /b } }
      - name: iscsi
        iscsi:
          { targetPortal: a, iqn: "iqn.2001-04.com.example:a", lun: 1, chapAuthSession: true, secretRef: { name: a } }
      - { name: gluster, glusterfs: { endpoints: a, path: b } }
      - { name: rbd, rbd: { monitors: [a], image: b } }
      - { name: flex, flexVolume: { driver: a/b, options: { a: b } } }
      - { name: cinder, cinder: { volumeID: a, secretRef: { name: a } } }
      - { name: ceph, cephfs: { monitors: [a] } }
      - { name: flocker, flocker: { datasetName: a } }
      - { name: fc, fc: { targetWWNs: [a], lun: 1 } }
      - { name: file, azureFile: { secretName: a, shareName: b } }
      - { name: vsphere, vsphereVolume: { volumePath: a } }
      - { name: quobyte, quobyte: { registry: "a:1", volume: b, tenant: c } }
      - { name: azure, azureDisk: { diskName: a, diskURI: "https://a.example/b" } }
      - { name: photon, photonPersistentDisk: { pdID: a } }
      - { name: portworx, portworxVolume: { volumeID: a } }
      - { name: scaleio, scaleIO: { gateway: a, system: b, volumeName: c, secretRef: { name: a } } }
      - { name: storageos, storageos: { volumeName: a, volumeNamespace: b, secretRef: { name: a } } }
---
since: 33
apiVersion: v1
kind: Pod
metadata: { name: relaxed-search }
spec:
  containers: [{ name: main, image: app:1 }]
  dnsConfig: { searches: [_srv.example, "."] }
