"""A small extraction dataset of our own, in either layout."""

import io
import json

from PIL import Image

from tests.support.pdfs import page_with

SCHEMA = {
    "type": "object",
    "properties": {
        "number": {"type": "string"},
        "lines": {
            "type": "array",
            "items": {"type": "object", "properties": {"item": {"type": "string"}, "price": {"type": "number"}}},
        },
    },
}


def label(id_):
    return {"number": f"INV-{id_}", "lines": [{"item": "rope", "price": 4.5}, {"item": f"tar {id_}", "price": 12}]}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), "utf-8")


def document(name):
    id_, _, ending = name.partition(".")
    text = f"Invoice INV-{id_}: rope at 4.50, and tar {id_} at 12.00"
    if ending == "png":
        Image.new("L", (300, 200), len(id_)).save(picture := io.BytesIO(), "PNG")
        return picture.getvalue()
    return page_with(text).parent.tobytes(no_new_id=True) if ending == "pdf" else text.encode()


def in_docubench_layout(root, names):
    (root / "documents").mkdir(parents=True)
    for name in names:
        id_ = name.partition(".")[0]
        (root / "documents" / name).write_bytes(document(name))
        write_json(root / f"schemas/{id_}.json", SCHEMA)
        write_json(root / f"labels/{id_}.json", label(id_))
    return root


def in_longextract_layout(root, ids):
    for id_ in ids:
        cited = label(id_) | {"number": {"value": f"INV-{id_}", "citations": []}}
        write_json(root / id_ / "final_schema.json", SCHEMA)
        write_json(root / id_ / "ground_truth.json", [{"result": cited}])
        (root / id_ / "document.pdf").write_bytes(document(f"{id_}.pdf"))
    return root
