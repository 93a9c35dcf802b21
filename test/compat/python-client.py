"""Lists, watches and edits through the official Python client, and prints what it saw."""
from kubernetes import client, config, dynamic, watch

config.load_kube_config()
core, apps = client.CoreV1Api(), client.AppsV1Api()
print("nodes", len(core.list_node().items))

apps.patch_namespaced_deployment("web", "default", {"spec": {"replicas": 2}})
for event in watch.Watch().stream(apps.list_namespaced_deployment, "default", timeout_seconds=30):
    if event["object"].status.ready_replicas == 2:
        print("ready", event["object"].metadata.name)
        break

settings = core.create_namespaced_config_map("default", client.V1ConfigMap(metadata={"name": "settings"}))
settings.data = {"mode": "edited"}
core.replace_namespaced_config_map("settings", "default", settings)
config_maps = dynamic.DynamicClient(client.ApiClient()).resources.get(api_version="v1", kind="ConfigMap")
print("mode", config_maps.get(name="settings", namespace="default").data.mode)
print("delete", core.delete_namespaced_config_map("settings", "default").status)
print("pods", {pod.status.phase for pod in core.list_namespaced_pod("default", label_selector="app=web").items if not pod.metadata.deletion_timestamp})
