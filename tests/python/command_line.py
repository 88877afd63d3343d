"""Running the command inside the test's own process and folder."""

import io
import shlex

import pandas as pd

from fastembed.cli import main


class Command:
    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, line):
        assert main(shlex.split(line)) == 0, self.capsys.readouterr().err
        self.out, self.err = self.capsys.readouterr()
        return self.out

    def map(self, line):
        """The coordinates, indexed by the row names if there are any."""
        text = self.run(f"{line} -o -")
        named = not text.startswith("axis1")
        frame = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
        return (frame.set_index(frame.columns[0]) if named else frame).astype(float)

    def error(self, line):
        assert main(shlex.split(line)) == 1
        out, err = self.capsys.readouterr()
        assert not out
        assert err.startswith("fastembed: error: ")
        assert err.count("\n") == 1
        return err
