"""`train` and `retrain`, checked with Python's ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import node, save, tensor
from onnx import parser
from PIL import Image
from support import CIFAR_SPEC, DEMO, call, interrupt, predict, refusal, run_nnfuzz, scores

ONE_THREAD = ["--threads", 1]
TRAIN = ["train", "--arch", "lenet1", "--data", DEMO.train, *ONE_THREAD]


def accuracy(model, data):
    with np.load(data) as arrays:
        return (predict(model, arrays["x"]) == arrays["y"]).mean()


def retrain(model, data, *more):
    """The arguments that retrain a model on one set of images alone."""
    files = ["--data", data, "--add", data, "--test", data, "--out", "new.onnx"]
    return ["retrain", model, *files, "--epochs", 1, "--runs", 20, *ONE_THREAD, *more]


def first_images(source, count):
    with np.load(source) as arrays:
        rows = np.linspace(0, len(arrays["y"]) - 1, count).astype(int)
        np.savez("few.npz", x=arrays["x"][rows], y=arrays["y"][rows])
    return "few.npz"


def without_weights(path):
    model = onnx.load(path)
    operators = sorted(node.op_type for node in model.graph.node if node.op_type != "Constant")
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [port for port in model.graph.input if port.name not in weights]
    return inputs, list(model.graph.output), operators


def test_train_learns_and_writes_snapshots():
    result = run_nnfuzz(*TRAIN, "--epochs", 8, "--batch-size", 16, "--snapshots", "--out", "M.onnx")
    onnx.checker.check_model("M.onnx", full_check=True)
    assert (result["images"], result["validation_images"]) == (900, 100)
    assert result["epochs"][-1]["validation_accuracy"] == result["validation_accuracy"]
    assert accuracy("M.epoch-1.onnx", DEMO.seeds) < accuracy("M.onnx", DEMO.seeds) > 0.85
    assert Path("M.epoch-8.onnx").read_bytes() == Path("M.onnx").read_bytes()
    assert run_nnfuzz("inspect", "M.onnx")["neurons"] == 42


@pytest.mark.parametrize(
    "arch", ["lenet4", "resnet8", "resnet20", "vgg11", "vgg16", "mobilenet", "referee"]
)
def test_every_architecture_trains_on_class_folders(arch):
    rng = np.random.default_rng(0)
    for name, low in [("dark", 0), ("light é", 128)]:
        Path("data", name).mkdir(parents=True)
        for i in range(4):
            pixels = rng.integers(low, low + 128, (20, 18, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(f"data/{name}/{i}.png")
    options = [
        "--epochs",
        1,
        "--batch-size",
        4,
        "--preprocess",
        "signed",
        "--augment",
        "flip,noise",
    ]
    call("train", "--arch", arch, "--data", "data", "--out", "M.onnx", *options, *ONE_THREAD)
    metadata = {entry.key: entry.value for entry in onnx.load("M.onnx").metadata_props}
    assert metadata == {"nnfuzz.preprocess": "signed", "nnfuzz.classes": '["dark","light é"]'}
    assert np.isfinite(scores("M.onnx", pixels[None])).all()


def test_bf16_learns_too():
    options = ["--epochs", 4, "--batch-size", 16, "--precision", "bf16"]
    call(*TRAIN, *options, "--out", "M.onnx")
    assert accuracy("M.onnx", DEMO.seeds) > 0.7


def test_interrupted_training_resumes_to_the_same_file():
    arguments = [*TRAIN, "--epochs", 15]
    call(*arguments, "--out", "whole.onnx")
    arguments += ["--out", "M.onnx"]
    assert "--resume" in interrupt(*arguments, at="epoch 1/")
    assert "--resume" in refusal(*arguments)
    assert "--seed was 0" in refusal(*arguments, "--resume", "--seed", 1)
    assert len(run_nnfuzz(*arguments, "--resume")["epochs"]) == 15
    assert Path("M.onnx").read_bytes() == Path("whole.onnx").read_bytes()
    assert not Path("M.onnx.checkpoint").exists()


def test_train_refuses_what_it_cannot_do():
    Path("taken.onnx").write_text("mine")
    assert "--force" in refusal(*TRAIN, "--out", "taken.onnx")
    assert Path("taken.onnx").read_text() == "mine"
    assert "too small" in refusal(*TRAIN, "--size", 8, "--out", "M.onnx")
    assert "cuda:99" in refusal(*TRAIN, "--device", "cuda:99", "--out", "M.onnx")
    images = np.zeros((4, 28, 28), np.uint8)
    np.savez("unlabelled.npz", x=images)
    np.savez("one.npz", x=images, y=np.ones(4, int))
    for data, words in [("unlabelled.npz", "no labels"), ("one.npz", "two classes")]:
        assert words in refusal("train", "--arch", "lenet1", "--data", data, "--out", "M.onnx")


def test_retrain_mends_a_planted_weakness_that_its_control_keeps():
    with np.load(DEMO.train) as arrays:
        np.savez("inverted.npz", x=255 - arrays["x"], y=arrays["y"])
    files = ["--data", DEMO.train, "--add", "inverted.npz", "--test", DEMO.seeds]
    result = run_nnfuzz(
        "retrain", DEMO.model, *files, "--runs", 20, "--out", "new.onnx", *ONE_THREAD
    )
    assert (result["added"], result["held_out"]) == (800, 200)
    assert result["after"]["held_out"] > result["control"]["held_out"] + 0.3
    assert result["before"]["clean"] == pytest.approx(accuracy(DEMO.model, DEMO.seeds))
    assert result["after"]["clean"] == pytest.approx(accuracy("new.onnx", DEMO.seeds))
    assert [len(result["epochs"][row]) for row in ("control", "after")] == [5, 5]
    assert without_weights("new.onnx") == without_weights(DEMO.model)


def test_retrain_holds_mutants_out_by_seed(demo_run):
    run, summary = demo_run
    files = ["--data", DEMO.train, "--add", run, "--test", DEMO.seeds, "--out", "new.onnx"]
    options = ["--per-bucket", 0, "--hold-out", "100%", "--epochs", 1, *ONE_THREAD]
    result = run_nnfuzz("retrain", DEMO.model, *files, "--runs", 20, *options)
    call("export", run, "--out", "all.npz", "--per-bucket", 0)
    _, families = np.unique(np.load("all.npz")["seed"], return_counts=True)
    # One group is always kept for training, so that must be all the mutants of one seed.
    assert result["added"] in families
    assert result["added"] + result["held_out"] == summary["findings"]
    assert result["before"]["held_out"] == 0


def write_model(signature, body, opset=17):
    text = f'<ir_version: 9, opset_import: ["": {opset}]> model {signature} {{ {body} }}'
    model = parser.parse_model(text)
    weights = np.random.default_rng(0).normal(0, 0.1, (784, 10)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, "M.onnx")
    return "M.onnx"


HAND_MADE = {
    "gelu": ("(float[N,784] x) => (float[N,10] y)", "g = Gelu(x) y = MatMul(g, w)", 20),
    "batch built into a shape": (
        "(float[1,28,28,1] x) => (float[1,10] y)",
        "s = Constant<value_ints=[784]>() f = Reshape(x, s) p = MatMul(f, w) "
        "a = Constant<value_ints=[0]>() y = Unsqueeze(p, a)",
    ),
    "uint8 in, log-probabilities out": (
        "(uint8[N,28,28] x) => (float[N,10] y)",
        "c = Cast<to=1>(x) f = Flatten(c) k = Constant<value=float{255}>() u = Div(f, k) "
        "p = MatMul(u, w) y = LogSoftmax(p)",
    ),
}


@pytest.mark.parametrize("name", HAND_MADE)
def test_retrain_takes_unusual_graphs(name):
    data = first_images(DEMO.train, 200)
    options = ["--learning-rate", 0.05, "--batch-size", 16]
    result = run_nnfuzz(*retrain(write_model(*HAND_MADE[name]), data, *options))
    assert result["after"]["clean"] > result["before"]["clean"] + 0.4


def test_unsupported_operators_are_listed_together():
    model = write_model(HAND_MADE["gelu"][0], "a = Sin(x) b = Softsign(a) y = MatMul(b, w)")
    assert "Sin, Softsign" in refusal(*retrain(model, DEMO.train))


@pytest.mark.filterwarnings("ignore")
def test_retrain_takes_a_mobilenet_block_as_pytorch_exports_it():
    import torch
    from torch import nn

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.stem = nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.Conv2d(1, 8, 3, 2), nn.ReLU6())
            self.depthwise = nn.Sequential(nn.Conv2d(8, 8, 3, 1, 1, groups=8), nn.Hardswish())
            self.excite = nn.Sequential(
                nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Hardsigmoid()
            )
            self.head = nn.Linear(8 * 14 * 14, 10)

        def forward(self, x):
            x = self.stem(x)
            x = x + self.depthwise(x) * self.excite(x)
            return self.head(x.view(x.size(0), -1))

    torch.manual_seed(0)
    batch = {"input_names": ["x"], "dynamic_axes": {"x": {0: "N"}}}
    torch.onnx.export(Block().eval(), torch.zeros(1, 1, 28, 28), "M.onnx", dynamo=False, **batch)
    result = run_nnfuzz(*retrain("M.onnx", DEMO.train, "--learning-rate", 0.01))
    assert result["after"]["clean"] > 0.7


@pytest.mark.parametrize(
    ("name", "data", "preprocess"),
    [
        ("exported/cntk_mnist12", "mnist", "raw"),
        ("exported/mnist12_fp16", "mnist", "raw"),
        ("exported/tf2onnx_mnist_flat784", "mnist", "raw"),
        ("exported/torch_lenet_bn_batch10", "mnist", "unit"),
        ("exported/torch_mnist_external/mnist", "mnist", "mean=0.1307:std=0.3081"),
        ("exported/winmltools_mnist_zipmap", "mnist", "unit"),
        ("exported/tf2onnx_cifar10_nhwc", "cifar10", "unit"),
        ("exported/squeezenet_fp16", "cifar10", "caffe"),
        ("resnet20", "cifar10", CIFAR_SPEC),
    ],
)
def test_retrain_keeps_the_form_of_exported_models(shared_data, name, data, preprocess):
    model = shared_data / f"models/{name}.onnx"
    few = first_images(shared_data / data / "seeds.npz", 8)
    # Wrong labels give a gradient even where a model is certain.
    np.savez("wrong.npz", x=np.load(few)["x"] // 2, y=np.roll(np.load(few)["y"], 1))
    options = ["--add", "wrong.npz", "--preprocess", preprocess, "--batch-size", 4]
    result = run_nnfuzz(*retrain(model, few, *options))
    assert result["control"]["clean"] >= result["before"]["clean"] - 0.25
    assert without_weights("new.onnx") == without_weights(model)
    assert Path("new.onnx").read_bytes() != model.read_bytes()


def test_a_quantized_model_is_refused_with_advice(shared_data):
    assert "float model" in refusal(*retrain(shared_data / "models/lenet5-int8.onnx", DEMO.train))


def test_a_hardened_judge_sees_through_noise_that_fools_a_plain_one():
    with np.load(DEMO.seeds) as seeds:
        noise = np.random.default_rng(0).normal(40, 35, seeds["x"].shape)
        np.savez("noisy.npz", x=np.uint8((seeds["x"] * 0.8 + noise).clip(0, 255)), y=seeds["y"])
    train = ["train", "--arch", "referee", "--data", DEMO.train, "--epochs", 8]
    call(*train, "--out", "plain.onnx")
    call(*train, "--harden", "--out", "hard.onnx")
    assert accuracy("hard.onnx", "noisy.npz") > max(
        accuracy("plain.onnx", "noisy.npz") + 0.05, 0.85
    )


def test_an_average_that_overhangs_its_padding_is_onnx_runtimes():
    pool = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    nodes = [
        node("AveragePool", ["x"], ["p"], ceil_mode=1, count_include_pad=1, **pool),
        node("Flatten", ["p"], ["f"]),
        node("Gemm", ["f", "w"], ["y"]),
    ]
    random = np.random.default_rng(0)
    w = random.normal(size=(25, 2)).astype(np.float32)
    save("m.onnx", nodes, [tensor("x", ["n", 1, 8, 8])], [tensor("y", ["n", 2])], w=w)
    for name in ("a", "b"):
        np.savez(name, x=random.integers(0, 256, (20, 8, 8), np.uint8), y=np.arange(20) % 2)
    flags = ["--data", "a.npz", "--test", "b.npz", "--search", "--no-controls", "--epochs", 1]
    table = run_nnfuzz("retrain", "m.onnx", *flags, "--out", "new.onnx")
    assert table["after"]["clean"] == pytest.approx(accuracy("new.onnx", "b.npz"))
