"""Converts Keras networks to TensorFlow Lite in several ways, and checks each with `ingot verify`.

    python -m tools.converters.from_keras FOLDER [NETWORK...]

Needs tensorflow, tf_keras and ai-edge-litert; the tests install only the last. The weights are
random.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from keras import layers

from tools.converters.cases import check

# A function of one tensor, and that tensor's shape.
Network = tuple[Callable[[Any], Any], tuple[int, ...]]


def chain(shape: tuple[int, ...], *steps: Any, library: Any = keras) -> Network:
    return library.Sequential([library.Input(shape, batch_size=1), *steps]), (1, *shape)


def application(make: Callable[..., Any], **options: Any) -> Network:
    return make(weights=None, input_shape=(96, 96, 3), classes=10, **options), (1, 96, 96, 3)


def transformer() -> Network:
    x = keras.Input((12, 16), batch_size=1)
    y = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))
    y = y + layers.Dense(16)(layers.Dense(32, "gelu")(y))
    return keras.Model(
        x, layers.Dense(5, "log_softmax")(layers.GlobalAveragePooling1D()(y))
    ), x.shape


def spectrogram(x: Any) -> Any:
    bands = tf.signal.linear_to_mel_weight_matrix(20, 65, 16000)
    return tf.math.log(tf.abs(tf.signal.stft(x, 128, 64)) @ bands + 1e-3)


def branches(x: Any) -> Any:
    y = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.sin(x), lambda: x * x)
    _, z = tf.while_loop(
        lambda _, v: tf.reduce_max(v) < 9, lambda i, v: (i + 1, tf.abs(v) * 2 + 1), (0, y)
    )
    return z, tf.math.top_k(z, 2).indices, tf.cumsum(z, 1, reverse=True), tf.roll(z, 1, 1)


OLD = tf_keras.layers
NETWORKS: dict[str, Callable[[], Network]] = {
    "mobilenet_v2": lambda: application(keras.applications.MobileNetV2, alpha=0.35),
    "mobilenet_v3": lambda: application(keras.applications.MobileNetV3Small),
    "efficientnet": lambda: application(keras.applications.EfficientNetB0),
    "decoder": lambda: chain(
        (9, 10, 3),
        layers.Conv2D(8, 3, padding="same", dilation_rate=2),
        layers.PReLU("glorot_uniform", shared_axes=[1, 2]),
        layers.Conv2DTranspose(6, 3, 2, "same"),
        layers.LeakyReLU(),
        layers.AveragePooling2D(3, 2, "same"),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.Cropping2D(1),
        layers.UpSampling2D(),
        layers.SeparableConv2D(4, 3, depth_multiplier=2, activation="tanh"),
        layers.Softmax(),
    ),
    "causal": lambda: chain(
        (40, 6),
        layers.Conv1D(8, 3, padding="causal", dilation_rate=4, activation="relu"),
        layers.MaxPooling1D(),
        layers.Conv1D(8, 3, groups=2, activation="silu"),
        layers.GlobalMaxPooling1D(),
        layers.UnitNormalization(),
    ),
    "volume": lambda: chain(
        (6, 6, 6, 2), layers.Conv3D(4, 3, activation="elu"), layers.Conv3DTranspose(2, 3, 2)
    ),
    "transformer": transformer,
    "gru": lambda: chain((20, 6), layers.GRU(8, return_sequences=True), layers.Dense(3)),
    "lstm": lambda: chain(
        (20, 6), layers.Bidirectional(layers.LSTM(8, return_sequences=True)), layers.SimpleRNN(4)
    ),
    "fused_lstm": lambda: chain(
        (20, 6), OLD.LSTM(8, return_sequences=True), OLD.LSTM(5), OLD.Dense(3), library=tf_keras
    ),
    "old_gru": lambda: chain(
        (20, 6), OLD.Bidirectional(OLD.GRU(8, return_sequences=True)), library=tf_keras
    ),
    "spectrogram": lambda: (spectrogram, (1, 1024)),
    "branches": lambda: (branches, (2, 5)),
}
KINDS = ["f32", "f16", "int8", "int16"]
# How many of those the converter and LiteRT's reference kernels can do, if not all.
FEWER_KINDS = dict.fromkeys(["volume", "gru", "lstm", "old_gru", "spectrogram", "branches"], 1)
FEWER_KINDS |= {"fused_lstm": 3, "transformer": 3}


def convert(network: Network, kind: str, samples: list[list[np.ndarray]]) -> bytes:
    function, shape = network
    traced = tf.function(function).get_concrete_function(tf.TensorSpec(shape))
    if isinstance(function, tf_keras.Model):
        converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], function)
    elif isinstance(function, keras.Model):
        converter = tf.lite.TFLiteConverter.from_keras_model(function)
    else:
        converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])

    def calibration() -> Iterator[list[np.ndarray]]:
        yield from samples

    if kind != "f32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind == "f16":
        converter.target_spec.supported_types = [tf.float16]
    if kind.startswith("int"):
        converter.representative_dataset = calibration
    if kind == "int8":
        converter.inference_input_type = converter.inference_output_type = tf.int8
    if kind == "int16":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
            tf.lite.OpsSet.TFLITE_BUILTINS,
        ]
    return converter.convert()


def settle(function: Any, shape: tuple[int, ...]) -> None:
    """Untrained batch norms let a deep network's values fade to nothing."""
    norms = [x for x in getattr(function, "layers", []) if isinstance(x, layers.BatchNormalization)]
    for norm in norms:
        norm.momentum = 0.0
    if norms:
        function(np.random.randn(8, *shape[1:]).astype(np.float32), training=True)


def main() -> int:
    folder, *names = sys.argv[1:]
    passed = True
    for name in names or NETWORKS:
        keras.utils.set_random_seed(0)
        network = NETWORKS[name]()
        settle(*network)
        samples = [[np.random.randn(*network[1]).astype(np.float32)] for _ in range(4)]
        for kind in KINDS[: FEWER_KINDS.get(name)]:
            passed &= check(
                Path(folder, f"{name}_{kind}"), convert(network, kind, samples), samples
            )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
