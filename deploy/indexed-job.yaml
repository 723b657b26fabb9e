# Scans an archive in four shards, then merges their reports.
#
# Set the image, the URL and the Secret. To change the number of shards, change `completions` and
# both SHARDS. The verdict is the status of the Job hotloop-merge, and its log is the report.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hotloop-reports
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hotloop-scan
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # The shard has written its report, which names what it could not read.
      - action: FailIndex
        onExitCodes: {containerName: hotloop, operator: In, values: [2]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: reports
          persistentVolumeClaim: {claimName: hotloop-reports}
      containers:
        - name: hotloop
          image: hotloop:0.1.0
          args:
            - --shard=$(INDEX)/$(SHARDS)
            - --fail-on=never
            - --format=text
            - --output=json=/reports/$(INDEX).json
            - s3://ci-artifacts/logs/
          env:
            - {name: SHARDS, value: "4"}
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          envFrom:
            # AWS_ACCESS_KEY_ID and the like; a public bucket needs none.
            - secretRef: {name: hotloop-storage, optional: true}
          resources:
            requests: {cpu: "2", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: reports, mountPath: /reports}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hotloop-merge
spec:
  backoffLimit: 0
  # Fails the Job if a shard never reports.
  activeDeadlineSeconds: 21600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: reports
          persistentVolumeClaim: {claimName: hotloop-reports}
      initContainers:
        # A report is written atomically, so one that exists is whole.
        - name: wait
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              i=0
              while [ $i -lt $SHARDS ]; do
                if [ -e /reports/$i.json ]; then i=`expr $i + 1`; else sleep 5; fi
              done
          env:
            - {name: SHARDS, value: "4"}
          securityContext: &container-security
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &reports
            - {name: reports, mountPath: /reports}
      containers:
        - name: hotloop
          image: hotloop:0.1.0
          args:
            - merge
            - --fail-on=error
            - --format=text
            - --output=json=/reports/merged.json
            - /reports/[0-9]*.json
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext: *container-security
          volumeMounts: *reports
