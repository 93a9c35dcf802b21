# An in-tree volume counts toward the limit of the CSI driver that replaced it, whatever the CSINode says of migration.
source "$SCENARIO_DIR/words.bash"
trap '{ kubectl delete pods,pvc --all --wait=false; kubectl delete pv,csinode,storageclass -l "scenario=$NS" --wait=false; } >/dev/null 2>&1' EXIT
drivers='["ebs.csi.aws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com", "cinder.csi.openstack.org", "pxd.portworx.com", "csi.vsphere.vmware.com"]'
plugins='(["aws-ebs", "gce-pd", "azure-disk", "cinder", "portworx-volume", "vsphere-volume"] | map("kubernetes.io/" + .) | join(","))'
make '("node-0", "node-1") as $node | {apiVersion: "storage.k8s.io/v1", kind: "CSINode",
  metadata: {name: $node, labels: {scenario: env.NS},
    annotations: (if $node == "node-0" then {"storage.alpha.kubernetes.io/migrated-plugins": '"$plugins"'} else {} end)},
  spec: {drivers: ('"$drivers"' | map({name: ., nodeID: $node, allocatable: {count: 1}}))}}'
sources='def sources($id): {aws: {awsElasticBlockStore: {volumeID: "vol-\($id)"}}, gce: {gcePersistentDisk: {pdName: $id}},
  azure: {azureDisk: {diskName: $id, diskURI: "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/\($id)", kind: "Managed"}},
  cinder: {cinder: {volumeID: $id}}, portworx: {portworxVolume: {volumeID: $id}}, vsphere: {vsphereVolume: {volumePath: "[store] \($id).vmdk"}}};
  def inline($source): .spec.volumes = [{name: "data"} + $source];'

echo "# volumes in the pod"
make "$sources"' sources("a") | to_entries[] as $each | pod("first-\($each.key)") | inline($each.value) | on("node-0")'
placed >/dev/null
make "$sources"' (sources("b") | to_entries[] as $each | pod("second-\($each.key)") | inline($each.value) | on("node-0")),
  (("a", "b") as $id | pod("unmigrated-\($id)") | inline(sources($id).aws) | on("node-1"))'
placed

echo "# persistent volumes, of which two are the disk that the node has"
make "$sources"' {same: {awsElasticBlockStore: {volumeID: "aws://zone-a/vol-a"}}, csi: {csi: {driver: "ebs.csi.aws.com", volumeHandle: "vol-a"}}, other: sources("c").aws}
  | to_entries[] as $each | (volume($each.key; $each.key; "1Gi") | del(.spec.csi, .spec.hostPath, .spec.nfs) | .spec += $each.value), claim($each.key; $each.key; "1Gi")'
await 'all(.items[]; .status.phase == "Bound")' pvc
make '("same", "csi", "other") as $name | pod("bound-\($name)") | .metadata.labels.part = "bound" | uses($name) | on("node-0")'
placed -l part=bound

echo "# a claim that has no volume yet"
make '{apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: {name: "\(env.NS)-late", labels: {scenario: env.NS}},
    provisioner: "kubernetes.io/aws-ebs", volumeBindingMode: "WaitForFirstConsumer"},
  (claim("late"; "late"; "1Gi") | .spec.storageClassName = "\(env.NS)-late")'
await .status.phase pvc late
make 'pod("late") | .metadata.labels.part = "late" | uses("late") | on("node-0")'
placed -l part=late
