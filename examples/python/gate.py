"""Trains a classifier and gates it. Needs scikit-learn, pandas and a running `assay serve`."""

import assay
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

train, test = train_test_split(load_breast_cancer(as_frame=True).frame, random_state=0)
model = RandomForestClassifier(random_state=0).fit(train.drop(columns="target"), train.target)
test = test.assign(label=test.target, score=model.predict_proba(test.drop(columns="target"))[:, 1])

job = {"model": "tumours", "dataset": {"table": test}, "metrics": ["classification.roc_auc"]}
run = assay.Client().evaluate(job | {"thresholds": [{"metric": "roc_auc", "min": 0.95}]})
run.raise_for_verdict()
run.promote("champion")
print(run.verdict, run.values)
