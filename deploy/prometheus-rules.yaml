# Alert rules for a Prometheus job named msgexchange. Every web process gives the same figures, so they take the max.
groups:
  - name: msgexchange
    rules:
      - alert: MsgexchangeUnreachable
        expr: absent(up{job="msgexchange"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No web process gives metrics.

      - alert: MsgexchangeDataStale
        expr: max(msgexchange_data_age_seconds) > 60
        labels: { severity: critical }
        annotations:
          summary: The boards are over a minute behind the mailbox.

      - alert: MsgexchangeServerDown
        expr: max by (server) (msgexchange_server_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.server }} does not answer, or refuses part of our work."

      - alert: MsgexchangeStageStuck
        expr: max by (stage) (msgexchange_stage_oldest_seconds) > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Work has waited over a minute at the stage {{ $labels.stage }}."

      - alert: MsgexchangeAlertsUndelivered
        expr: max(msgexchange_open_alerts{kind="ALERTS_UNDELIVERED"}) == 1 unless max(msgexchange_muted_alerts{kind="ALERTS_UNDELIVERED"}) == 1
        labels: { severity: critical }
        annotations:
          summary: The webhook refuses the service's own alerts, so nobody may have been told of them.

      - alert: MsgexchangeSlow
        expr: histogram_quantile(0.99, max by (le) (rate(msgexchange_processing_delay_seconds_bucket[10m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than one message in a hundred takes over 5 seconds.

      - alert: MsgexchangeAlertOpen
        expr: max by (kind) (msgexchange_open_alerts) == 1 unless on (kind) msgexchange_muted_alerts == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "The alert {{ $labels.kind }} is open. docs/alerts.md says what to do."
