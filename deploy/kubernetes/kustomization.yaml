apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [statefulset.yaml, service.yaml]
images:
  # Set newName to the registry that you pushed the image to.
  - name: assay
    newTag: 0.2.0
