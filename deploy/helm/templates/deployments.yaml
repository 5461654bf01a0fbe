{{- range $role, $service := .Values.services }}
{{- $api := ternary "https" "grpc" (eq $role "review") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
spec:
  {{- if not (and (eq $role "inference") $.Values.autoscaling.enabled) }}
  replicas: {{ $service.replicas }}
  {{- end }}
  selector:
    matchLabels: &labels
      app.kubernetes.io/instance: {{ $.Release.Name }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: *labels
      {{- with $service.metricsPort }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ quote . }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # Their variables would look like unknown settings.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: scratch, emptyDir: {}}
        {{- if $service.apiPort }}
        - name: tls
          secret: {secretName: {{ required "tlsSecret: name the Secret with the certificate" $.Values.tlsSecret | quote }}}
        {{- end }}
      {{- if eq $role "inference" }}
      nodeSelector: {{ toJson $.Values.torchserve.nodeSelector }}
      tolerations: {{ toJson $.Values.torchserve.tolerations }}
      initContainers:
        # A sidecar: it starts first, and stops only once inference has drained.
        - restartPolicy: Always
          {{- include "cabinscope.container" (dict "root" $ "role" "torchserve" "resources" $.Values.torchserve.resources) | nindent 10 }}
      {{- end }}
      containers:
        - ports:
            {{- with $service.metricsPort }}
            - {name: metrics, containerPort: {{ . }}}
            {{- end }}
            {{- with $service.apiPort }}
            - {name: {{ $api }}, containerPort: {{ . }}}
            {{- end }}
          {{- if $service.metricsPort }}
          readinessProbe: {httpGet: {path: /ready, port: metrics}, periodSeconds: 5}
          livenessProbe: {tcpSocket: {port: metrics}, initialDelaySeconds: 30}
          {{- else }}
          readinessProbe: {httpGet: {path: /ready, port: https, scheme: HTTPS}, periodSeconds: 5}
          {{- end }}
          {{- include "cabinscope.container" (dict "root" $ "role" $role "resources" $service.resources "public" $service.apiPort) | nindent 10 }}
{{- with $service.apiPort }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
spec:
  selector:
    app.kubernetes.io/instance: {{ $.Release.Name }}
    app.kubernetes.io/component: {{ $role }}
  ports: [{name: {{ $api }}, port: {{ . }}, targetPort: {{ $api }}}]
{{- end }}
{{- end }}
