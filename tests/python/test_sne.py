import numpy as np
import pytest
from sklearn.datasets import load_digits, make_swiss_roll

from fastembed import SNE
from helpers import (
    cluster_purity,
    clusters,
    conditional_probabilities,
    distances_of,
    gaussian,
    perplexity_of,
    sne_cost,
)


@pytest.mark.parametrize(
    ("n", "neighbors", "dimensions"),
    [(400, None, 2), (400, None, 4), (2400, 450, 1), (2400, 450, 2), (2400, 450, 3)],
)
def test_reports_the_cost_of_the_formula(n, neighbors, dimensions):
    X = clusters(n)
    model = SNE(dimensions).fit(X)
    p = conditional_probabilities(distances_of(X), model.sigmas_, neighbors)
    np.testing.assert_allclose(perplexity_of(p), 30, rtol=1e-4)
    assert model.kl_divergence_ == pytest.approx(sne_cost(p, model.embedding_), rel=1e-4)
    assert cluster_purity(model.embedding_, np.arange(n) % 3) > 0.99


def test_reaches_a_minimum():
    X = load_digits().data[:400]
    model = SNE().fit(X)
    assert (
        model.kl_divergence_
        < 1.01 * SNE(init=model.embedding_, max_iter=2000).fit(X).kl_divergence_
    )


def test_approximate_fit_is_as_good_as_an_exact_one():
    X, angle = make_swiss_roll(2500, noise=0.5, random_state=0)
    # A roll can fold in many ways, whose costs differ by 10%. Both fits start with it laid flat.
    options = {"init": np.column_stack([angle**2 / 2, X[:, 1]]) / 2, "max_iter": 200}
    exact = SNE(method="exact", **options).fit(X)
    p = conditional_probabilities(distances_of(X), exact.sigmas_)
    assert sne_cost(p, SNE(**options).fit_transform(X)) < 1.02 * exact.kl_divergence_


@pytest.mark.parametrize(("n", "d", "perplexity"), [(10, 3, 2), (40, 2, 3), (200, 2, 5)])
def test_settles_at_a_low_perplexity(n, d, perplexity):
    costs = []
    model = SNE(perplexity=perplexity, callback=lambda step, cost, Y: costs.append(cost))
    model.set_params(callback_every=10).fit(gaussian(n, d, seed=d - 2))
    assert model.kl_divergence_ <= 1.02 * min(costs)
