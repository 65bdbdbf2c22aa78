#!/bin/sh
# The official image runs scripts first, so a pod with no probe is ready before it listens.
[ "$1" != nginx ] || sleep 0.1
exec "$@"
