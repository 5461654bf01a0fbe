{{/* What every container has. Takes a dict of `root`, `role` and `resources`. */}}
{{- define "cabinscope.container" -}}
name: {{ .role }}
image: {{ required "image: name the image that you built" .root.Values.image | quote }}
args: [serve, {{ .role }}]
resources: {{ toJson .resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
envFrom:
  - secretRef: {name: {{ required "secret: name the Secret with the three URLs" .root.Values.secret | quote }}}
env:
  - {name: CABINSCOPE_LISTEN_HOST, value: {{ ternary "127.0.0.1" "0.0.0.0" (eq .role "torchserve") }}}
  - {name: CABINSCOPE_CAMERA_NETWORKS, value: {{ join "," .root.Values.cameraNetworks | quote }}}
  - {name: CABINSCOPE_QUEUE_CLIPS, value: {{ quote .root.Values.queueClips }}}
  {{- if .public }}
  - {name: CABINSCOPE_API_HOST, value: 0.0.0.0}
  - {name: CABINSCOPE_TLS_CERT, value: /tls/tls.crt}
  - {name: CABINSCOPE_TLS_KEY, value: /tls/tls.key}
  {{- end }}
volumeMounts:
  - {name: scratch, mountPath: /var/lib/cabinscope, subPath: home}
  - {name: scratch, mountPath: /var/cache/cabinscope, subPath: cache}
  - {name: scratch, mountPath: /tmp, subPath: tmp}
  {{- if .public }}
  - {name: tls, mountPath: /tls, readOnly: true}
  {{- end }}
{{- end }}
