"""Joins JavaScript modules, for a page that holds all that it needs."""

import re
from collections.abc import Iterable
from pathlib import Path


def joined_script(files: Iterable[Path]) -> str:
    """Joins modules into one script, without their imports, exports and JSDoc. So their top-level names must differ.

    main.js starts the page, so it comes last.
    """
    in_order = sorted(files, key=lambda file: file.stem == "main")
    text = "\n".join(file.read_text("utf-8") for file in in_order)
    text = re.sub(r"(?m)^import \{[^}]*\} from .*\n|^export ", "", text)
    return re.sub(r"(?s) */\*\*.*?\*/\n?", "", text)
