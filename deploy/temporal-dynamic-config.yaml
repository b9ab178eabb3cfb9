# Saves a round trip for each check.
system.enableActivityEagerExecution:
  - value: true
# What Temporal's Postgres schema holds.
limit.maxIDLength:
  - value: 255
