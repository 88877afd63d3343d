"""mothur's shared file: a label, a group and a number of OTUs, and then the counts."""

from dataclasses import replace

import numpy as np

from .contents import Hints, Sheet, choose_part
from .delimited import read_delimited, require_split
from .text import Text

HEADER = r"(?i)\W*label\W+Group\W+num[ _]?[A-Z]+\b"


def is_shared(text: Text) -> bool:
    return text.has_line(HEADER)


def read_shared(text: Text, hints: Hints) -> Sheet:
    """Each label is a table of its own, such as the OTUs at one cutoff, with its own width."""
    verbatim = None if hints.verbatim is None else ["Group", *hints.verbatim]
    sheet = read_delimited(text, replace(hints, header=True, verbatim=verbatim), short_rows=True)
    require_split(sheet, 4)
    label, group, width, *counts = sheet.columns
    labels = np.array(label.texts())
    chosen = choose_part([*dict.fromkeys(labels.tolist())], hints.part, "label", "--layer")
    sheet.columns = [group, *counts]
    if (labels != chosen).any():
        rows = np.flatnonzero(labels == chosen)
        used = int(float(width.texts()[rows[0]]))
        sheet.columns = [column.take(rows) for column in [group, *counts[:used]]]
    return replace(sheet, index_levels=1, annotations=[])
