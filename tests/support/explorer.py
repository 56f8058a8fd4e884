import base64
import gzip
import json
import re


def data_of(html):
    return json.loads(re.search(r'id="data">([^<]*)', html)[1])


def parts_of(html):
    """The parts that a file holds, by name."""
    found = re.findall(r'id="part-([\w-]+)">([^<]*)', html)
    return {name: json.loads(gzip.decompress(base64.b64decode(packed))) for name, packed in found}


def evidence_of(html):
    """The evidence that a file holds, in the order of its cases."""
    data, parts = data_of(html), parts_of(html)
    names = [case["part"] for lane in data.get("lanes", [data]) for case in lane["cases"]]
    return [parts[name] for name in names if name in parts]
