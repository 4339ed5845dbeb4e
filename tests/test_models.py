"""Models of every kind that people export either work or get a message that names the cause."""

import json
import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import extended, node, refitted, save, tensor
from onnx import TensorProto, helper
from support import DEMO, call, export, predict, refusal, run_nnfuzz, unit_nchw

SEEDS = np.load(DEMO.seeds)
ACCURACY = (predict(DEMO.model, SEEDS["x"]) == SEEDS["y"]).mean()
FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64


def check_works(model, *flags, data=DEMO.seeds, accuracy=ACCURACY):
    inspected = run_nnfuzz("inspect", model, "--data", data, *flags)
    assert inspected["accuracy"] == pytest.approx(accuracy, abs=0.0021)
    summary = run_nnfuzz(
        "fuzz", model, "--seeds", data, "--runs", 4000, "--out", "run", "--force", *flags
    )
    assert summary["coverage"]["kmnc"]["final"] > summary["coverage"]["kmnc"]["initial"]
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"] > 0
    return inspected


@pytest.mark.parametrize(
    ("dims", "kind", "flags"),
    [
        (["n", 28, 28, 1], FLOAT, []),
        (["n", 784], FLOAT, []),
        (["n", 28, 28], FLOAT, []),
        ([28, 28], FLOAT, []),
        ([1, 1, 28, 28], FLOAT, []),
        ([7, 1, 28, 28], FLOAT, []),
        (["n", "c", "h", "w"], FLOAT, ["--size", 28]),
        (["n", 1, 28, 28], TensorProto.FLOAT16, []),
        (["n", 1, 28, 28], TensorProto.DOUBLE, []),
        (["n", 28, 28, 1], TensorProto.UINT8, []),
    ],
    ids=str,
)
def test_inputs(dims, kind, flags):
    front = [
        node("Cast", ["x"], ["float"], to=FLOAT),
        node("Div", ["float", "k"], ["unit"]),
        node("Reshape", ["unit", "shape"], ["inner"]),
    ]
    k = np.float32(255 if kind == TensorProto.UINT8 else 1)
    check_works(
        refitted(DEMO.model, "m.onnx", tensor("x", dims, kind), front, k=k, shape=[-1, 1, 28, 28]),
        *flags,
    )


def test_a_batch_of_one_written_into_a_dynamic_graph():
    front = [node("Reshape", ["x", "shape"], ["inner"])]
    check_works(
        refitted(DEMO.model, "m.onnx", tensor("x", ["n", 784]), front, shape=[1, 1, 28, 28])
    )


def test_results_that_depend_on_the_batch_are_run_alone():
    front = [node("ReduceMax", ["x"], ["peak"]), node("Div", ["x", "peak"], ["inner"])]
    model = refitted(DEMO.model, "m.onnx", tensor("x", ["n", 1, 28, 28]), front)
    assert check_works(model)["batch_dependent"]
    found = export("run")
    assert (predict(model, found["x"]) == found["predicted"]).all()


SCORES = tensor("y", ["n", 10])
MAP = helper.make_value_info(
    "y",
    helper.make_sequence_type_proto(
        helper.make_map_type_proto(INT64, helper.make_tensor_type_proto(FLOAT, []))
    ),
)


@pytest.mark.parametrize(
    ("back", "outputs", "kind"),
    [
        (
            [node("Softmax", ["inner"], ["y"])],
            [tensor("inner", ["n", 10]), SCORES],
            "probabilities",
        ),
        ([node("LogSoftmax", ["inner"], ["y"])], [SCORES], "log-probabilities"),
        (
            [node("ArgMax", ["inner"], ["label"], axis=1), node("Softmax", ["inner"], ["y"])],
            [tensor("label", ["n", 1], INT64), SCORES],
            "probabilities",
        ),
        (
            [
                node("Softmax", ["inner"], ["p"]),
                node("ZipMap", ["p"], ["y"], domain="ai.onnx.ml", classlabels_int64s=range(10)),
            ],
            [MAP],
            "probabilities",
        ),
    ],
)
def test_outputs(back, outputs, kind):
    assert check_works(extended(DEMO.model, "m.onnx", back, outputs))["scores"]["kind"] == kind


