# These take over a day, so the rules are evaluated less often.
rule_files: [alerts.yml]
evaluation_interval: 15m

tests:
  - name: there is no backup, then one, and then it grows stale
    interval: 5m
    input_series:
      - {series: 'up{job="forge", instance="a"}', values: 1x400}
      - {series: 'forge_backup_finished_timestamp_seconds{instance="a"}', values: 0x23 7200x376}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples: [{labels: '{alertname="ForgeBackupAbsent"}', value: 1}]
      - {expr: *firing, eval_time: 27h}
      - expr: *firing
        eval_time: 29h
        exp_samples: [{labels: '{alertname="ForgeBackupStale"}', value: 1}]
