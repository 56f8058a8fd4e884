"""The Job that fills the chart's Secrets. The cluster's tests install with it."""

import base64
from types import SimpleNamespace

from cryptography import x509

from parsefleet_jobs.kube.fill_secrets import fill


def filled(data, **wanted):
    """The data of each write to a Secret that had this."""
    written = []
    secret = {"data": data} if data else {}
    cluster = SimpleNamespace(get=lambda *_: secret, replace=lambda _, body: written.append(body["data"]))
    fill(cluster, {"name": "ours", **wanted})
    return written


def test_only_missing_keys_are_filled_and_each_at_random():
    (data,) = filled({"kept": "b2xk"}, keys=["kept", "first", "second"])
    assert (data["kept"], len(base64.b64decode(data["first"]))) == ("b2xk", 40)
    assert data["first"] != data["second"]
    assert filled(data, keys=list(data)) == []


def test_a_certificate_is_made_whole():
    (data,) = filled({"ca.crt": "b2xk"}, keys=["ca.crt", "tls.crt", "tls.key"], dnsName="ours")
    authority, ours = (x509.load_pem_x509_certificate(base64.b64decode(data[key])) for key in ("ca.crt", "tls.crt"))
    ours.verify_directly_issued_by(authority)
    assert list(ours.extensions.get_extension_for_class(x509.SubjectAlternativeName).value) == [x509.DNSName("ours")]