def test_the_user_chooses_between_two_heads():
    back = [node("Neg", ["inner"], ["a"]), node("Add", ["inner", "inner"], ["y"])]
    model = extended(DEMO.model, "m.onnx", back, [tensor("a", ["n", 10]), SCORES])
    assert "--output one of 'a'" in refusal("inspect", model)
    check_works(model, "--output", "y")


@pytest.mark.parametrize("ending", ["Sigmoid", "Identity"])
def test_one_score_for_two_classes(ending):
    weights = np.zeros((10, 1), np.float32)
    weights[[4, 9], 0] = -1, 1
    back = [node("MatMul", ["inner", "odds"], ["logit"]), node(ending, ["logit"], ["y"])]
    model = extended(DEMO.model, "m.onnx", back, [tensor("y", ["n", 1])], odds=weights)
    pair = np.isin(SEEDS["y"], [4, 9])
    np.savez("pair.npz", x=SEEDS["x"][pair], y=SEEDS["y"][pair] // 9)
    inspected = run_nnfuzz("inspect", model, "--data", "pair.npz")
    assert inspected["classes"] == 2 and inspected["accuracy"] > 0.95
    check_works(model, data="pair.npz", accuracy=inspected["accuracy"])


def test_a_background_class_is_advised_as_a_label_offset():
    back = [node("Pad", ["inner", "pads", "low"], ["y"])]
    model = extended(
        DEMO.model,
        "m.onnx",
        back,
        [tensor("y", ["n", 1001])],
        pads=[0, 1, 0, 990],
        low=np.float32(-99),
    )
    assert "--label-offset 1" in refusal("fuzz", model, "--seeds", DEMO.seeds, "--out", "run")
    check_works(model, "--label-offset", 1)


def test_a_baselines_background_class_is_no_pseudo_label():
    def padded(path, front, score):
        back = [
            node("Pad", ["inner", "behind", "low"], ["wide"]),
            node("Pad", ["wide", "front", "score"], ["y"]),
        ]
        pads = {"behind": [0, 0, 0, 990], "front": [0, front, 0, 0]}
        scores = {"low": np.float32(-99), "score": np.float32(score)}
        return extended(
            DEMO.model, path, back, [tensor("y", ["n", 1000 + front])], **pads, **scores
        )

    np.savez("plain.npz", x=np.load(DEMO.seeds)["x"])
    models = [padded("new.onnx", 0, 0), "--baseline", padded("old.onnx", 1, 999)]
    summary = run_nnfuzz("check", *models, "--data", "plain.npz", "--out", "run", code=1)
    assert (summary["verdict"], summary["seeds"]["used"]) == ("inconclusive", 0)


def test_advice_on_findings_says_that_they_fail_by_design():
    call("fuzz", DEMO.model, "--seeds", DEMO.seeds, "--runs", 3000, "--out", "run")
    call("export", "run", "--out", "found.npz")
    found = run_nnfuzz("inspect", DEMO.model, "--data", "found.npz")
    assert found["accuracy"] == 0 and "findings" in found["advice"]["text"]


def test_wrong_preprocessing_is_advised():
    front = [node("Div", ["x", "k"], ["inner"])]
    model = refitted(DEMO.model, "m.onnx", tensor("x", ["n", 1, 28, 28]), front, k=np.float32(255))
    assert (
        run_nnfuzz("inspect", model, "--data", DEMO.seeds)["advice"]["flags"] == "--preprocess raw"
    )
    assert "--preprocess raw" in refusal("fuzz", model, "--seeds", DEMO.seeds, "--out", "run")
    assert "advice" not in run_nnfuzz("inspect", DEMO.model, "--data", DEMO.seeds)


def test_external_weights_must_lie_in_the_models_folder():
    Path("folder").mkdir()
    onnx.save(onnx.load(DEMO.model), "folder/m.onnx", save_as_external_data=True, location="w.bin")
    check_works("folder/m.onnx")
    shutil.move("folder/w.bin", "w.bin")
    assert "'w.bin' is missing" in refusal("inspect", "folder/m.onnx")
    os.symlink("../w.bin", "folder/w.bin")
    assert "outside the model's folder" in refusal("inspect", "folder/m.onnx")
    model = onnx.load("folder/m.onnx", load_external_data=False)
    next(t for t in model.graph.initializer if t.external_data).external_data[0].value = "../w.bin"
    Path("folder/m.onnx").write_bytes(model.SerializeToString())
    assert "outside the model's folder" in refusal("inspect", "folder/m.onnx")


def test_weights_of_over_2_gb():
    back = [
        node("ArgMax", ["inner"], ["row"], axis=1, keepdims=0),
        node("Gather", ["table", "row"], ["zeros"]),
        node("Add", ["inner", "zeros"], ["y"]),
    ]
    model = onnx.load(extended(DEMO.model, "m.onnx", back, [SCORES]))
    table = model.graph.initializer.add(name="table", data_type=FLOAT, dims=[55_000_000, 10])
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value="table.bin")
    Path("m.onnx").write_bytes(model.SerializeToString())
    with open("table.bin", "wb") as sparse:
        sparse.truncate(55_000_000 * 40)
    assert (
        run_nnfuzz("fuzz", "m.onnx", "--seeds", DEMO.seeds, "--runs", 3000, "--out", "run")[
            "findings"
        ]
        > 0
    )


