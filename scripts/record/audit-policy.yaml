# Unlike the policy in docs/audit.md, this logs the bodies of Secrets, so that tests can show that
# their values never reach a report. The recorded values are made up.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - level: RequestResponse
    verbs: [create, update, patch, delete]
    namespaces: [shop]
  - level: None
