#!/bin/sh
# The lesson's `./suivre.sh SECONDS`, which traces vitrine's rollout. It takes `-n NAMESPACE` too.
seconds=60
case "${1-}" in [0-9]*) seconds=$1 && shift ;; esac
exec kindlab follow vitrine --timeout "$seconds" "$@"
