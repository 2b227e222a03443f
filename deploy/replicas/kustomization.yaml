# Three servers on your own PostgreSQL and S3. The secret assay-storage says where those are.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../kubernetes, disruption-budget.yaml]
patches:
  - path: statefulset.yaml
