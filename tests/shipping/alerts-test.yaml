# For `promtool test rules`. rules.json is the spec of examples/operating/alerts.yaml.
rule_files: [rules.json]
tests:
  - name: one replica is enough, and none is not
    interval: 1m
    input_series:
      - {series: 'up{job="function-upbox", pod="a"}', values: 0x30}
      - {series: 'up{job="function-upbox", pod="b"}', values: 1x10 0x19}
    alert_rule_test:
      - {alertname: FunctionUpboxDown, eval_time: 10m}
      - alertname: FunctionUpboxDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica is up. Boxes keep running, but edits and expiries wait."}

  - name: one panic alerts
    interval: 1m
    input_series:
      - {series: function_upbox_panics_total, values: 0x10 1x30}
    alert_rule_test:
      - {alertname: FunctionUpboxPanicked, eval_time: 10m}
      - alertname: FunctionUpboxPanicked
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A call panicked and changed nothing. This is a bug; the function's log has the place."}
      - {alertname: FunctionUpboxPanicked, eval_time: 30m}

  - name: only our own failing calls alert
    interval: 1m
    input_series:
      - {series: 'grpc_server_handled_total{job="function-upbox", grpc_code="OK"}', values: 0+5x30}
      - {series: 'grpc_server_handled_total{job="function-upbox", grpc_code="OutOfRange"}', values: 0+1x30}
      - {series: 'grpc_server_handled_total{job="another", grpc_code="Internal"}', values: 0+1x30}
    alert_rule_test:
      - alertname: FunctionUpboxCallsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, grpc_code: OutOfRange}
            exp_annotations: {summary: Calls end with OutOfRange. The Synced condition of the set or box has the error.}

  - name: a fault that lasts alerts, and one that is mended in three minutes does not
    interval: 1m
    input_series:
      - {series: 'function_upbox_fatal_total{kind="UpboxSet"}', values: 0+1x30}
      - {series: 'function_upbox_fatal_total{kind="Upbox"}', values: 0x10 1+1x2 3x16}
      - {series: 'function_upbox_problems_total{kind="Upbox", reason="CloudError"}', values: 0 1x10 2x10 3x10 4x10}
      - {series: 'function_upbox_problems_total{kind="Upbox", reason="PredatesLimit"}', values: 0+1x40}
      - {series: 'function_upbox_problems_total{kind="Upbox", reason="NetworkNotFound"}', values: 0x10 1+1x2 3x30}
    alert_rule_test:
      - alertname: UpboxFrozen
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, kind: UpboxSet}
            exp_annotations: {summary: An UpboxSet takes no edits and does not expire. Look for one that is not Synced.}
      - alertname: UpboxProblem
        eval_time: 33m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Upbox, reason: CloudError}
            exp_annotations: {summary: An Upbox reports CloudError. Its conditions name the field and the remedy.}

  - name: a retired disk alerts at once, and until it is back or gone
    interval: 1m
    input_series:
      - {series: 'function_upbox_retired_total{kind="UpboxSet"}', values: 0 1x10 2x30}
    alert_rule_test:
      - alertname: UpboxRetired
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, kind: UpboxSet}
            exp_annotations: {summary: "An UpboxSet has a disk that is due to be deleted. Its Retired condition says when, and how to keep it."}
      - {alertname: UpboxRetired, eval_time: 26m}

  - name: an expired class alerts after a day, and one that is ended that evening does not
    interval: 10m
    input_series:
      - {series: 'function_upbox_expired_total{kind="UpboxSet"}', values: 0+1x160 160x40}
      - {series: 'function_upbox_expired_total{kind="Upbox"}', values: 0+1x30 30x170}
    alert_rule_test:
      - {alertname: UpboxExpiredWithDisks, eval_time: 23h}
      - alertname: UpboxExpiredWithDisks
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: warning, kind: UpboxSet}
            exp_annotations: {summary: "An UpboxSet expired a day ago, and its disks are still billed. `kubectl upbox list -A` names it."}
      - {alertname: UpboxExpiredWithDisks, eval_time: 31h}
