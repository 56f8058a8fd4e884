"""What runs beside the release: the stand-ins, and a Prometheus that finds pods by their annotations."""

import yaml

from tests.support.needs import ROOT

# No __init__.py, which would import every vendor's stand-in.
_STANDIN_FILES = [
    str(path.relative_to(ROOT / "tests"))
    for pattern in ("cluster/standins.py", "support/[a-z]*.py", "support/vendors/[a-z]*.py")
    for path in sorted((ROOT / "tests").glob(pattern))
]


def named(kind, name, api="v1", **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "labels": {"neighbour": name}}, **fields}


def standins(image, ports):
    data = {path.replace("/", "."): (ROOT / "tests" / path).read_text("utf-8") for path in _STANDIN_FILES}
    items = [{"key": path.replace("/", "."), "path": f"tests/{path}"} for path in _STANDIN_FILES]
    container = {
        "command": ["tini", "--", "python", "-m", "tests.cluster.standins"],
        "workingDir": "/files",
        "readinessProbe": {"tcpSocket": {"port": ports[-1]}, "periodSeconds": 1},
    }
    exposed = [{"name": f"p{port}", "port": port} for port in ports]
    return [
        named("ConfigMap", "standins", data=data),
        _pod("standins", image, container, [{"configMap": {"name": "standins", "items": items}}]),
        named("Service", "standins", spec={"selector": {"neighbour": "standins"}, "ports": exposed}),
    ]


def prometheus(image, namespace, rules):
    annotation = "__meta_kubernetes_pod_annotation_prometheus_io_"
    scrape = {
        "job_name": "pods",
        "kubernetes_sd_configs": [{"role": "pod", "namespaces": {"names": [namespace]}}],
        "relabel_configs": [
            {"source_labels": [f"{annotation}scrape"], "regex": "true", "action": "keep"},
            {
                "source_labels": ["__meta_kubernetes_pod_ip", f"{annotation}port"],
                "separator": ":",
                "target_label": "__address__",
            },
            {"source_labels": ["__meta_kubernetes_pod_name"], "target_label": "pod"},
        ],
    }
    config = {
        "global": {"scrape_interval": "3s", "evaluation_interval": "3s"},
        "scrape_configs": [scrape],
        "rule_files": ["/files/*.rules.yaml"],
    }
    rbac = "rbac.authorization.k8s.io"
    reading = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}]
    role = {"apiGroup": rbac, "kind": "Role", "name": "prometheus"}
    container = {"args": ["--config.file=/files/prometheus.yaml", "--storage.tsdb.path=/tmp/data"]}
    sources = [{"configMap": {"name": "prometheus"}}, {"configMap": {"name": rules}}]
    return [
        named("ConfigMap", "prometheus", data={"prometheus.yaml": yaml.safe_dump(config)}),
        named("ServiceAccount", "prometheus"),
        named("Role", "prometheus", f"{rbac}/v1", rules=reading),
        named("RoleBinding", "prometheus", f"{rbac}/v1", roleRef=role, subjects=[account("prometheus", namespace)]),
        _pod("prometheus", image, container, sources, serviceAccountName="prometheus"),
    ]


def mounted(config_map, path):
    """A component's values that mount a ConfigMap."""
    return {
        "extraVolumes": [{"name": config_map, "configMap": {"name": config_map}}],
        "extraVolumeMounts": [{"name": config_map, "mountPath": path}],
    }


def command_arms(extractor_folder, lab_folder):
    """The arms of the examples, with their programs in these folders."""
    arms = {}
    for example, folder in (("invoices", extractor_folder), ("lab", lab_folder)):
        for name, arm in yaml.safe_load((ROOT / "examples" / example / "arms.yaml").read_text())["arms"].items():
            arm["command"][1] = f"{folder}/{arm['command'][1]}"
            arms[name] = arm
    return arms


def account(name, namespace):
    return {"kind": "ServiceAccount", "name": name, "namespace": namespace}


def _pod(name, image, container, sources, **spec):
    container = container | {
        "name": name,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "volumeMounts": [{"name": "files", "mountPath": "/files"}, {"name": "tmp", "mountPath": "/tmp"}],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec |= {
        "containers": [container],
        "volumes": [{"name": "files", "projected": {"sources": sources}}, {"name": "tmp", "emptyDir": {}}],
        "securityContext": {"runAsNonRoot": True, "runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
    }
    return named("Pod", name, spec=spec)
