from parsefleet import identity
from parsefleet.datasets.lineage import source_of
from parsefleet.datasets.pushed import read_pushed
from parsefleet.store import codec, open_store
from parsefleet.v1.run_pb2 import Dataset, Document, Manifest, PushedDataset, PushedPart
from parsefleet_scorer.admin.uploads import save_index
from parsefleet_scorer.monitoring.dataset_labels import DatasetLabels

SCHEMA = Document(id="schema", sha256=identity.sha256(b"schema"), common=True, size_bytes=1)


def dataset(location, files, origin=""):
    documents = [Document(id=name, sha256=identity.sha256(name.encode()), size_bytes=1) for name in files]
    return Dataset(location=location, origin=origin, digest=files, documents=[*documents, SCHEMA])


def test_a_dataset_keeps_its_label_as_it_grows_and_a_namesake_gets_another():
    runs = [
        (dataset("/ann/mine", "ab"), "tagged", "mine"),
        (dataset("/bob/mine", "ab"), "tagged", "mine#2"),
        (dataset("/ann/mine", "abc"), "tagged", "mine"),
        (dataset("/ann/mine", "cd"), "tagged", "mine"),
        (dataset("/ann/mine", "AB"), "scanned", "mine"),
        (dataset("store://mine@1", "ab", "/ann/mine"), "tagged", "mine"),
        (dataset("store://mine@2", "xy", "/ann/mine"), "tagged", "mine#3"),  # Another laptop has the same path.
        (dataset("store://mine@3", "xyz", "/ann/mine"), "tagged", "mine#3"),
        (dataset("store://mine@4", "ab", "/bob/mine"), "tagged", "mine#2"),
        (dataset("store://ours@1", "ab", "/bob/mine"), "tagged", "ours"),
        (dataset("/ann/mine#2", "ab"), "tagged", "mine#2#2"),
        (dataset("hf://ann/set@1", "ab"), "tagged", "set"),
        (dataset("hf://ann/set@2", "abc"), "tagged", "set"),
        (dataset("hf://bob/set@1", "ab"), "tagged", "set#2"),
    ]
    labels = DatasetLabels()
    for one, _, _ in runs:
        labels.note(one)
    found = labels.of(Manifest(run_id=str(n), dataset=one, split=split) for n, (one, split, _) in enumerate(runs))
    assert list(found.values()) == [label for _, _, label in runs]


def test_a_dataset_that_is_pushed_again_from_elsewhere_keeps_its_source(tmp_path):
    store = open_store(str(tmp_path))

    def push(origin, files):
        part = PushedPart(dataset=dataset(f"store://mine@{files}", files, origin))
        for document in part.dataset.documents:
            store.put(f"documents/{document.sha256}", b"x")
        index = PushedDataset(name="mine", version=files, origin=origin, parts=[part])
        save_index(store, codec.encode(index), replace=True)
        return source_of(read_pushed(store, "store://mine").parts[0].dataset)

    sources = [push("/ann/mine", "ab"), push("/bob/mine", "ab"), push("/ci/mine", "abc"), push("/bob/mine", "xy")]
    assert sources == ["/ann/mine"] * 3 + ["/bob/mine"]
