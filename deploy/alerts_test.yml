# promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy cluster, with a short outage and a full but moving queue, is quiet
    input_series:
      - {series: 'up{job="cabinscope", instance="ingest"}', values: 1x10 0 1x20}
      - {series: 'cabinscope_oldest_clip_age_seconds{stream="clips"}', values: 8x30}
      - {series: 'cabinscope_windows_total{state="observed"}', values: 0+600x30}
      - {series: 'cabinscope_windows_total{state="unobserved"}', values: 0+12x30}
      - {series: 'cabinscope_cameras{state="down"}', values: 0x10 1x5 0x15}
      - {series: 'cabinscope_clips_dropped_total{service="inference", reason="model_error"}', values: 0x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}

  - name: each fault fires its alert
    input_series:
      - {series: 'up{job="cabinscope", instance="ingest"}', values: 0x30}
      - {series: 'cabinscope_oldest_clip_age_seconds{stream="clips"}', values: 0+60x30}
      - {series: 'cabinscope_windows_total{state="observed"}', values: 0+600x30}
      - {series: 'cabinscope_windows_total{state="unobserved"}', values: 0+200x30}
      - {series: 'cabinscope_cameras{state="down"}', values: 1x30}
      - {series: 'cabinscope_clips_dropped_total{service="inference", reason="model_error"}', values: 0x25 1x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="CabinscopeServiceDown"}', value: 1}
          - {labels: '{alertname="CabinscopeBacklog"}', value: 1}
          - {labels: '{alertname="CabinscopeUnobserved"}', value: 1}
          - {labels: '{alertname="CabinscopeCameraDown"}', value: 1}
          - {labels: '{alertname="CabinscopeModelErrors"}', value: 1}