def test_what_is_no_classifier_is_refused():
    image = tensor("x", ["n", 1, 28, 28])
    relu = [node("Relu", ["x"], ["y"])]
    save("any.onnx", relu, [tensor("x", ["n", 3, "h", "w"])], [SCORES])
    assert "--size" in refusal("inspect", "any.onnx")
    save("map.onnx", relu, [image], [tensor("y", ["n", 1, 28, 28])])
    assert "one score a class" in refusal("inspect", "map.onnx", "--task", "classify")
    save("two.onnx", relu, [image, tensor("mask", [1])], [SCORES])
    assert "what to give 'mask'" in refusal("inspect", "two.onnx")
    save("odd.onnx", [node("Frobnicate", ["x"], ["y"])], [image], [SCORES])
    assert "Frobnicate" in refusal("inspect", "odd.onnx")
    Path("cut.onnx").write_bytes(DEMO.model.read_bytes()[:9000])
    assert "cut.onnx: not an ONNX model" in refusal("inspect", "cut.onnx")


def test_deeply_nested_graphs_are_refused():
    model = onnx.load(DEMO.model)
    graph = model.graph
    for _ in range(40):
        graph = (
            graph.node.add(op_type="If", input=["c"], output=["o"])
            .attribute.add(name="then_branch")
            .g
        )
    Path("deep.onnx").write_bytes(model.SerializeToString())
    assert "nested" in refusal("inspect", "deep.onnx")


@pytest.mark.parametrize("opset", [14, 20])
def test_neurons_of_a_transformer_match_pytorch(opset):
    import torch
    from torch import nn

    class Tiny(nn.Module):
        def __init__(self):
            super().__init__()
            self.patches = nn.Sequential(nn.Conv2d(1, 12, 7, 7), nn.SiLU())
            self.attention = nn.MultiheadAttention(12, 2)
            self.wide = nn.Sequential(nn.Linear(12, 20), nn.GELU())
            self.head = nn.Linear(20, 10)

        def layers(self, x):
            patches = self.patches(x)
            tokens = patches.flatten(2).permute(2, 0, 1)
            wide = self.wide(self.attention(tokens, tokens, tokens)[0].transpose(0, 1))
            return patches.mean((2, 3)), wide.mean(1), self.head(wide[:, 0])

        def forward(self, x):
            return self.layers(x)[-1]

    torch.manual_seed(0)
    model, images = Tiny().eval(), torch.from_numpy(unit_nchw(SEEDS["x"]))
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (images[:2],),
            "m.onnx",
            input_names=["x"],
            dynamic_axes={"x": {0: "n"}},
            opset_version=opset,
            dynamo=False,
        )
    call("profile", "m.onnx", "--data", DEMO.seeds, "--out", "p.json")
    layers = json.loads(Path("p.json").read_text())["layers"]
    assert [len(layer["max"]) for layer in layers] == [12, 36, 12, 20, 10]
    for index, values in zip([0, 3, 4], model.layers(images), strict=True):
        assert layers[index]["max"] == pytest.approx(values.amax(0).tolist(), abs=1e-5)
