#!/bin/sh
# Creates or upgrades Temporal's two schemas. Safe to repeat.
set -eu

upgrade() {
  tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u countersign_owner --db $1"
  $tool setup-schema -v 0.0
  $tool update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

upgrade temporal temporal
upgrade temporal_visibility visibility
