"""Evaluates queries with Prometheus's own engine."""

import json
import subprocess

from tests.support.needs import need_program


def promtool(*arguments):
    result = subprocess.run([need_program("promtool"), *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def selector(sample, **more):
    labels = ", ".join(f"{name}={json.dumps(value)}" for name, value in (sample.labels | more).items() if value)
    return f"{sample.name}{{{labels}}}"


def assert_all_hold(folder, series, claims, minute):
    """`series` gives each one's values, a minute apart. A claim is a query, which holds if it returns anything."""
    one = [{"labels": "{}", "value": 1}]
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": " ".join(map(str, values))} for name, values in series.items()],
        "promql_expr_test": [
            {"expr": f"group({claim})", "eval_time": f"{minute}m", "exp_samples": one} for claim in claims
        ],
    }
    (folder / "claims.yaml").write_text(json.dumps({"tests": [test]}))
    promtool("test", "rules", folder / "claims.yaml")
