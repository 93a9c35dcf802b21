# Starts upstream on the nodes of ./cluster: its control plane, kubelet and kube-proxy, and CoreDNS.
server=$(address 0) shared=/run/shared

openssl genrsa -out $shared/sa.key 2048 2>/dev/null
for name in ca front-proxy-client; do
  openssl req -x509 -newkey rsa:2048 -nodes -subj "/CN=$name" -keyout $shared/$name.key -out $shared/$name.crt 2>/dev/null
done
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=apiserver -keyout $shared/apiserver.key -out $shared/apiserver.crt \
  -addext "subjectAltName=IP:$server,IP:10.96.0.1,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local" 2>/dev/null
echo admin-token,admin,admin,system:masters >$shared/tokens.csv
cat >"$KUBECONFIG" <<YAML
---
{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}],
  clusters: [{name: c, cluster: {server: "https://$server:6443", certificate-authority: $shared/apiserver.crt}}],
  users: [{name: c, user: {token: admin-token}}]}
YAML
launch 0 etcd etcd --data-dir /var/lib/etcd --unsafe-no-fsync
# The watch cache needs progress requests, which etcd 3.4.16 lacks.
launch 0 kube-apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$server" --watch-cache=false \
  --tls-cert-file $shared/apiserver.crt --tls-private-key-file $shared/apiserver.key \
  --token-auth-file $shared/tokens.csv --client-ca-file $shared/ca.crt --authorization-mode RBAC --allow-privileged \
  --service-cluster-ip-range 10.96.0.0/16 --kubelet-preferred-address-types InternalIP \
  --service-account-key-file $shared/sa.key --service-account-signing-key-file $shared/sa.key \
  --service-account-issuer https://kubernetes.default.svc.cluster.local \
  --proxy-client-cert-file $shared/front-proxy-client.crt --proxy-client-key-file $shared/front-proxy-client.key \
  --requestheader-client-ca-file $shared/front-proxy-client.crt --requestheader-username-headers X-Remote-User \
  --requestheader-group-headers X-Remote-Group --requestheader-extra-headers-prefix X-Remote-Extra-
await kubectl get namespace default
launch 0 kube-controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false \
  --service-account-private-key-file $shared/sa.key --root-ca-file $shared/apiserver.crt \
  --cluster-signing-cert-file $shared/ca.crt --cluster-signing-key-file $shared/ca.key
launch 0 kube-scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false
printf '.:53 {\n bind %s\n kubernetes cluster.local in-addr.arpa {\n kubeconfig %s c\n pods insecure\n ttl 5\n }\n}\n' \
  "$server" "$KUBECONFIG" >$shared/Corefile
launch 0 coredns coredns -conf $shared/Corefile

cat >$shared/kubelet.yaml <<YAML
---
{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, failSwapOn: false, oomScoreAdj: 0,
  cgroupsPerQOS: false, enforceNodeAllocatable: [], clusterDNS: [$server], clusterDomain: cluster.local, resolvConf: "",
  authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}, authorization: {mode: AlwaysAllow}}
YAML
for node in 0 1; do
  other=$((1 - node))
  on $node tee /var/lib/node/cni/10.conflist >/dev/null <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "isDefaultGateway": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.42.$node.0/24"}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
JSON
  on $node ip route add 10.42.$other.0/24 via "$(address $other)"
  on $node sysctl -q net.ipv4.ip_forward=1
  # A kubelet sets these for the whole machine. It is given files in their place.
  for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_max{keys,bytes}; do
    on $node sh -ec 'cat /proc/sys/$0 >$1; mount --bind $1 /proc/sys/$0' $setting "/var/lib/node/${setting//\//.}"
  done
  launch $node kubelet kubelet --config $shared/kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip "$(address $node)"
  launch $node kube-proxy kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode nftables --cluster-cidr 10.42.0.0/16 \
    --oom-score-adj 0 --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
done
