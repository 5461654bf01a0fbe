{{- if .Values.autoscaling.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ .Release.Name }}-inference
spec:
  scaleTargetRef: {name: {{ .Release.Name }}-inference}
  minReplicaCount: {{ .Values.services.inference.replicas }}
  maxReplicaCount: {{ .Values.autoscaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote .Values.autoscaling.prometheus }}
        query: sum(max by (stream) (cabinscope_backlog_clips{stream=~"clips|live"}))
        threshold: {{ quote .Values.autoscaling.clipsPerReplica }}
{{- end }}
