name: shop
profile: shop
flags:
  send_anonymous_usage_stats: false
seeds:
  +file_format: iceberg
models:
  +file_format: iceberg
  +persist_docs: { relation: true, columns: true }
snapshots:
  +file_format: iceberg
