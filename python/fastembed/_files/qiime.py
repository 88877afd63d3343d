"""A BIOM table as `biom convert --to-tsv` writes it, and QIIME's metadata."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .cells import EITHER_NUMBER, Cells
from .contents import Hints, Sheet
from .delimited import delimiter_of, read_delimited
from .records import Records
from .text import Text

BIOM_TITLE = r'"?# (Constructed from biom file|QIIME .*OTU table)'
BIOM_CORNER = r' *"?#OTU ?ID\b'
#: Those of QIIME's titles for the first column that a plain table is unlikely to have.
METADATA_CORNER = r' *"?(#Sample ?ID|(?i:sample-id|feature-id))"? *([\t,;|]|$)'
DIRECTIVE = r' *"?#q2:'
COMMENT = r' *"?#'
#: What a column with the directive `#q2:missing INSDC:missing` may hold for a gap.
INSDC_GAPS = ("not applicable", "missing", "not collected", "not provided", "restricted access")


def is_metadata(text: Text) -> bool:
    return text.has_line(f"{DIRECTIVE}|{METADATA_CORNER}")


def is_biom(text: Text) -> bool:
    return text.has_line(f"{BIOM_TITLE}|{BIOM_CORNER}")


def read_biom(text: Text, hints: Hints) -> Sheet:
    """Rows are features. Columns of text describe them, as `taxonomy` does."""
    if re.match(BIOM_TITLE, text.head):
        text = text.edited(text.whole[text.whole.index("\n") :])
    sheet = read_delimited(text, replace(hints, header=True))
    names, *others = sorted(sheet.columns, key=lambda c: not re.match(BIOM_CORNER, c.name))
    sheet.columns = [names]
    for column in others:
        if describes_features(column):
            sheet.notes.append(f"Left out column {column.name!r}, which is no sample.")
        else:
            sheet.columns.append(column)
    return replace(sheet, index_levels=1, by_feature=True)


def describes_features(column: Cells) -> bool:
    return column.is_text and not column.match(EITHER_NUMBER.pattern).any()


def read_metadata(text: Text, hints: Hints) -> Sheet:
    """Lines that start with # are comments, but for the header and the #q2: directives."""
    lines = text.whole.split("\n")
    comments = [re.match(COMMENT, line) and not re.match(METADATA_CORNER, line) for line in lines]
    table = text.edited(
        "\n".join("" if c else line for line, c in zip(lines, comments, strict=True))
    )
    hints = replace(hints, header=True, verbatim=None, delimiter=delimiter_of(table, hints))
    sheet = read_delimited(table, hints, short_rows=True)
    for line in filter(re.compile(DIRECTIVE).match, lines):
        directive, *words = Records(f"{line}\n", str(hints.delimiter), 1).rows(np.array([0]))[0]
        for column, word in zip(sheet.columns[1:], words, strict=False):
            if (directive, word.lower()) == ("#q2:types", "categorical"):
                column.nominal = True
            elif (directive, word) == ("#q2:missing", "INSDC:missing"):
                gaps = pc.is_in(column.values, pa.array(INSDC_GAPS))
                column.values = pc.if_else(gaps, "", column.values)
    return replace(sheet, index_levels=1)
