# Example Prometheus rules for /metrics. Every server reports the same figures, hence the max.
groups:
  - name: countersign
    rules:
      - alert: CountersignDown
        expr: max(up{job="countersign"}) == 0 or absent(up{job="countersign"})
        for: 2m
        annotations:
          summary: No Countersign server answers, or it cannot reach Postgres.

      - alert: CountersignUnwell
        expr: max by (check) (countersign_healthy) == 0
        for: 2m
        annotations:
          summary: The check {{ $labels.check }} is red. Run "countersign doctor".

      - alert: CountersignSweepIsLate
        expr: max(countersign_last_sweep_age_seconds) > 7 * 3600
        annotations:
          summary: No sweep has ended for seven hours, and the default is one every six.

      - alert: CountersignChecksAreBreaking
        expr: max by (type) (increase(countersign_checks_total{status="error"}[15m])) > 5
        annotations:
          summary: Checks of the type {{ $labels.type }} cannot run, so their tasks get no verdict.

      - alert: CountersignChecksAreSlow
        expr: >
          histogram_quantile(0.9, max by (le) (rate(countersign_check_duration_seconds_bucket{type="sql_count"}[30m]))) > 10
        annotations:
          summary: One sql_count in ten takes over ten seconds.

      - alert: CountersignEscalationsWait
        expr: max by (reason) (countersign_open_escalations) > 0
        for: 4h
        annotations:
          summary: An escalation of the kind {{ $labels.reason }} has been open for four hours.
