"""models/android without the NDK: its JNI part on a desktop JVM, and the rest under QEMU."""

import pytest

from tests.integration.projects import numbers
from tests.support import ROOT, about, assert_close, read_tensor, run, shared, tool

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "models/android"
APP = """
import com.example.ingot.Classifier;
import java.nio.*;
import java.nio.file.*;

public class App {
  // Standard input is the archive, which has the weights after `offset` other bytes.
  public static void main(String[] arguments) throws Exception {
    long offset = Long.parseLong(arguments[0]), length = Long.parseLong(arguments[1]);
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(Path.of("image")));
    float[] image = new float[bytes.capacity() / 4];
    bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(image);
    try (Classifier classifier = new Classifier(0, offset, length)) {
      for (float score : classifier.classify(image)) System.out.println(score);
      classifier.classify(new float[3]);
    } catch (IllegalArgumentException | java.io.IOException error) {
      System.err.print(error.getMessage());
    }
  }
}
"""


def build_example(folder, abi, *settings):
    model = shared("models/mobilenet_v3_small_int8")
    options = [
        f"-DANDROID_ABI={abi}",
        f"-DMODEL={model}/model.onnx",
        "-DCMAKE_CXX_FLAGS=-O1",
        *settings,
    ]
    said = run("cmake", "-S", EXAMPLE, "-B", folder, "-G", "Ninja", *options).stdout
    run("cmake", "--build", folder)
    (folder / "image").write_bytes(
        read_tensor(next(model.glob("test_data_set_0/input_0.*"))).tobytes()
    )

    def check(printed):
        expected = read_tensor(next(model.glob("test_data_set_0/output_0.*"))).ravel()
        assert_close([numbers(printed)], [expected], about(model)["tolerance"])

    return said, check


@pytest.mark.parametrize(
    ("abi", "triple", "target"),
    [
        ("arm64-v8a", "aarch64-linux-gnu", "aarch64-any"),
        ("armeabi-v7a", "arm-linux-gnueabihf", "armv7-neon"),
    ],
)
def test_the_native_part_runs_on_both_arm_abis(abi, triple, target, tmp_path):
    machine = triple.split("-")[0]
    settings = {"SYSTEM_NAME": "Linux", "SYSTEM_PROCESSOR": machine, "EXE_LINKER_FLAGS": "-static"}
    settings |= {
        "C_COMPILER": f"{triple}-gcc",
        "CXX_COMPILER": tool(f"{triple}-g++", f"g++-{triple}"),
    }
    said, check = build_example(tmp_path, abi, *(f"-DCMAKE_{k}={v}" for k, v in settings.items()))
    assert f"for the target {target}\n" in said
    with (tmp_path / "image").open("rb") as image:
        qemu = tool(f"qemu-{machine}", "qemu-user")
        check(run(qemu, "classify", f"assets/{abi}.weights", cwd=tmp_path, stdin=image).stdout)


def test_java_calls_it_with_weights_inside_an_archive(tmp_path):
    said, check = build_example(tmp_path, "x86_64")
    assert "for the target x86-64\n" in said
    (tmp_path / "App.java").write_text(APP)
    source = EXAMPLE / "java/com/example/ingot/Classifier.java"
    run(
        tool("javac", "default-jdk-headless"),
        "-Xlint:all",
        "-Werror",
        "-d",
        ".",
        "App.java",
        source,
        cwd=tmp_path,
    )
    weights = (tmp_path / "assets/x86_64.weights").read_bytes()

    def app(offset, stored):
        (tmp_path / "app.apk").write_bytes(bytes(offset) + stored + b"more")
        with (tmp_path / "app.apk").open("rb") as archive:
            java = "java", "-Xcheck:jni", "-Djava.library.path=.", "App"
            return run(*java, offset, len(stored), cwd=tmp_path, stdin=archive)

    for offset in (5056, 5060):
        done = app(offset, weights)
        check(done.stdout)
        assert done.stderr == "the image has the wrong size"
    assert "damaged" in app(0, weights[:-1]).stderr
