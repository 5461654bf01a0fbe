# promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy cluster, with a short outage and a full but moving queue, is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="cabinscope", instance="ingest"}', values: 1x10 0 1x20}
      - {series: 'cabinscope_oldest_clip_age_seconds{stream="clips"}', values: 8x30}
      - {series: 'cabinscope_windows_total{state="observed"}', values: 0+600x30}
      - {series: 'cabinscope_windows_total{state="unobserved"}', values: 0+12x30}
      - {series: 'cabinscope_cameras{state="down"}', values: 0x10 1x5 0x15}
      - {series: 'cabinscope_clips_dropped_total{service="inference", reason="model_error"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 11m, alertname: CabinscopeServiceDown, exp_alerts: []}
      - {eval_time: 15m, alertname: CabinscopeBacklog, exp_alerts: []}
      - {eval_time: 15m, alertname: CabinscopeUnobserved, exp_alerts: []}
      - {eval_time: 15m, alertname: CabinscopeCameraDown, exp_alerts: []}
      - {eval_time: 15m, alertname: CabinscopeModelErrors, exp_alerts: []}

  - name: each fault fires its alert
    interval: 1m
    input_series:
      - {series: 'up{job="cabinscope", instance="ingest"}', values: 0x30}
      - {series: 'cabinscope_oldest_clip_age_seconds{stream="clips"}', values: 0+60x30}
      - {series: 'cabinscope_windows_total{state="observed"}', values: 0+600x30}
      - {series: 'cabinscope_windows_total{state="unobserved"}', values: 0+200x30}
      - {series: 'cabinscope_cameras{state="down"}', values: 1x30}
      - {series: 'cabinscope_clips_dropped_total{service="inference", reason="model_error"}', values: 0x25 1x5}
    alert_rule_test:
      - eval_time: 30m
        alertname: CabinscopeServiceDown
        exp_alerts:
          - exp_labels: {severity: critical, job: cabinscope, instance: ingest}
            exp_annotations: {summary: "ingest does not answer."}
      - eval_time: 30m
        alertname: CabinscopeBacklog
        exp_alerts:
          - exp_labels: {severity: critical, stream: clips}
            exp_annotations: {summary: "Windows wait over a minute on the stream clips."}
      - eval_time: 30m
        alertname: CabinscopeUnobserved
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Over a tenth of recent video is unobserved."}
      - eval_time: 30m
        alertname: CabinscopeCameraDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A live camera delivers no video; `cabinscope camera list` says which."}
      - eval_time: 30m
        alertname: CabinscopeModelErrors
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A model has failed on clips, which are now unobserved."}
