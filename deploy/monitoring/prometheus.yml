rule_files: [alerts.yml]
scrape_configs:
  - job_name: postbag
    # A file that holds POSTBAG_METRICS_TOKEN.
    authorization: { credentials_file: metrics-token }
    # Each API process by its own address.
    static_configs: [{ targets: ["127.0.0.1:8080"] }]
