"""Feature vectors and maps are judged by their likeness to a reference."""

import json
import warnings
from pathlib import Path

import nnfuzz
import numpy as np
import pytest
import squares
import torch
from support import call, refusal, run_nnfuzz, scores

COUNT = 400
LABELS = np.arange(COUNT) % 20
MIXING = torch.randn(48, 128, generator=torch.Generator().manual_seed(0))
NOISE = torch.randn(48, 128, generator=torch.Generator().manual_seed(1))


def blocks():
    random = np.random.default_rng(0)
    cells = random.uniform(80, 176, (20, 4, 4, 3))[LABELS] + random.normal(0, 38, (COUNT, 4, 4, 3))
    return cells.clip(0, 255).astype(np.uint8).repeat(4, 1).repeat(4, 2)


@pytest.fixture
def x():
    np.savez("bare.npz", x=(images := blocks()))
    np.savez("set.npz", x=images, y=LABELS)
    return images


def save(path, forward, outputs=("embedding",), side=16):
    module = type("Net", (torch.nn.Module,), {"forward": lambda self, x: forward(x)})()
    axes = {name: {0: "n"} for name in ("images", *outputs)}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module, (torch.rand(2, 3, side, side),), path,
            input_names=["images"], output_names=list(outputs), dynamic_axes=axes, dynamo=False,
        )  # fmt: skip
    return path


def features(x, drift=0.0):
    return (torch.nn.functional.avg_pool2d(x, 4).flatten(1) - 0.5) @ (MIXING + drift * NOISE)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def nearest(queries, gallery, count):
    return np.argsort(-(unit(queries) @ unit(gallery).T - 3 * np.eye(COUNT)))[:, :count]


def check(new, old, data, *flags, code):
    flags = ["--data", data, "--conditions", "none", "--tolerance", 3, *flags]
    return run_nnfuzz("check", new, "--baseline", old, *flags, "--out", "run", "--force", code=code)


def test_features_are_told_by_their_name_or_their_length(x):
    assert run_nnfuzz("inspect", save("named.onnx", features))["task"] == "embed"
    normalised = save("unit.onnx", lambda x: torch.nn.functional.normalize(features(x)), ["y"])
    assert run_nnfuzz("inspect", normalised)["task"] == "embed"
    assert run_nnfuzz("inspect", normalised, "--task", "classify")["task"] == "classify"
    pooled = save("pooled.onnx", lambda x: x.repeat(1, 96, 1, 1).mean((2, 3)), ["output"])
    assert run_nnfuzz("inspect", pooled)["task"] == "embed"
    # With no such sign, only the user can tell.
    plain = save("plain.onnx", features, ["y"])
    flags = ["--baseline", plain, "--data", "bare.npz", "--out", "run"]
    assert "--task embed" in refusal("check", plain, *flags)
    assert "--task embed" in refusal("check", plain, *flags, "--min-similarity", 0.9)
    assert check(plain, plain, "bare.npz", "--task", "embed", code=0)["verdict"] == "no_worse"


def test_the_measures_are_those_of_numpy(x):
    old, new = save("old.onnx", features), save("new.onnx", lambda x: features(x, 0.2))
    theirs, ours = scores(old, x), scores(new, x)
    cosines = (unit(ours) * unit(theirs)).sum(1)
    pairs = zip(nearest(ours, ours, 10), nearest(theirs, theirs, 10), strict=True)
    kept = np.mean([len(set(a) & set(b)) / 10 for a, b in pairs])
    recalls = [np.mean(LABELS[nearest(v, v, 1)[:, 0]] == LABELS) for v in (ours, theirs)]
    assert 0.2 < np.mean(cosines < 0.98) < 0.8 and 0.3 < recalls[1] < 0.99

    found = check(new, old, "set.npz", code=1)
    assert found["verdict"] == "worse" and found["measure"] == "unchanged"
    assert found["change"]["value"] == pytest.approx(-np.mean(cosines < 0.98))
    assert found["similarity"]["value"] == pytest.approx(cosines.mean(), abs=1e-5)
    assert found["neighbours_kept"]["value"] == pytest.approx(kept, abs=1e-3)
    assert found["recall_at_1"]["value"] == pytest.approx(recalls[0])
    assert run_nnfuzz("inspect", old, "--data", "set.npz")["recall_at_1"] == pytest.approx(
        recalls[1]
    )
    assert check(new, old, "bare.npz", "--min-similarity", 0.9, code=0)["verdict"] == "no_worse"

    errors = run_nnfuzz("errors", old, "--data", "set.npz", "--out", "errors")
    assert sum(one["count"] for one in errors["confusions"]) == round(COUNT * (1 - recalls[1]))


