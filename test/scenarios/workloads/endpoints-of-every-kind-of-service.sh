# Endpoints and their slices for headless Services, named ports, unready addresses, and Services whose endpoints are made by hand.
# Since 1.34.
source "$SCENARIO_DIR/words.bash"
make 'def serves($port): tag("app"; "web") | on("node-0") | .spec.containers[0].ports = [{name: "http", containerPort: $port}];
  (pod("a") | serves(8080) | .spec += {hostname: "a", subdomain: "headless"}), (pod("b") | serves(9090)), (pod("c") | serves(8080) | note("ready"; "false")),
  (pod("portless") | tag("app"; "web") | on("node-1")), (pod("pending") | tag("app"; "web") | on("node-9")), (pod("done") | serves(8080) | .spec.restartPolicy = "Never")'
await '[.items[].status.phase] == ["Running", "Running", "Running", "Succeeded", "Pending", "Running"]' pods
make 'def web: {selector: {app: "web"}, ports: [{port: 80}]};
  (service("headless"; web + {clusterIP: "None"}) | tag("team"; "x")), service("no-ports"; web + {clusterIP: "None", ports: []}),
  service("named"; web + {ports: [{name: "web", port: 80, targetPort: "http", appProtocol: "http"}, {name: "dns", port: 53, protocol: "UDP"}]}),
  service("unready"; web + {publishNotReadyAddresses: true}), service("close"; web + {trafficDistribution: "PreferClose"}), service("same-node"; web + {trafficDistribution: "PreferSameNode"}),
  service("empty"; web + {selector: {app: "none"}}), service("alias"; web + {type: "ExternalName", externalName: "example.com"}), service("manual"; {ports: [{name: "db", port: 5432}]}),
  (object("v1"; "Endpoints"; "manual") | tag("team"; "y") | .metadata.annotations.note = "n" | .subsets = [{addresses: [{ip: "192.0.2.1", hostname: "one"}, {ip: "2001:db8::1"}], notReadyAddresses: [{ip: "192.0.2.2"}], ports: [{name: "db", port: 5432}]}])'
await '[.items[].metadata.labels["kubernetes.io/service-name"]] | unique | length >= 8' endpointslices
quiet
endpoints() {
  kubectl get endpoints "$@" -o json 2>/dev/null | jq -cS '.items[] | [.metadata | .name, .labels, .annotations.note],
    ([.subsets[]? | (.addresses, .notReadyAddresses) |= ([.[]? | del(.ip) | .targetRef |= .name] | sort) | .ports |= (. // [] | sort)] | sort[])' | mask
}
slices() {
  kubectl get endpointslices "$@" -o json | jq -cS '[.items[] | [(.metadata | .generateName, .labels, .annotations.note, .ownerReferences[0].kind), .addressType, (.ports | if . then sort_by(.name) else . end),
    (.endpoints | if . then map(del(.addresses) | .targetRef |= .name) | sort else . end)]] | sort[]' | mask
}
endpoints
slices
k patch service close -p '{"spec":{"selector":null}}'
k patch service manual -p '{"spec":{"selector":{"app":"none"}}}'
k delete service named
k delete endpoints empty
k label service headless team-
quiet
endpoints
slices -l 'kubernetes.io/service-name in (close, manual, named, headless)'
k describe service empty
k patch service unready -p '{"spec":{"type":"ExternalName","externalName":"example.com"}}'
k delete service same-node --cascade=orphan --timeout 20s
k delete service no-ports --cascade=foreground --timeout 20s
slices -l 'kubernetes.io/service-name in (unready, same-node, no-ports)'
