"""Fills the chart's empty Secrets with random values, once. The chart runs it as a Job.

So a render holds no secret and never changes, which Argo CD needs. A key that has a value is never replaced.
"""

import base64
import json
import secrets
import sys
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from parsefleet.errors import ParsefleetError
from parsefleet.kube.api import Cluster, Json
from parsefleet.kube.own_cluster import OwnCluster
from parsefleet.logs import log_event, log_problem, start_logging

_VALID_FOR = timedelta(days=3650)
_CLOCK_SKEW = timedelta(hours=1)


def fill(cluster: Cluster, wanted: Json) -> None:
    """Gives a Secret what it lacks. `wanted` has its `name`, its `keys` and, for a certificate, its `dnsName`."""
    secret = cluster.get("secrets", wanted["name"])
    data = secret.setdefault("data", {})
    missing = [key for key in wanted["keys"] if not data.get(key)]
    if not missing:
        return
    if "dnsName" in wanted:
        made = make_certificate(wanted["dnsName"])
    else:
        made = {key: secrets.token_hex(20).encode() for key in missing}
    data |= {key: base64.b64encode(value).decode() for key, value in made.items()}
    cluster.replace("secrets", secret)
    log_event("secret_filled", secret=wanted["name"], keys=sorted(made))


def make_certificate(dns_name: str) -> dict[str, bytes]:
    """Returns a TLS Secret's files. The authority's key is dropped, so it can sign nothing else."""
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer, now = _name(f"{dns_name} CA"), datetime.now(UTC)

    def sign(subject: x509.Name, owner: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType) -> bytes:
        builder = x509.CertificateBuilder(
            issuer, subject, owner.public_key(), x509.random_serial_number(), now - _CLOCK_SKEW, now + _VALID_FOR
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(authority_key, hashes.SHA256()).public_bytes(Encoding.PEM)

    names = x509.SubjectAlternativeName([x509.DNSName(dns_name)])
    return {
        "ca.crt": sign(issuer, authority_key, x509.BasicConstraints(ca=True, path_length=0)),
        "tls.crt": sign(_name(dns_name), key, names, x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])),
        "tls.key": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
    }


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def main(plan: str) -> None:
    """Fills each Secret of a JSON list."""
    start_logging("secrets")
    try:
        cluster = OwnCluster()
        for wanted in json.loads(plan):
            fill(cluster, wanted)
    except ParsefleetError as error:
        log_problem("secrets_not_filled", str(error))
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main(sys.argv[1])
