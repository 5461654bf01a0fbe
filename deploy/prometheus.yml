global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: cabinscope
    static_configs:
      - targets: [ingest:9461, inference:9462, fusion:9463, localization:9464]
