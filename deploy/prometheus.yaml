# Add these two parts to Prometheus's own configuration. Copy prometheus-rules.yaml beside it, and put a token there too:
#
#   msgexchange token add prometheus --scope metrics

rule_files:
  - prometheus-rules.yaml

scrape_configs:
  # The rules go by this name.
  - job_name: msgexchange
    scrape_interval: 15s
    scheme: https
    # If the certificate is from your own authority, name that in tls_config.ca_file.
    authorization:
      credentials_file: msgexchange.token
    static_configs:
      - targets: ["exchange.example"]
