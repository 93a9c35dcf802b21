"""An operator that keeps a Deployment for each Website, with a finalizer, a retry, a timer and a webhook."""
import kopf
from kubernetes import client


@kopf.on.startup()
def configure(settings, **_):
    settings.posting.loggers = True
    keys = {"certfile": "cert.pem", "cafile": "cert.pem", "pkeyfile": "key.pem"}
    settings.admission.server = kopf.WebhookServer(addr="127.0.0.1", host="127.0.0.1", **keys)
    settings.admission.managed = "websites.example.com"


@kopf.on.validate("websites")
def limit(spec, **_):
    if spec.get("replicas", 0) > 5:
        raise kopf.AdmissionError("five at most")


@kopf.on.create("websites")
def created(name, namespace, spec, retry, **_):
    if retry == 0:
        raise kopf.TemporaryError("not yet", delay=1)
    labels = {"site": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}}
    deployment = {
        "metadata": {"name": name},
        "spec": {"replicas": spec["replicas"], "selector": {"matchLabels": labels}, "template": template},
    }
    kopf.adopt(deployment)
    client.AppsV1Api().create_namespaced_deployment(namespace, deployment)
    return {"attempts": retry + 1}


@kopf.on.update("websites", field="spec.replicas")
def scaled(name, namespace, new, **_):
    client.AppsV1Api().patch_namespaced_deployment_scale(name, namespace, {"spec": {"replicas": new}})


@kopf.timer("websites", interval=0.5, when=lambda status, **_: "created" in status)
def ready(name, namespace, **_):
    return client.AppsV1Api().read_namespaced_deployment(name, namespace).status.ready_replicas or 0


@kopf.on.delete("websites")
def deleted(name, namespace, **_):
    client.CoreV1Api().create_namespaced_config_map(namespace, {"metadata": {"name": f"{name}-archive"}})
