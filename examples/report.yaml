id: first-report
title: Write the weekly report
criteria:
  - { name: the report is there, type: file_exists, path: report.md, contains: "# Findings" }
  - { type: no_error }