def test_a_copy_that_is_fed_bgr_is_worse_and_its_twin_is_not(x):
    old, twin = save("old.onnx", features), save("twin.onnx", lambda x: 3 * features(x, 0.05))
    assert check(twin, old, "bare.npz", code=0)["verdict"] == "no_worse"
    assert run_nnfuzz("diagnose", twin, "--baseline", old, "--data", "bare.npz")["causes"] == []
    swapped = save("bgr.onnx", lambda x: features(x.flip(1)))
    assert check(swapped, old, "bare.npz", code=1)["verdict"] == "worse"
    cause = run_nnfuzz("diagnose", swapped, "--baseline", old, "--data", "bare.npz")["causes"][0]
    assert cause["kind"] == "preprocess" and "bgr" in cause["preprocess"]


def test_a_high_cosine_does_not_hide_lost_neighbours(x):
    """All vectors share a large mean, and the copy sees only a corner of the image."""
    old = save("old.onnx", lambda x: 30 + features(x))
    new = save("new.onnx", lambda x: 30 + features(x[..., :4, :4].repeat(1, 1, 4, 4)))
    found = check(new, old, "bare.npz", code=1)
    verdicts = {one["name"]: one["verdict"] for one in found["measures"]}
    assert found["similarity"]["value"] > 0.99
    assert verdicts == {"unchanged": "no_worse", "top_match": "worse"}
    np.savez("one-class.npz", x=x, y=0 * LABELS)
    assert check(new, old, "one-class.npz", code=1)["verdict"] == "worse"


def test_models_that_were_trained_apart_go_by_recall(x):
    old, new = save("old.onnx", features), save("new.onnx", lambda x: features(x).flip(1))
    assert check(new, old, "set.npz", code=1)["verdict"] == "worse"
    assert check(new, old, "set.npz", "--min-similarity", -1, code=0)["verdict"] == "no_worse"
    dead = save("dead.onnx", lambda x: 0 * features(x) + MIXING[0])
    ranked = run_nnfuzz("compare", dead, old, "--data", "set.npz")
    assert ranked["measure"] == "recall_at_1" and ranked["models"][0]["model"] == old
    assert "same answer" in check(dead, dead, "set.npz", code=1)["missing"][0]


def test_a_small_transformers_tokens_are_no_map():
    def tokens(x):
        return x.flatten(1)[:, : 197 * 192].reshape(-1, 197, 192)

    found = run_nnfuzz("inspect", save("tiny.onnx", tokens, ["last_hidden_state"], 224))
    assert found["reading"]["decode"] == "vector:first"


def test_a_transformers_tokens_do_not_stand_in_the_way_of_a_pass(x):
    def transformer(drift):
        def forward(x):
            tokens = torch.stack([features(x, drift) * (1 + i) - i for i in range(5)], 1)
            return tokens, tokens[:, 0]

        return forward

    names = ["last_hidden_state", "pooler_output"]
    old, new = save("old.onnx", transformer(0), names), save("new.onnx", transformer(0.05), names)
    found = check(new, old, "bare.npz", code=0)
    assert any("last_hidden_state" in one for one in found["not_judged"])
    alone = check(new, old, "bare.npz", "--output", names[0], code=0)
    assert alone["similarity"] == found["similarity"] and "class token" in alone["cautions"][0]


