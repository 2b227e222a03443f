apiVersion: v1
kind: Service
metadata:
  name: assay
  labels: {app.kubernetes.io/name: assay}
spec:
  selector: {app.kubernetes.io/name: assay}
  ports:
    - {name: http, port: 8080, targetPort: http}
