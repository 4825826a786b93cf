# Apply this before the Configuration, which then uses this Function instead of installing one.
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  # The Compositions call it by this name: the package's path, with a dash for each slash.
  name: acme-function-upbox
spec:
  package: ghcr.io/acme/function-upbox:v0.2.0
  runtimeConfigRef:
    name: function-upbox
---
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: function-upbox
spec:
  deploymentTemplate:
    spec:
      replicas: 2
      selector: {}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: function-upbox
        spec:
          automountServiceAccountToken: false
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: function-upbox
          containers:
            - name: package-runtime
              resources:
                requests:
                  cpu: 10m
                  memory: 64Mi
                limits:
                  memory: 256Mi
              # The kubelet's gRPC probe cannot use TLS.
              readinessProbe:
                httpGet:
                  path: /metrics
                  port: metrics
              securityContext:
                runAsNonRoot: true
                runAsUser: 2000
                runAsGroup: 2000
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
                seccompProfile:
                  type: RuntimeDefault
