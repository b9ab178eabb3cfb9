id: publish-prices
title: Publish today's price list
criteria:
  - { type: s3_object, bucket: exports, key: prices/latest.csv, min_bytes: 10, changed: true }
