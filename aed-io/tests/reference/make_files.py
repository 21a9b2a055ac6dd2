"""Writes the small binary files in ../files with openpyxl, pyarrow and NumPy."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.styles import Font

FILES = Path(__file__).parent.parent / "files"


def workbook() -> None:
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["Exported on a Monday"])
    sheet = book.create_sheet("Rows & labels")
    rows: list[list[object]] = [
        ["Spring survey"],
        [],
        ["ID", "Text", "Label", "Length"],
        [1, "too\nloud", "noise", "=LEN(B4)"],
        [],
        [2, "cold, again", "heating"],
        [3, "no idea", None, 7],
    ]
    for row in rows:
        sheet.append(row)
    sheet["C6"].font = Font(bold=True)
    book.save(FILES / "survey.xlsx")


def parquet() -> None:
    names = {"names": ["O", "B-PER", "I-PER", "B-LOC"], "_type": "ClassLabel"}
    features = {"ner_tags": {"feature": names, "_type": "Sequence"}}
    table = pa.table(
        {
            "weight": [0.5, None, 2.0],
            "tokens": [["Ada", "Byron", "left"], ["in", "Oslo"], ["Bo", "came"]],
            "ner_tags": [[1, 2, 0], [0, 3], [1, 0]],
        },
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    pq.write_table(table, FILES / "entities.parquet", row_group_size=2, compression="zstd")


def arrays() -> None:
    values = np.array([[0.25, 0.75], [1.0, 0.0], [0.5, 0.5]])
    np.save(FILES / "half.npy", values.astype("f2"))
    np.save(FILES / "fortran.npy", np.asfortranarray(values.astype(">f8")))


if __name__ == "__main__":
    workbook()
    parquet()
    arrays()
