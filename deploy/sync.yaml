# Keeps the tables of a config in step: see docs/sync.md. Change the tables, the image, the folder and the service account.
apiVersion: v1
kind: ConfigMap
metadata:
  name: xlate-sync
data:
  tables.yaml: |
    defaults:
      to: iceberg
    tables:
      - s3://example-bucket/warehouse/orders
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: xlate-sync
spec:
  replicas: 1 # a second is safe, as during a rollout, and repeats the work
  selector:
    matchLabels: {app: xlate-sync}
  template:
    metadata:
      labels: {app: xlate-sync}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      serviceAccountName: xlate # with access to the tables and the folder
      volumes:
        - {name: config, configMap: {name: xlate-sync}}
        - {name: tmp, emptyDir: {}}
      containers:
        - name: xlate
          image: registry.example.com/xlate:latest # built from the Dockerfile beside this file
          args:
            - sync
            - --config=/etc/xlate/tables.yaml
            - --plans=s3://example-bucket/sync # it must outlive the pod, since it records what was verified
            - --every=30s
            - --listen=:9464
            - --log-format=json
            - --applied-by=xlate-sync
            - --memory=2GiB
          env:
            - {name: XDG_CACHE_HOME, value: /tmp}
          ports:
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /livez, port: metrics} # alert on /healthz: a restart mends no table
          resources:
            requests: {cpu: 500m, memory: 4Gi}
            limits: {memory: 4Gi} # --memory, and room for the largest table
          volumeMounts:
            - {name: config, mountPath: /etc/xlate, readOnly: true} # with a subPath, edits would not reach the pod
            - {name: tmp, mountPath: /tmp} # the rest is read-only
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
