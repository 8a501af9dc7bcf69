"""ai.onnx.ml as skl2onnx writes it."""

import numpy as np
import pytest
from skl2onnx import to_onnx
from sklearn import ensemble, impute, linear_model, preprocessing, svm, tree
from sklearn.pipeline import make_pipeline

from tests.onnx.texts import agrees_with_onnx_runtime, compile_all, floats, save
from tests.support import assert_close, evaluate, ingot

pytestmark = pytest.mark.filterwarnings("ignore")
X = floats(200, 5).round(1)
TARGETS = {
    "two": (X[:, 0] * X[:, 1] + X[:, 2] > 0) * 4 + 3,
    "four": (X[:, 0] > 0) + 2 * (X[:, 1] + X[:, 3] > 0),
    "real": X[:, 0] * X[:, 1] + X[:, 2],
}
FEW = {"n_estimators": 5, "random_state": 0}
CLASSIFIERS = {
    "forest": ensemble.RandomForestClassifier(**FEW),
    "boosted": ensemble.GradientBoostingClassifier(**FEW),
    "tree": tree.DecisionTreeClassifier(max_depth=4, random_state=0),
    "logistic": make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()),
    "linear_svc": svm.LinearSVC(),
    "svc": svm.SVC(),
    "svc_probable": svm.SVC(kernel="poly", probability=True, random_state=0),
}
REGRESSORS = {
    "forest": ensemble.ExtraTreesRegressor(**FEW),
    "boosted": ensemble.GradientBoostingRegressor(**FEW),
    "ridge": make_pipeline(preprocessing.Normalizer(), linear_model.Ridge()),
    "svr": svm.SVR(kernel="sigmoid", gamma=0.01),
    "one_class": svm.OneClassSVM(),
    "imputed": make_pipeline(
        impute.SimpleImputer(), preprocessing.Binarizer(), linear_model.Ridge()
    ),
}
ESTIMATORS = {
    f"{name}_{target}": (estimator, target)
    for name, estimator in CLASSIFIERS.items()
    for target in ("two", "four")
}
ESTIMATORS |= {name: (estimator, "real") for name, estimator in REGRESSORS.items()}


def exported(estimator, target):
    plain = target == "real" or isinstance(estimator, svm.LinearSVC)
    return to_onnx(
        estimator.fit(X, TARGETS[target]), X, options=None if plain else {"zipmap": False}
    )


@pytest.fixture(scope="module")
def codes(tmp_path_factory):
    models = {name: exported(*entry) for name, entry in ESTIMATORS.items()}
    return compile_all(
        models, tmp_path_factory.mktemp("ml"), {name: ["--shape", "X=30x5"] for name in models}
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators_agree_with_onnx_runtime(codes, name):
    x = floats(30, 5, seed=1)
    if name in ("imputed", "forest_four"):
        x[::3, 1] = np.nan
    if name in (
        "forest_two",
        "tree_two",
    ):  # ONNX Runtime's labels for these are not scikit-learn's.
        estimator = ESTIMATORS[name][0].fit(X, TARGETS["two"])
        probabilities = estimator.predict_proba(x).astype(np.float32)
        assert_close(codes[name](x), [estimator.predict(x), probabilities])
    else:
        agrees_with_onnx_runtime(codes[name], x)


def test_a_trailing_zipmap_is_dropped_and_string_labels_become_positions(tmp_path):
    estimator = linear_model.LogisticRegression().fit(X, np.array(list("dcba"))[TARGETS["four"]])
    path = save(to_onnx(estimator, X), tmp_path)
    notes = ingot("compile", path, "-o", tmp_path).stderr
    assert "(ZipMap, domain ai.onnx.ml) is dropped" in notes
    assert "position among 'a', 'b', 'c', 'd'" in notes
    labels, probabilities = evaluate(path, [X], tmp_path)
    assert list(estimator.classes_[labels]) == list(estimator.predict(X))
    assert_close([probabilities], [estimator.predict_proba(X).astype(np.float32)])
