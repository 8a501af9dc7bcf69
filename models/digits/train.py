"""Trains a small network on scikit-learn's handwritten digits, and writes it beside this script.

It writes model.onnx, a test data set with scikit-learn's own probabilities, and sample.txt. The
sample is from the images that training did not see. The images are those of E. Alpaydin and
C. Kaynak's "Optical Recognition of Handwritten Digits".
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

HERE = Path(__file__).resolve().parent
DARKEST = 16


def to_onnx(network: MLPClassifier) -> onnx.ModelProto:
    constants = {"darkest": np.array(DARKEST)}
    for k, name in enumerate(["hidden", "output"]):
        constants |= {f"{name}.weight": network.coefs_[k], f"{name}.bias": network.intercepts_[k]}
    nodes = [
        helper.make_node("Div", ["image", "darkest"], ["scaled"], "scale"),
        helper.make_node("Flatten", ["scaled"], ["pixels"], "flatten"),
        helper.make_node("Gemm", ["pixels", "hidden.weight", "hidden.bias"], ["sums"], "hidden"),
        helper.make_node("Relu", ["sums"], ["features"], "relu"),
        helper.make_node(
            "Gemm", ["features", "output.weight", "output.bias"], ["logits"], "output"
        ),
        helper.make_node("Softmax", ["logits"], ["scores"], "softmax"),
    ]
    graph = helper.make_graph(
        nodes,
        "digits",
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 8, 8])],
        [helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, [1, 10])],
        [numpy_helper.from_array(x.astype(np.float32), name) for name, x in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)


def save_tensor(name: str, array: np.ndarray, file: str) -> None:
    folder = HERE / "test_data_set_0"
    folder.mkdir(exist_ok=True)
    onnx.save_tensor(numpy_helper.from_array(array.astype(np.float32), name), folder / file)


def main() -> None:
    pixels, labels = load_digits(return_X_y=True)
    seen, unseen, seen_labels, unseen_labels = train_test_split(pixels, labels, random_state=0)
    network = MLPClassifier([64], max_iter=1000, random_state=0).fit(seen / DARKEST, seen_labels)
    onnx.save(to_onnx(network), HERE / "model.onnx")

    sample = unseen[:1]
    save_tensor("image", sample.reshape(1, 8, 8), "input_0.pb")
    save_tensor("scores", network.predict_proba(sample / DARKEST), "output_0.pb")
    np.savetxt(HERE / "sample.txt", sample.reshape(8, 8), fmt="%2d")
    accuracy = network.score(unseen / DARKEST, unseen_labels)
    print(
        f"{accuracy:.1%} of {len(unseen)} unseen images right; the sample is a {unseen_labels[0]}"
    )


if __name__ == "__main__":
    main()
