# A relay for cameras that push: they send RTMP or SRT here, and Cabinscope reads RTSP from it on loopback.
# Nobody may publish until you add a user; docs/live.md has the steps.
rtspAddress: 127.0.0.1:8554
rtspTransports: [tcp]
rtmpAddress: :1935
srtAddress: :8890
hls: no
webrtc: no

authInternalUsers:
  - user: any
    ips: [127.0.0.1]
    permissions: [{action: read}]
  # One user for each vehicle, which may publish only under its own name:
  # - user: van-7
  #   pass: A-LONG-PASSWORD
  #   permissions: [{action: publish, path: "~^van-7/"}]

paths:
  all_others:
