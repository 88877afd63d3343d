"""PLINK's table of genotypes, and its matrices, which keep their names in a file beside them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from .cells import is_number
from .contents import Hints, Ids, Matrix, Sheet
from .delimited import read_delimited, require_split
from .text import STANDARD_STREAM, Text, plain_path
from .triangles import numbers_of, square_of

RAW_HEADER = r"\W*FID\W+IID\W+PAT\W+MAT\W+SEX\W+PHENOTYPE\b"
MATRIX_SUFFIXES = (".mdist", ".mibs", ".rel", ".king")


def is_raw(text: Text) -> bool:
    return text.has_line(RAW_HEADER)


def read_raw(text: Text, hints: Hints) -> Sheet:
    """As `--recode A` or `--export A` writes it."""
    verbatim = None if hints.verbatim is None else ["IID", "PAT", "MAT", *hints.verbatim]
    sheet = read_delimited(text, replace(hints, header=True, verbatim=verbatim))
    require_split(sheet, 7)
    family, person, _, _, sex, phenotype, *genotypes = sheet.columns
    family.nominal = True
    ids = [person] if are_distinct(person.texts()) else [family, person]
    return replace(
        sheet,
        columns=ids + genotypes,
        index_levels=len(ids),
        annotations=[family, sex, phenotype],
    )


def are_distinct(people: list[str]) -> bool:
    """An IID need only be distinct within its family."""
    return len(set(people)) == len(people)


def id_file(text: Text) -> Path | None:
    path = Path(f"{plain_path(text.path)}.id")
    return path if text.path != STANDARD_STREAM and path.is_file() else None


def is_matrix(text: Text, hints: Hints) -> bool:
    """By its name or, as for any triangle without names, by its shape."""
    if text.suffix in MATRIX_SUFFIXES or id_file(text):
        return True
    if not hints.square or hints.header:
        return False
    rows = [cells_of(line) for line in text.first_lines()]
    rising = len(rows) > 1 and all(len(row) == i + 1 for i, row in enumerate(rows))
    return rising and all(is_number(row[0]) for row in rows)


def cells_of(line: str) -> list[str]:
    parted = "\t" in line or ";" in line  # Then a comma may be a decimal mark, and is refused.
    return line.replace(";" if parted else ",", " ").split()


def read_matrix(text: Text, hints: Hints) -> Matrix:
    """Square, square with zeros above the diagonal, or the lower triangle."""
    numbered, ids = text.numbered_lines(), read_ids(text, hints)
    lines = [line for line, _ in numbered]
    rows = [numbers_of(cells_of(content), line) for line, content in numbered]
    if not rows:
        raise ValueError("The file has no rows of data.")
    people = len(ids["IID"]) if ids else None
    # Without names to count, a diagonal shows as the same 0 or 1 at the end of every row.
    diagonal = {row[-1] for row in rows} in ({0}, {1}) if people is None else people == len(rows)
    if len(rows[0]) == 1 and not diagonal:
        rows, lines = [np.empty(0), *rows], [0, *lines]
    values = square_of(rows, lines)
    if people not in (None, len(values)):
        raise ValueError(
            f"{id_file(text)} names {people:,} people, but the matrix has {len(values):,}. "
            "Give the two files of one run."
        )
    if not np.triu(values, 1).any():
        values += np.tril(values, -1).T
    return Matrix(values, ids, pairwise=True)


def read_ids(text: Text, hints: Hints) -> Ids:
    if not (path := id_file(text)):
        return {}
    rows = [line.split() for _, line in Text(path, Hints(hints.encoding)).numbered_lines()]
    # PLINK 2 writes a header, and may leave out the families.
    titles = rows.pop(0) if rows and rows[0][0] in ("#FID", "#IID") else []
    people = [row[0] if titles[:1] == ["#IID"] else row[:2][-1] for row in rows]
    families = {} if are_distinct(people) else {"FID": [row[0] for row in rows]}
    return families | {"IID": people}
