"""Image classification."""

import numpy as np
import pytest
from bricks import (
    TENSORS,
    box_of,
    red_corners,
    tensors,
)


def starts_even(pixels):
    return red_corners(pixels)[0] % 2 == 0


CLASSES = {
    "truth": {"text": "file;label\n0.png;even\n1;odd\n2.png;even\n3.png;even\n"},
    "columns": {"id": "file"},
}


def test_a_classifier_is_scored_with_every_class_score(bench):
    def classify(request):
        even = 0.8 if starts_even(request.pixels()) else 0.3
        return [{"label": "odd", "score": 1 - even}, {"label": "even", "score": even}]

    bench.model.behaviour = classify
    auc = {"name": "classification.roc_auc", "config": {"positive_label": "even"}}
    results = bench.run(dataset=CLASSES, metrics=["classification.accuracy", auc])["results"]
    assert results["accuracy"]["value"] == 0.75
    assert results["roc_auc"]["value"] == pytest.approx(5 / 6)


def test_a_classifiers_top_class_alone_is_enough_for_accuracy(bench):
    bench.model.behaviour = lambda request: [
        {"label": "even" if starts_even(request.pixels()) else "odd", "score": 0.9}
    ]
    run = bench.run(dataset=CLASSES, metrics=["classification.accuracy"])
    assert run["results"]["accuracy"]["value"] == 0.75
    first = bench.rows(run["predictions"]["clean"])[0]
    assert first == {"id": "0.png", "prediction": "even", "confidence": 0.9}


def test_a_classifiers_tensor_is_by_class(bench):
    bench.model.behaviour = lambda _: tensors(s=[[0.1, 0.9]])
    inference = {**TENSORS, "outputs": {"scores": "s", "classes": ["odd", "even"]}}
    run = bench.run(dataset=CLASSES, inference=inference, metrics=["classification.accuracy"])
    assert run["results"]["accuracy"]["value"] == 0.75


@pytest.mark.parametrize("sample", [{}, {"sample": {"size": 2, "seed": 3}}])
def test_a_table_may_name_its_images_in_file_name(bench, sample):
    bench.model.behaviour = lambda request: [
        {"label": red_corners(request.pixels())[0], "score": 1}
    ]
    truth = {"rows": [{"file_name": f"{n}.png", "label": box_of(n)[0]} for n in (2, 0, 3, 1)]}
    run = bench.run(dataset={"truth": truth}, metrics=["classification.accuracy"], **sample)
    assert run["results"]["accuracy"]["value"] == 1


def test_a_table_without_ids_cannot_name_its_images(bench):
    job = bench.job(
        dataset={"truth": {"text": "label\na\nb\n"}}, metrics=["classification.accuracy"]
    )
    assert '"id"' in bench.service.evaluate(job)["error"]["detail"]


def test_a_classifiers_labels_are_renamed_with_their_scores(bench):
    bench.model.behaviour = lambda _: [
        {"label": "LABEL_0", "score": 0.75},
        {"label": "odd", "score": 0.25},
    ]
    inference = {"label_map": {"LABEL_0": "even"}}
    run = bench.run(dataset=CLASSES, inference=inference, metrics=["classification.accuracy"])
    assert run["results"]["accuracy"]["value"] == 0.75
    first = bench.rows(run["predictions"]["clean"])[0]
    assert (first["score_even"], first["score_odd"]) == (0.75, 0.25)


def test_a_classifier_may_answer_in_logits(bench):
    bench.model.behaviour = lambda _: tensors(s=[[1000, 1000 + np.log(3)]])
    inference = {**TENSORS, "outputs": {"scores": "s", "classes": ["odd", "even"]}}
    loss = {"name": "classification.log_loss", "config": {"from_logits": True}}
    run = bench.run(dataset=CLASSES, inference=inference, metrics=[loss])
    assert run["results"]["log_loss"]["value"] == pytest.approx(-np.log(0.75**3 * 0.25) / 4)


@pytest.mark.parametrize(("score", "settings"), [(0.75, {}), (np.log(3), {"apply_sigmoid": True})])
def test_one_sigmoid_is_the_second_classes_probability(bench, score, settings):
    bench.model.behaviour = lambda _: tensors(s=[[score]])
    inference = {**TENSORS, "outputs": {"scores": "s", "classes": ["odd", "even"], **settings}}
    run = bench.run(dataset=CLASSES, inference=inference, metrics=["classification.log_loss"])
    assert run["results"]["log_loss"]["value"] == pytest.approx(-np.log(0.75**3 * 0.25) / 4)


def test_one_logit_is_not_taken_for_a_probability(bench):
    bench.model.behaviour = lambda _: tensors(s=[[-2]])
    inference = {**TENSORS, "outputs": {"scores": "s", "classes": ["odd", "even"]}}
    run = bench.run(dataset=CLASSES, inference=inference, metrics=["classification.accuracy"])
    assert "apply_sigmoid" in run["results"]["accuracy"]["reason"]
