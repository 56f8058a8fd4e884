import base64
import gzip
import json
import re


def evidence_of(html):
    blobs = re.findall(r'id="evidence-\d+">([^<]*)', html)
    return [json.loads(gzip.decompress(base64.b64decode(blob))) for blob in blobs]
