"""pandas and polars frames go in, and come out."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastembed
from helpers import clusters

X = clusters(60)
COLUMNS = [f"c{j}" for j in range(X.shape[1])]
FRAMES = {
    "pandas": pd.DataFrame(X, [f"r{i}" for i in range(len(X))], COLUMNS),
    "polars": pl.DataFrame(X, COLUMNS),
}


@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize("name", ["PCA", "KernelPCA", "ClassicalMDS", "MDS", "SNE", "TSNE"])
def test_frames_give_the_result_of_their_array(name, library):
    frame, plain = FRAMES[library], getattr(fastembed, name)(2)
    model = getattr(fastembed, name)(2).set_output(transform=library)
    for result, expected in [
        (model.fit_transform(frame), plain.fit_transform(X)),
        (model.transform(frame[:7]), plain.transform(X[:7])),
    ]:
        assert type(result) is type(frame)
        assert list(result.columns) == [f"{name.lower()}0", f"{name.lower()}1"]
        np.testing.assert_allclose(result.to_numpy(), expected, atol=1e-9)
        if library == "pandas":
            assert result.index.equals(frame.index[: len(result)])
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame[COLUMNS[::-1]])
