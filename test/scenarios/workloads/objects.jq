# Builders of small objects, for `make` in words.bash.
def object($version; $kind; $name): {apiVersion: $version, kind: $kind, metadata: {name: $name}};
def tag($key; $value): .metadata.labels[$key] = $value;
def note($key; $value): .metadata.annotations["sim.wherry/" + $key] = $value;
def app($name): {matchLabels: {app: $name}};
def hostname: "kubernetes.io/hostname";
def zone: "topology.kubernetes.io/zone";

def container($name; $requests): {name: $name, image: "app:1", resources: {requests: $requests}};
def pod($name): object("v1"; "Pod"; $name) | .spec.containers = [{name: "main", image: "app:1"}];
def requests($amounts): .spec.containers[0].resources.requests = $amounts;
def limits($amounts): .spec.containers[0].resources.limits = $amounts;
def on($node): .spec.nodeSelector[hostname] = $node;
def uses($claim): .spec.volumes += [{name: "v\(.spec.volumes | length)", persistentVolumeClaim: {claimName: $claim}}];

# Classes and volumes have no namespace, so their names start with the scenario's, which is also a label.
def global($version; $kind; $name): object($version; $kind; "\(env.NS)-\($name)") | tag("scenario"; env.NS);
def priority($name; $value): global("scheduling.k8s.io/v1"; "PriorityClass"; $name) | .value = $value;
def ranked($name): .spec.priorityClassName = "\(env.NS)-\($name)";
def class($name): global("storage.k8s.io/v1"; "StorageClass"; $name) | .provisioner = "kubernetes.io/no-provisioner";
def volume($name; $class; $size): global("v1"; "PersistentVolume"; $name)
  | .spec = {storageClassName: "\(env.NS)-\($class)", capacity: {storage: $size}, accessModes: ["ReadWriteOnce"], csi: {driver: "example.com", volumeHandle: $name}};
def claim($name; $class; $size): object("v1"; "PersistentVolumeClaim"; $name)
  | .spec = {storageClassName: "\(env.NS)-\($class)", accessModes: ["ReadWriteOnce"], resources: {requests: {storage: $size}}};

def budget($name; $spec): object("policy/v1"; "PodDisruptionBudget"; $name) | .spec = $spec;
def service($name; $spec): object("v1"; "Service"; $name) | .spec = $spec;
def workload($kind; $name): object("apps/v1"; $kind; $name)
  | .spec = {selector: app($name), template: (pod($name) | {metadata: {labels: {app: $name}}, spec})};
