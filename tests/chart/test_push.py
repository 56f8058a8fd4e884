import shutil
import subprocess
from pathlib import Path

PUSH = Path(__file__).parents[2] / "docker/push"


def test_a_missing_helm_is_not_blamed_on_docker(tmp_path):
    for program in ("bash", "dirname", "true"):
        (tmp_path / program).symlink_to(shutil.which(program))
    environment = {"PATH": str(tmp_path), "DOCKER": "true"}
    result = subprocess.run([PUSH, "registry.invalid", "1"], env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "helm is not installed. It packages and publishes the chart.\n")