def test_a_sweep_is_the_same_in_shards(x):
    flags = [save("model.onnx", features), "--data", "set.npz", "--conditions", "motion_blur"]
    whole = run_nnfuzz("sweep", *flags, "--out", "whole")
    assert whole["measure"] == "similarity" and whole["similarity"]["clean"]["value"] == 1
    falling = [one["accuracy"]["value"] for one in whole["conditions"][0]["severities"]]
    assert falling == sorted(falling, reverse=True) and falling[-1] < 0.99
    assert whole["recall_at_1"]["value"] < whole["recall_at_1"]["clean"]["value"]
    for shard in (1, 2):
        call("sweep", *flags, "--shard", f"{shard}/2", "--out", f"part{shard}")
    merged = run_nnfuzz("merge", "part1", "part2", "--out", "merged")
    for key in ("similarity", "neighbours_kept", "recall_at_1"):
        assert merged[key] == whole[key]


def test_findings_have_changed_by_the_limit(x):
    model = save("model.onnx", features)
    flags = ["--seeds", "set.npz", "--max-seeds", 20, "--min-similarity", 0.7, "--runs", 2000]
    assert run_nnfuzz("fuzz", model, *flags, "--out", "run")["kinds"]["changed"] > 0
    # Another model is held to its own output for the seed, and to the run's limit.
    reordered = save("reordered.onnx", lambda x: features(x).flip(1))
    assert run_nnfuzz("replay", "run", "--model", reordered)["rate"]["value"] == 1
    steady = save("steady.onnx", lambda x: 5 + features(x))
    assert run_nnfuzz("replay", "run", "--model", steady)["still_failing"] == 0
    call("export", "run", "--minimize", "--out", "found.npz")
    found = np.load("found.npz")
    cosines = (unit(scores(model, found["x"])) * unit(scores(model, x[found["seed"]]))).sum(1)
    assert cosines.max() < 0.7 and found["confidence"] == pytest.approx(cosines, abs=1e-4)


def test_an_int8_copy_is_judged_by_its_similarity(x):
    model = save("model.onnx", features)
    made = nnfuzz.quantize_int8(
        model, "set.npz", "int8.onnx", conditions="none", check=False, quiet=True
    )
    assert 0.99 < made.check.similarity.value < 1 and made.check.verdict != "worse"


def depth(x):
    return torch.nn.functional.avg_pool2d(
        x[:, :1] + 2 * x[:, 1:2], 3, 1, 1, count_include_pad=False
    )[:, 0]


@pytest.fixture
def scenes():
    for number, (image, _) in enumerate(squares.scenes(150)):
        squares.save_image(f"scenes/{number}.png", image)
    return "scenes"


def test_a_depth_map_is_compared_up_to_scale_and_shift_unless_it_is_metric(scenes):
    old = save("old.onnx", depth, ["depth"], 64)
    scaled = save("scaled.onnx", lambda x: 3 * depth(x) + 1, ["depth"], 64)
    moved = save("moved.onnx", lambda x: depth(x).roll(3, 2), ["depth"], 64)
    assert run_nnfuzz("inspect", old)["scores"]["kind"] == "depths"
    assert check(scaled, old, scenes, code=0)["similarity"]["value"] == pytest.approx(1)
    assert check(moved, old, scenes, code=1)["verdict"] == "worse"
    assert check(scaled, old, scenes, "--decode", "map:absolute", code=1)["verdict"] == "worse"
    config = {"model_type": "depth_anything", "depth_estimation_type": "metric"}
    Path("config.json").write_text(json.dumps(config))
    assert check(scaled, old, scenes, code=1)["verdict"] == "worse"


def test_a_map_follows_the_warp(scenes):
    flags = ["--seeds", scenes, "--max-seeds", 10, "--transforms", "translation,scaling,rotation"]
    flags += ["--min-similarity", 0.9, "--runs", 500, "--out", "run", "--force"]
    assert run_nnfuzz("fuzz", save("sound.onnx", depth, ["depth"], 64), *flags)["findings"] == 0
    mirrored = save("mirrored.onnx", lambda x: depth(x).flip(2), ["depth"], 64)
    assert run_nnfuzz("fuzz", mirrored, *flags)["seeds"]["broken"] == 10
