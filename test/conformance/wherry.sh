# Starts Wherry on the nodes of ./cluster. It runs from a copy, so that a build does not disturb it.
cp -r "$here/../../dist" "$LOGS/dist"
wherry=(node "$LOGS/dist/wherry.js")
flags=(--runtime cri --cni-conf-dir /var/lib/node/cni --data-dir /var/lib/node/data)

launch 0 wherry "${wherry[@]}" up "${flags[@]}" --listen "$(address 0):6443" --kubeconfig "$KUBECONFIG" --no-addons
await kubectl get node node-0
read -ra join < <("${wherry[@]}" token create)
launch 1 wherry "${wherry[@]}" "${join[@]:1}" "${flags[@]}"
