apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: function-upbox
  namespace: crossplane-system
spec:
  groups:
    - name: function-upbox
      rules:
        - alert: FunctionUpboxDown
          expr: absent(up{job="function-upbox"} == 1)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica is up. Boxes keep running, but edits and expiries wait.
        - alert: FunctionUpboxPanicked
          expr: sum(increase(function_upbox_panics_total[15m])) > 0
          labels:
            severity: warning
          annotations:
            summary: A call panicked and changed nothing. This is a bug; the function's log has the place.
        - alert: FunctionUpboxCallsFailing
          expr: sum by (grpc_code) (rate(grpc_server_handled_total{job="function-upbox", grpc_code!="OK"}[5m])) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Calls end with {{ $labels.grpc_code }}. The Synced condition of the set or box has the error.
        # Crossplane retries a Fatal twice a minute, so one that lasts keeps this counter rising.
        - alert: UpboxFrozen
          expr: sum by (kind) (rate(function_upbox_fatal_total[5m])) > 0
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: An {{ $labels.kind }} takes no edits and does not expire. Look for one that is not Synced.
        # An XR with a problem or a retired disk is called at least every 11 minutes.
        - alert: UpboxProblem
          expr: sum by (kind, reason) (rate(function_upbox_problems_total{reason!="PredatesLimit"}[13m])) > 0
          for: 20m
          labels:
            severity: warning
          annotations:
            summary: An {{ $labels.kind }} reports {{ $labels.reason }}. Its conditions name the field and the remedy.
        - alert: UpboxRetired
          expr: sum by (kind) (rate(function_upbox_retired_total[13m])) > 0
          labels:
            severity: warning
          annotations:
            summary: An {{ $labels.kind }} has a disk that is due to be deleted. Its Retired condition says when, and how to keep it.
        # A day leaves time to collect the work. A box alone with many rules is called only every 95 minutes.
        - alert: UpboxExpiredWithDisks
          expr: sum by (kind) (rate(function_upbox_expired_total[2h])) > 0
          for: 24h
          labels:
            severity: warning
          annotations:
            summary: An {{ $labels.kind }} expired a day ago, and its disks are still billed. `kubectl upbox list -A` names it.
