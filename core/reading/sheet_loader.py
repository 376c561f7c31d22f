"""A program of its own, that turns a workbook on standard input into JSON on standard output.

A sheet is loaded as a full rectangle. A damaged file, or one stray cell far away, can make the
library ask for more memory than there is, which ends its process. That must not be the server.
"""

import io
import json
import sys
from contextlib import suppress
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum


def load(workbook: CalamineWorkbook, chosen: str, most_cells: int) -> list[dict[str, Any]]:
    """Every sheet's name, with the cells of the chosen one, or else of all that are visible."""
    sheets = []
    for facts in workbook.sheets_metadata:
        if facts.typ != SheetTypeEnum.WorkSheet:
            continue
        sheets.append(found := dict[str, Any](name=facts.name))
        if facts.name == chosen or (not chosen and facts.visible == SheetVisibleEnum.Visible):
            sheet = workbook.get_sheet_by_name(facts.name, load_merged_cells=False)
            too_large = (sheet.height - 1) * sheet.width > most_cells
            found["rows"] = sheet.to_python(nrows=50 if too_large else None)
            found |= {"top": (sheet.start or (0, 0))[0] + 1, "height": sheet.height}
    return sheets


def main(chosen: str, most_cells: int, most_bytes: int) -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows and macOS have no such limit.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
    try:
        sheets = load(
            CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read())), chosen, most_cells
        )
    except PasswordError:
        sheets = None
    sys.stdout.write(json.dumps(sheets, default=str))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
