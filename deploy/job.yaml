# Applies a folder of plans as eight shards. Change the image, the folder and the service account.
# To plan or verify instead, change the first arguments, and to plan add --round=$(ROUND): see docs/batches.md.
# Needs Kubernetes 1.29 or later.
apiVersion: batch/v1
kind: Job
metadata:
  name: xlate-apply
spec:
  completionMode: Indexed
  completions: 8 # keep equal to the N of --shard
  parallelism: 8
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # An eviction is no fault of the shard's.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # These need a person, so another try would end the same way.
      - action: FailIndex
        onExitCodes:
          containerName: xlate
          operator: In
          values: [2, 3, 4, 5, 6]
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: xlate # with access to the tables and the folder
      volumes:
        - {name: tmp, emptyDir: {}}
      containers:
        - name: xlate
          image: registry.example.com/xlate:latest # built from the Dockerfile beside this file
          args:
            - apply
            - s3://example-bucket/plans
            - --shard=$(SHARD)/8
            - --memory=2GiB
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: ROUND # the same for every pod and retry of one Job, and for no other
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi} # --memory, and room for the largest table
          volumeMounts:
            - {name: tmp, mountPath: /tmp} # the rest is read-only
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
