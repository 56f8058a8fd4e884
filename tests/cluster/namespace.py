"""A namespace of the cluster under test, as its administrator sees it."""

import contextlib
import json
import os
import re
import subprocess
from urllib.parse import urlencode

import yaml

from tests.support.needs import ROOT, wait_for

RELEASE = "parsefleet"
WEB_URL = "http://parsefleet.test"


class Namespace:
    def __init__(self, name, kubeconfig, folder):
        self.name, self.folder = name, folder
        self._environment = os.environ | {"KUBECONFIG": kubeconfig}

    def kubectl(self, *arguments, stdin=None):
        return self._run("kubectl", "--namespace", self.name, *arguments, stdin=stdin)

    def helm(self, *arguments):
        return self._run("helm", "--namespace", self.name, *arguments)

    def upgrade(self, values, chart=ROOT / "charts/parsefleet"):
        """Installs, or changes these values and keeps the rest. It returns once the old pods are gone.

        Their grace is short here, so one that is still stopping could be cut off while it buys a job.
        """
        path = self.folder / "values.yaml"
        path.write_text(yaml.safe_dump(values))
        notes = self.helm("upgrade", "--install", RELEASE, chart, "--reuse-values", "--values", path, "--wait")
        stopping = ("get", "pods", "--selector=!job-name", "--output=jsonpath={..deletionTimestamp}")
        wait_for(lambda: not self.kubectl(*stopping), 120, every=1)
        return notes

    def create(self, *objects):
        self.kubectl("create", "--filename=-", stdin=yaml.safe_dump_all(objects))

    def find(self, kind, selector):
        found = json.loads(self.kubectl("get", kind, "--selector", selector, "--output=json"))["items"]
        return [one for one in found if "deletionTimestamp" not in one["metadata"]]

    def pods(self, component):
        return [pod["metadata"]["name"] for pod in self.find("pods", f"app.kubernetes.io/component={component}")]

    def pods_of_job(self, job):
        return [pod["metadata"]["name"] for pod in self.find("pods", f"batch.kubernetes.io/job-name={job}")]

    def python(self, component, script):
        """Runs it in that service's pod, and returns the JSON that it prints."""
        return json.loads(self.kubectl("exec", "-i", self.pods(component)[0], "--", "python", "-", stdin=script))

    def http(self, pod, port, path, **query):
        url = f"/api/v1/namespaces/{self.name}/pods/{pod}:{port}/proxy/{path}?{urlencode(query)}"
        return json.loads(self.kubectl("get", "--raw", url))

    @contextlib.contextmanager
    def forwarded(self, service, port):
        """Gives an address on loopback that leads to a Service."""
        command = ["kubectl", "--namespace", self.name, "port-forward", f"service/{service}", f":{port}"]
        with subprocess.Popen(command, env=self._environment, stdout=subprocess.PIPE, text=True) as forward:
            try:
                yield re.search(r"127\.0\.0\.1:\d+", forward.stdout.readline())[0]
            finally:
                forward.kill()

    def kubeconfig_of(self, account):
        """With that service account's token, and no other right."""
        config = yaml.safe_load(self.kubectl("config", "view", "--minify", "--flatten"))
        config["users"][0]["user"] = {"token": self.kubectl("create", "token", account).strip()}
        config["contexts"][0]["context"]["namespace"] = self.name
        path = self.folder / f"{account}.kubeconfig"
        path.write_text(yaml.safe_dump(config))
        return path

    def _run(self, *command, stdin=None):
        done = subprocess.run(command, env=self._environment, input=stdin, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "would violate PodSecurity" not in done.stderr, done.stderr
        return done.stdout
