"""A round as text, in the order of time, from which to find the cause of a breach."""

import json

from tests.support.soak.history import is_whole, values


def timeline(writes, purchases, processes, fault_times):
    events = [(one.sent_at, f"{one.sender.name} writes {one.key} {_outcome(one)} {_content(one)}") for one in writes]
    for one in purchases:
        what = f"{one.place} {one.job.id if one.job else 'call'} of {one.run.id} {one.document[:8]}"
        events.append((one.opened_at, f"{one.sender.name} opens {what}{', spoiled' if one.spoiled else ''}"))
        if one.closed_at:
            events.append((one.closed_at, f"closed: {what}"))
    events += [(one.killed_at, f"killed: {one.name}") for one in processes if one.killed_at]
    events += [(at, f"fault: {fault}") for at, fault in fault_times]
    return "".join(f"{at:.3f} {text}\n" for at, text in sorted(events))


def _outcome(write):
    return f"(confirmed at {write.stored_at:.3f})" if write.stored_at else "(never confirmed)"


def _content(write):
    is_record = ".json" in write.key and not any(name in write.key for name in ("/exchanges/", "/report", "/texts/"))
    if is_record and write.data is not None and is_whole(write.key, write.data):
        return json.dumps(values(write.key, write.data))
    return ""
