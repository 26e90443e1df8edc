"""`NMF` in the place of scikit-learn's."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import low_rank
from scipy import optimize, sparse, special
from sklearn import decomposition
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from separate import NMF

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
LOSSES = ["frobenius", "kullback-leibler", "itakura-saito"]


def divergence(X, fitted, loss):
    if loss == "frobenius":
        return np.nansum((X - fitted) ** 2) / 2
    if loss == "kullback-leibler":
        return np.nansum(special.kl_div(X, fitted))
    return np.nansum(X / fitted - np.log(X / fitted) - 1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [NMF(), NMF(2), NMF(2, beta_loss="kullback-leibler")], ids=repr)
def test_passes_the_checks_of_scikit_learn(model):
    check_estimator(model)


def test_has_every_argument_of_scikit_learn_with_its_default():
    theirs = decomposition.NMF().get_params()
    # These two are None, so that a value which is given can be told from its default.
    used = NMF(1).fit(low_rank()).summary_["settings"]
    assert (float(used["tolerance"]), int(used["iterations"])) == (theirs.pop("tol"), theirs.pop("max_iter"))
    assert theirs.items() <= NMF().get_params().items()
    assert NMF().fit(low_rank((20, 5))).n_components_ == 5


@pytest.mark.parametrize("loss", LOSSES)
def test_fits_as_well_as_scikit_learn_and_reports_the_true_error(loss):
    X = low_rank()
    theirs = decomposition.NMF(3, beta_loss=loss, solver="cd" if loss == "frobenius" else "mu").fit(X)
    model = NMF(3, beta_loss=loss)
    error = np.sqrt(2 * divergence(X, model.inverse_transform(model.fit_transform(X)), loss))
    assert model.reconstruction_err_ == pytest.approx(error, rel=1e-3)
    assert error < 1.01 * theirs.reconstruction_err_


@pytest.mark.parametrize("penalty", [{"alpha_W": 0.01, "l1_ratio": 0.5}, {"alpha_W": 0.02, "alpha_H": 0.003}])
def test_penalties_have_the_same_optimum(penalty):
    X = low_rank()
    ours, theirs = (kind(3, tol=1e-9, max_iter=5000, **penalty) for kind in (NMF, decomposition.NMF))
    W, expected = ours.fit_transform(X), theirs.fit_transform(X)
    assert np.sum(W**2) == pytest.approx(np.sum(expected**2), rel=0.01)
    assert ours.reconstruction_err_ == pytest.approx(theirs.reconstruction_err_, rel=0.01)
    np.testing.assert_allclose(ours.transform(X), W, atol=0.01)


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), dtype=X.dtype, offset=1).reshape(X.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "single": np.float32,
    "single fortran": lambda X: np.asfortranarray(X, np.float32),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": unaligned,
    "integers": np.int32,
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "csr": sparse.csr_array,
    "csc single": lambda X: sparse.csc_matrix(X, dtype=np.float32),
    "coo": sparse.coo_array,
}


@pytest.mark.parametrize("loss", LOSSES[:2])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_gives_the_same_fit(form, loss):
    X = np.random.default_rng(0).poisson(0.1 * low_rank((300, 70))).astype(float)
    assert np.mean(X > 0) < 0.25
    given, expected = FORMS[form](X), NMF(3, beta_loss=loss).fit(X)
    model = NMF(3, beta_loss=loss)
    W = model.fit_transform(given)
    assert W.dtype == model.components_.dtype == (np.float32 if "single" in form else np.float64)
    assert model.reconstruction_err_ == pytest.approx(expected.reconstruction_err_, rel=1e-3)
    np.testing.assert_allclose(expected.transform(given), expected.transform(X), atol=1e-5)


def test_a_sparse_matrix_is_not_written_out():
    random = np.random.default_rng(0)
    X = sparse.coo_array((np.ones(5000), random.integers(200_000, size=(2, 5000))), shape=(200_000, 200_000))
    assert NMF(2, max_iter=3).fit(X).transform(X).shape == (200_000, 2)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_transform_finds_the_optimum_of_each_sample_alone(loss, gaps):
    model = NMF(4, beta_loss=loss).fit(low_rank())
    X = low_rank((5, 40), seed=1)
    X[:, ::3] = np.nan if gaps else X[:, ::3]
    W = model.transform(X)
    for x, w in zip(X, W, strict=True):

        def misfit(w, x=x):
            return divergence(x, w @ model.components_, loss)

        assert misfit(w) <= optimize.minimize(misfit, w + 0.1, bounds=[(1e-12, None)] * 4).fun * (1 + 1e-6)
        np.testing.assert_array_equal(model.transform([x])[0], w)


@pytest.mark.parametrize("loss", LOSSES[:2])
def test_an_empty_sample_has_no_activations(loss):
    model = NMF(3, beta_loss=loss).fit(low_rank())
    for X in np.zeros((1, 40)), np.full((1, 40), np.nan), sparse.csr_array((1, 40)):
        assert model.transform(X).tolist() == [[0, 0, 0]]


def test_a_custom_start_keeps_its_order():
    X = low_rank()
    first = NMF(3)
    W, H = first.fit_transform(X)[:, ::-1], first.components_[::-1]
    model = NMF(init="custom").fit(X, W=W / 2, H=2 * H)
    np.testing.assert_allclose(model.components_, 2 * H, atol=0.05)
    with pytest.raises(ValueError, match="their product"):
        model.fit(X, W=W[1:], H=H)
    with pytest.warns(RuntimeWarning, match="ignored"):
        NMF(3).fit(X, W=W, H=H)


def test_works_in_a_grid_search_over_processes():
    X, y = load_digits(return_X_y=True)
    pipeline = make_pipeline(NMF(), RidgeClassifier())
    search = GridSearchCV(pipeline, {"nmf__n_components": [2, 16]}, cv=2, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"nmf__n_components": 16}
    assert search.best_score_ > 0.8


def test_keeps_names_and_pickles():
    frame = pd.DataFrame(low_rank((6, 4)), index=list("uvwxyz"), columns=list("abcd"))
    model = NMF(2).set_output(transform="pandas")
    W = model.fit_transform(frame)
    assert (list(W.columns), list(W.index)) == (["nmf0", "nmf1"], list("uvwxyz"))
    assert list(model.feature_names_in_) == list("abcd")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).transform(frame), model.transform(frame))
    with pytest.raises(ValueError, match="feature names"):
        model.transform(frame[list("dcba")])


def test_too_few_iterations_warn_at_the_callers_line():
    with pytest.warns(ConvergenceWarning) as caught:
        assert NMF(3, max_iter=2).fit(low_rank()).n_iter_ == 2
    assert caught[0].filename == __file__


def damaged_sparse():
    X = sparse.csr_array(np.eye(9))
    X.indices[3] = 99
    return X


@pytest.mark.parametrize(
    ("settings", "X", "error", "cause"),
    [
        ({}, [[1, -1], [np.nan, 1]], ValueError, "Negative values.*allow_negative"),
        ({}, [[1, np.inf]], ValueError, "infinity"),
        ({}, np.zeros((3, 3)), ValueError, "all zero"),
        ({}, np.full((3, 3), np.nan), ValueError, "no values"),
        ({}, np.full((3, 3), 1e200), ValueError, "rescale"),
        ({}, damaged_sparse(), ValueError, "outside"),
        ({"beta_loss": 0}, sparse.eye_array(9), ValueError, "above 0"),
        ({"beta_loss": 0.5}, np.eye(3), ValueError, "beta_loss"),
        ({"n_components": 10**30}, np.eye(3), ValueError, "n_components"),
        ({"max_iter": 10**30}, np.eye(3), ValueError, "max_iter"),
        ({"feature_prior": "smooth"}, np.eye(3), ValueError, "kernel"),
        ({"fixed_components": np.ones((1, 4))}, np.eye(3), ValueError, "4 features"),
        ({"n_components": 9000}, sparse.eye_array(3_000_000), MemoryError, "GiB"),
    ],
)
def test_bad_input_names_its_cause(settings, X, error, cause):
    model = NMF(**settings)
    with pytest.raises(error, match=cause):
        model.fit(X)
    with pytest.raises(NotFittedError):
        model.transform(X)
