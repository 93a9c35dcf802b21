# What kubectl learns of a custom resource from discovery and OpenAPI: explanations, versions, categories, apply.
group=a-$NS.example.com crd=ropes.a-$NS.example.com
jq -n --arg group "$group" '{type: "object", properties: {spec: {type: "object", description: "What is wanted.", required: ["length"], properties: {
    length: {type: "integer", description: "In metres."}, fibre: {type: "string", enum: ["hemp", "nylon"], default: "hemp"},
    port: {"x-kubernetes-int-or-string": true}, knots: {type: "array", items: {type: "string"}}}}}} as $schema |
  {apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: {name: "ropes.\($group)"},
  spec: {group: $group, scope: "Namespaced", names: {kind: "Rope", plural: "ropes", categories: ["rigging"]}, versions: [
    {name: "v1beta1", served: true, storage: false, deprecated: true, selectableFields: [{jsonPath: ".spec.fibre"}], schema: {openAPIV3Schema: $schema}},
    {name: "v1", served: true, storage: true, selectableFields: [{jsonPath: ".spec.fibre"}], schema: {openAPIV3Schema: $schema}}]}}' >crd.json
rope() { jq -n --arg version "$group/$1" --argjson spec "$2" '{apiVersion: $version, kind: "Rope", metadata: {name: "one"}, spec: $spec}'; }
k create -f crd.json
for _ in {1..100}; do kubectl explain "$crd" &>/dev/null && kubectl explain "$crd" -o plaintext-openapiv2 &>/dev/null && break; sleep 0.2; done
k explain ropes.spec --api-version "$group/v1"
k explain ropes.spec --api-version "$group/v1" -o plaintext-openapiv2
k api-resources --api-group "$group" -o wide
table apiservice "v1.$group" "v1beta1.$group"
rope v1beta1 '{"length": 3, "knots": ["reef"]}' | k apply -f -
rope v1 '{"length": 4}' | k apply -f -
rope v1 '{"length": 5}' | k apply --server-side --field-manager other -f - | head -2
show '[.apiVersion, .metadata.generation, .spec]' "ropes.v1.$group" one
table rigging
table "$crd" --field-selector spec.fibre=nylon
k patch "$crd" one -p '{"spec":{"length":6}}'
k delete crd "$crd"
