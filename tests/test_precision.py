"""Float16 as a device computes it, int8's saturation, and blame that the quantizer can act on."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import node, refitted, save, tensor
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from support import DEMO, call, export, predict, run_nnfuzz, snippets, unit_nchw

with np.load(DEMO.seeds) as arrays:
    X, Y = arrays["x"], arrays["y"]


def two_layers(path, kind, gain):
    """Its hidden values grow with `gain`, and its scores do not."""
    random = np.random.default_rng(0)
    first = np.abs(random.normal(size=(784, 16))) * gain
    second = random.normal(size=(16, 10)) / 1024
    nodes = [
        node("Cast", ["x"], ["cast"], to=helper.np_dtype_to_tensor_dtype(np.dtype(kind))),
        node("Flatten", ["cast"], ["flat"]),
        node("MatMul", ["flat", "a"], ["hidden"], name="first"),
        node("Relu", ["hidden"], ["active"]),
        node("MatMul", ["active", "b"], ["scores"]),
        node("Cast", ["scores"], ["y"], to=TensorProto.FLOAT),
    ]
    ports = [tensor("x", ["n", 1, 28, 28])], [tensor("y", ["n", 10])]
    return save(path, nodes, *ports, a=first.astype(kind), b=second.astype(kind))


def against(model, other, *flags, code=0):
    common = ["--seeds", DEMO.seeds, "--runs", 3000, "--sample", 1000, "--out", "run", "--force"]
    return call("fuzz", model, "--against", other, *common, *flags, "--json", code=code)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_copy_that_overflows_fails_and_is_blamed():
    whole, half = (
        two_layers("whole.onnx", np.float32, 700),
        two_layers("half.onnx", np.float16, 700),
    )
    reference = ReferenceEvaluator(half).run(None, {"x": unit_nchw(X)})[0]
    finite = np.isfinite(reference).all(axis=1)
    assert 0.1 < finite.mean() < 0.9
    np.savez("data.npz", x=X, y=np.where(finite, reference.argmax(axis=1), 0))
    assert run_nnfuzz("inspect", half, "--data", "data.npz")["accuracy"] == finite.mean()

    np.save("images.npy", X)
    flags = [
        "--against",
        half,
        "--seeds",
        "images.npy",
        "--runs",
        500,
        "--sample",
        200,
        "--out",
        "run",
    ]
    done = call("fuzz", whole, *flags, "--max-disagreement", 5, "--json", code=1)
    summary = json.loads(done.stdout)
    assert "'hidden' (MatMul) is the first to overflow float16" in done.stderr
    assert "--against-preprocess" not in done.stderr and summary["kinds"]["non_finite"] > 0
    assert "first" in summary["against"][0]["blame"][0]["nodes"]
    native = call("fuzz", whole, *flags, "--force", "--float16", "native", "--json")
    assert (
        json.loads(native.stdout)["kinds"]["non_finite"] == 0 and "hides overflows" in native.stderr
    )
    pair = [half, "--baseline", whole, "--data", "images.npy", "--out", "check"]
    assert "'hidden'" in run_nnfuzz("check", *pair, code=1)["advice"]
    assert run_nnfuzz("resume", "run", "--runs", 1000)["kinds"]["non_finite"] == 0


def test_a_float16_model_is_searched_for_overflows():
    half = two_layers("half.onnx", np.float16, 500)
    np.save("images.npy", X[:100])
    summary = run_nnfuzz("fuzz", half, "--seeds", "images.npy", "--runs", 2000, "--out", "run")
    assert summary["kinds"]["non_finite"] > 0 and "'hidden'" in summary["overflow"]


def test_exact_float16_gives_the_reference_evaluators_labels(shared_data):
    model = shared_data / "models/exported/mnist12_fp16.onnx"
    flags = ["--preprocess", "raw", "--max-seeds", 20, "--runs", 4000, "--sample", 0]
    call("fuzz", model, "--seeds", DEMO.seeds, *flags, "--out", "run")
    found = export("run")
    evaluator = ReferenceEvaluator(str(model))
    feeds = [
        {evaluator.input_names[0]: x.reshape(1, 1, 28, 28).astype(np.float16)} for x in found["x"]
    ]
    assert (
        [evaluator.run(None, feed)[0].argmax() for feed in feeds] == list(found["predicted"]) != []
    )


def test_an_int8_input_is_fed_by_its_scale_and_zero_point():
    front = [node("DequantizeLinear", ["q", "scale", "zero"], ["inner"])]
    port = tensor("q", ["n", 1, 28, 28], TensorProto.INT8)
    copy = refitted(
        DEMO.model, "q.onnx", port, front, scale=np.float32(1 / 255), zero=np.int8(-128)
    )
    assert json.loads(against(DEMO.model, copy).stdout)["against"][0]["clean"]["disagreements"] == 0


def test_saturation_is_told_where_it_happens_and_exact_has_none():
    # The true sum favours class 0, and one that saturates in pairs favours class 1.
    weights = np.stack([np.full(64, 127), np.tile([127, 0], 32)], axis=1).astype(np.int8)
    nodes = [
        node("Flatten", ["x"], ["flat"]),
        node("QuantizeLinear", ["flat", "one", "unsigned"], ["q"]),
        node("DequantizeLinear", ["q", "one", "unsigned"], ["dq"]),
        node("DequantizeLinear", ["w", "one", "signed"], ["dw"]),
        node("MatMul", ["dq", "dw"], ["sum"]),
        node("QuantizeLinear", ["sum", "step", "unsigned"], ["qs"]),
        node("DequantizeLinear", ["qs", "step", "unsigned"], ["ds"]),
        node("Mul", ["ds", "favour"], ["y"]),
    ]
    scales = {"one": np.float32(1), "step": np.float32(10000), "favour": np.float32([1, 1.5])}
    zeros = {"unsigned": np.uint8(0), "signed": np.int8(0)}
    save(
        "m.onnx",
        nodes,
        [tensor("x", ["n", 1, 8, 8])],
        [tensor("y", ["n", 2])],
        w=weights,
        **scales,
        **zeros,
    )
    np.savez("white.npz", x=np.full((4, 8, 8), 255, np.uint8), y=[0] * 4)
    flags = ["m.onnx", "--data", "white.npz", "--preprocess", "raw"]
    native, exact = (run_nnfuzz("inspect", *flags, "--int8", mode) for mode in ("native", "exact"))
    assert (exact["accuracy"], exact["cautions"]) == (1, [])
    assert (native["accuracy"] == 0) == ("--int8 exact" in "".join(native["cautions"]))


def in_function(path):
    model = onnx.load(DEMO.model)
    graph = model.graph
    ins = [graph.input[0].name, *(weights.name for weights in graph.initializer)]
    outs = [graph.output[0].name]
    model.functions.append(
        helper.make_function("own", "Net", ins, outs, graph.node, model.opset_import)
    )
    del graph.node[:]
    graph.node.append(node("Net", ins, outs, domain="own"))
    model.opset_import.append(helper.make_opsetid("own", 1))
    onnx.save(model, path)
    return path


def test_layers_are_read_inside_functions_and_missed_ones_are_mentioned():
    assert run_nnfuzz("inspect", in_function("f.onnx"))["neurons"] == 258
    graph = onnx.load(DEMO.model).graph
    body = helper.make_graph(graph.node, "body", [], graph.output)
    weights = {t.name: numpy_helper.to_array(t) for t in graph.initializer}
    choice = [node("If", ["yes"], ["y"], then_branch=body, else_branch=body)]
    save("if.onnx", choice, graph.input, [tensor("y", ["n", 10])], yes=True, **weights)
    assert "inside its If node are not read" in call("inspect", "if.onnx").stderr


@pytest.mark.parametrize("names", ["given", "none", "in a function"])
def test_the_manuals_snippets_keep_the_blamed_layers_in_float(names):
    model = onnx.load(in_function("f.onnx") if names == "in a function" else DEMO.model)
    for each in model.graph.node if names == "none" else []:
        each.name = ""
    onnx.save(model, "model.onnx")
    shutil.copy(DEMO.train, "train.npz")
    make, mend = snippets("sign-off.md")
    scope = {}
    exec(make, scope)
    if names == "in a function":  # the quantizer leaves it whole, so blame a copy of the plain one
        scope["quantize"](DEMO.model)
    summary = run_nnfuzz(
        "fuzz",
        "model.onnx",
        "--against",
        "int8.onnx",
        "--seeds",
        DEMO.seeds,
        "--runs",
        20000,
        "--sample",
        0,
        "--out",
        "run",
    )
    [other] = summary["against"]
    assert (other["blame_model"] == "model.onnx") == (names == "given")
    Path("summary.json").write_text(json.dumps(summary))
    exec(mend, scope)
    copy = onnx.load("int8.onnx").graph
    floats = {t.name for t in copy.initializer if numpy_helper.to_array(t).dtype == np.float32}
    weighted = [n for n in copy.node if n.op_type in ("Conv", "Gemm")]
    kept = {n.name for n in weighted if n.input[1] in floats}
    assert kept == {n.name for n in weighted} & set(scope["keep"]) and 0 < len(kept) < len(weighted)
    assert (predict("int8.onnx", X) == Y).mean() > 0.95
