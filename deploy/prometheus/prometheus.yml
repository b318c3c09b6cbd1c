# Scrape each node by its own address. The rules expect the job to be named forge.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: forge
    scheme: https
    authorization:
      credentials_file: /etc/prometheus/forge-token # An administrator's, with the read scope.
    tls_config:
      server_name: git.example.com
    static_configs:
      - targets: [node1.example.com, node2.example.com]
