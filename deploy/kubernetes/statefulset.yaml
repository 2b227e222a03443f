apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: assay
  labels: {app.kubernetes.io/name: assay}
spec:
  # One server owns the SQLite file. A second replica would keep a separate history.
  replicas: 1
  serviceName: assay
  selector:
    matchLabels: {app.kubernetes.io/name: assay}
  template:
    metadata:
      labels: {app.kubernetes.io/name: assay}
    spec:
      automountServiceAccountToken: false
      # The Service's own ASSAY_* variables would share a prefix with the settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: assay
          image: assay
          env:
            - {name: ASSAY_TOKEN_FILE, value: /etc/assay/tokens}
            - {name: ASSAY_WORKERS, value: "2"}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/assay}
            - {name: tokens, mountPath: /etc/assay, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tokens
          secret: {secretName: assay-tokens, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
