# Claims are handed to drivers, those of the old built-in provisioners too, and wait for a driver to grow them.
source "$SCENARIO_DIR/words.bash"
trap '{ kubectl delete pods,pvc --all --wait=false; kubectl delete pv,storageclass -l "scenario=$NS" --wait=false; } >/dev/null 2>&1' EXIT
make '(("aws-ebs", "gce-pd", "azure-disk", "azure-file", "cinder", "vsphere-volume", "portworx-volume", "glusterfs", "host-path") as $name
    | (class($name) | .provisioner = "kubernetes.io/" + $name), claim($name; $name; "1Gi")),
  (class("grows") | .provisioner = "example.com/driver" | .allowVolumeExpansion = true), volume("grows"; "grows"; "1Gi"), (claim("grows"; "grows"; "1Gi") | .spec.volumeName = env.NS + "-grows"),
  (volume("ebs"; "x"; "1Gi") | del(.spec.csi) | .spec.awsElasticBlockStore.volumeID = "vol-1"), (claim("ebs"; "x"; "1Gi") | .spec.volumeName = env.NS + "-ebs"),
  (class("late") | .volumeBindingMode = "WaitForFirstConsumer"), (pod("early") | uses("late")), (claim("unclassed"; "x"; "9Gi") | del(.spec.storageClassName))'
await 'all(.items[]; .status.phase == "Bound")' pvc grows ebs
make 'claim("late"; "late"; "1Gi")'
k patch pvc grows -p '{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}'
await 'any(.items[]; .reason == "WaitForPodScheduled")' events
quiet
show '.items[] | [.metadata.name, .metadata.annotations, .status]' pvc
show '.items[] | [.metadata.name, .metadata.annotations, .metadata.finalizers]' pv -l "scenario=$NS"
told PersistentVolumeClaim
make 'class("default") | .metadata.annotations["storageclass.kubernetes.io/is-default-class"] = "true" | .provisioner = "example.com/driver"'
await .metadata.annotations pvc unclassed
show '[.spec.storageClassName, .metadata.annotations]' pvc unclassed
