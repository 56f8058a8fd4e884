"""Prints an invoice's fields as JSON. It has a fault for the report to find: it drops the sign of a credit's total."""

import json
import re
import sys
from pathlib import Path


def find(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""


def line_item(quantity: str, description: str, amount: str) -> dict[str, object]:
    sign = -1 if amount.startswith(("-", "(")) else 1
    return {
        "description": description,
        "quantity": int(quantity),
        "amount": sign * float(re.sub(r"[^\d.]", "", amount)),
    }


if __name__ == "__main__":
    invoice = Path(sys.argv[1]).read_text("utf-8")
    fields = {
        "number": find(r"(A-\d+)", invoice),
        "date": find(r"Date: (.*)", invoice),
        "customer": find(r"Customer: (.*)", invoice),
        "order": find(r"Your order: (.*)", invoice) or None,
        "total": float(find(r"Total: \D*([\d,.]+)", invoice).replace(",", "")),
        "line_items": [line_item(*line) for line in re.findall(r"(\d+) x (.*): (.*)", invoice)],
    }
    print(json.dumps(fields))
