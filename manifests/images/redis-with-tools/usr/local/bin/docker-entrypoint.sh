#!/bin/sh
# As in the official image, options or a .conf file alone are the server's, and pods may connect.
case $1 in -* | *.conf) set -- redis-server "$@" ;; esac
[ "$1" != redis-server ] || set -- "$@" --protected-mode no
exec "$@"
