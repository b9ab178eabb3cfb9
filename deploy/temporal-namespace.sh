#!/bin/sh
# Creates the namespace, which keeps histories for 90 days. Safe to repeat.
set -u

# Temporal's port opens before it serves, and a new namespace takes some seconds to show.
for _ in $(seq 60); do
  temporal operator search-attribute list --namespace default >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace default --retention 2160h
  sleep 2
done
echo "The namespace did not become ready." >&2
exit 1
