apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: assay
spec:
  replicas: 3
  podManagementPolicy: Parallel
  # A pod keeps only scratch files and a cache, so it needs no volume of its own.
  volumeClaimTemplates: null
  template:
    spec:
      terminationGracePeriodSeconds: 35
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: assay}
      containers:
        - name: assay
          envFrom:
            - secretRef: {name: assay-storage}
          # The Service must stop sending requests before the server starts to refuse jobs.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
      volumes:
        - name: state
          emptyDir: {}
