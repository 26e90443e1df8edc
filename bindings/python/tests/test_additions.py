"""What `NMF` has and scikit-learn's lacks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import command, low_rank

from separate import NMF, Prior, SeparateWarning

pytestmark = pytest.mark.filterwarnings("ignore::separate.SeparateWarning")


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({"n_components": 3, "tol": 1e-6, "max_iter": 3000}, "--rank 3"),
        ({"n_components": "search", "max_components": 5}, "--rank auto --max-rank 5"),
        ({"n_components": "ard", "max_components": 6, "beta_loss": 1}, "--rank ard --max-rank 6 --loss kl"),
        ({"n_components": 3, "min_volume": True}, "--rank 3 --min-volume"),
        ({"n_components": 3, "n_restarts": 4}, "--rank 3 --restarts 4"),
        (
            {
                "n_components": 2,
                "feature_prior": Prior("matern32:2", grid=(5, 8), coordinates=[range(5), range(8)], mirror="1:0.5"),
                "sample_prior": Prior(link="half-normal"),
            },
            "--rank 2 --row-kernel matern32:2 --row-grid 5x8 --row-mirror 1:0.5 --column-link half-normal",
        ),
    ],
)
def test_fits_equal_those_of_the_command(settings, flags):
    X = low_rank()
    np.save("x.npy", X.T)
    command("factor", "x.npy", "--seed", 7, "-o", "out", *flags.split())
    model = NMF(random_state=7, **settings)
    W = model.fit_transform(X)
    np.testing.assert_allclose(model.components_.T, np.load("out/D.npy"), atol=1e-6)
    np.testing.assert_allclose(W.T, np.load("out/H.npy"), atol=1e-6)
    np.testing.assert_allclose(model.shares(W).T, np.load("out/shares.npy"), atol=1e-6)
    assert model.summary_["misfit"] == pytest.approx(json.loads(Path("out/fit.json").read_text())["misfit"])


def test_gaps_are_filled():
    X = low_rank(noise=0)
    hidden = np.random.default_rng(1).random(X.shape) < 0.3
    model = NMF(3, max_iter=2000)
    filled = model.inverse_transform(model.fit_transform(np.where(hidden, np.nan, X)))
    assert np.linalg.norm((filled - X)[hidden]) < 0.02 * np.linalg.norm(X[hidden])


def test_a_mask_marks_gaps_too():
    X = np.ma.masked_greater(low_rank(), 5)
    masked, with_nan = (NMF(3, tol=1e-2).fit(given).components_ for given in (X, X.filled(np.nan)))
    np.testing.assert_array_equal(masked, with_nan)


def test_a_blank_sample_is_called_a_sample():
    X = low_rank()
    X[5] = np.nan
    with pytest.warns(SeparateWarning, match="samples with no value: 1"):
        NMF(3, max_iter=2000).fit(X)


def test_fixed_components_are_matched_by_name_and_others_are_learned():
    truth = np.kron(np.eye(3), np.ones(4))
    X = pd.DataFrame(np.random.default_rng(0).random((50, 3)) @ truth, columns=list("abcdefghijkl"))
    known = pd.DataFrame(5 * truth[:2], columns=X.columns).iloc[:, ::-1]
    assert NMF(fixed_components=known).fit(X).n_components_ == 2
    model = NMF(3, fixed_components=known).fit(X)
    np.testing.assert_array_equal(model.components_[:2], 5 * truth[:2])
    assert model.reconstruction_err_ < 0.01
    with pytest.raises(ValueError, match="such as 'l'"):
        NMF(fixed_components=known.iloc[:, 1:]).fit(X)


def test_restarts_cluster_the_samples():
    groups = np.arange(30) % 3
    X = np.eye(3)[groups] @ low_rank((3, 40), rank=9) + 0.1 * np.random.default_rng(0).random((30, 40))
    model = NMF(3, n_restarts=5, random_state=0).fit(X)
    assert set(model.clusters_) == {0, 1, 2}
    assert len(set(zip(groups, model.clusters_, strict=True))) == 3
    assert model.cophenetic_ > 0.9


def test_negative_noise_is_fitted_better_than_it_is_clipped():
    clean = low_rank((200, 100), noise=0)
    X = clean + np.random.default_rng(0).normal(0, 2, clean.shape)
    errors = []
    for given in X, X.clip(0):
        model = NMF(3, allow_negative=True, max_iter=2000)
        errors.append(np.linalg.norm(model.inverse_transform(model.fit_transform(given)) - clean))
    assert errors[0] < 0.8 * errors[1]


def test_a_data_frame_of_spectra_on_a_background():
    command("factor", "--example", "reaction", "--rank", 1, "--format", "npy", "-o", "made")
    X, truth = pd.DataFrame(np.load("made/X.npy").T, columns=350 + 3 * np.arange(450)), np.load("made/H_true.npy")
    model = NMF(3, feature_prior=Prior(["rbf:6"] * 3, coordinates="labels"), baseline=600, sum_to_one=True)
    W = model.fit_transform(X)
    assert np.std(X.to_numpy() - W @ model.components_ - model.baseline_) < 0.025
    assert max(min(np.abs(found - amount).max() for found in W.T) for amount in truth) < 0.15
    np.testing.assert_allclose(model.transform(X[:9]), W[:9], atol=0.05)


@pytest.mark.parametrize(("given", "used"), [({}, "3000 1e-6"), ({"max_iter": 200, "tol": 1e-4}, "200 1e-4")])
def test_limits_that_are_given_are_honoured(given, used):
    settings = NMF(1, n_restarts=2, **given).fit(low_rank()).summary_["settings"]
    assert f"{settings['iterations']} {settings['tolerance']}" == used
