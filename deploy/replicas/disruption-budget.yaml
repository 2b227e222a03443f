apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: assay
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: assay}
