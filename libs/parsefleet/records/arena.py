"""Many records in one block of memory. Made alone, each would take a block of its own, which is mostly empty."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from parsefleet.records.codec import Stored


def in_one_arena(shape: type[Stored], batches: Iterable[list[Stored]]) -> list[Stored]:
    """Copies, which take under half the memory. It is freed only once none of them is in use."""
    kept = _list_of(shape.DESCRIPTOR)()
    for batch in batches:
        kept.items.extend(batch)
    return list(kept.items)


@cache
def _list_of(item: Any) -> Any:
    package, field = f"lists.{item.full_name}", descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package, dependency=[item.file.name])
    file.message_type.add(name="List").field.add(
        name="items", number=1, label=field.LABEL_REPEATED, type=field.TYPE_MESSAGE, type_name=f".{item.full_name}"
    )
    added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(added.message_types_by_name["List"])
