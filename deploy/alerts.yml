groups:
  - name: cabinscope
    rules:
      - alert: CabinscopeServiceDown
        expr: up{job="cabinscope"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      # Uploads keep their queue full by design, so what matters is how long a clip waits, not how many do.
      - alert: CabinscopeBacklog
        expr: max by (stream) (cabinscope_oldest_clip_age_seconds) > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Windows wait over a minute on the stream {{ $labels.stream }}."

      - alert: CabinscopeUnobserved
        expr: sum(rate(cabinscope_windows_total{state="unobserved"}[10m])) / sum(rate(cabinscope_windows_total[10m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of recent video is unobserved.

      - alert: CabinscopeCameraDown
        expr: max(cabinscope_cameras{state="down"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A live camera delivers no video; `cabinscope camera list` says which.

      - alert: CabinscopeModelErrors
        expr: sum(increase(cabinscope_clips_dropped_total{service="inference", reason="model_error"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A model has failed on clips, which are now unobserved.
