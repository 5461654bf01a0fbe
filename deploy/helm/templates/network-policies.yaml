apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}}
  policyTypes: [Ingress, Egress]
  ingress:
    - {ports: [{port: grpc}, {port: https}], from: {{ toJson .Values.networkPolicy.clients }}}
    - {ports: [{port: metrics}], from: {{ toJson .Values.networkPolicy.scrapers }}}
  egress:
    - ports: {{ toJson .Values.networkPolicy.egressPorts }}
{{- with .Values.cameraNetworks }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-cameras
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/instance: {{ $.Release.Name }}, app.kubernetes.io/component: ingest}
  policyTypes: [Egress]
  egress:
    - to:
        {{- range . }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
{{- end }}
