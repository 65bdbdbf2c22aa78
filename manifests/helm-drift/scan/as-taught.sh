# The lesson's commands, faults included. Arguments go to helm list, where the lesson has -q.
# $PYTHON stands for its python3.
releases() {
  helm list -A "$@" --output json 2>/dev/null | "$PYTHON" -c '
import json, sys
for release in json.load(sys.stdin):
    print(release["namespace"], release["name"])'
}

releases "$@" | while read -r namespace name; do
  lines=$(helm get manifest "$name" -n "$namespace" 2>/dev/null | kubectl diff -f - 2>/dev/null | wc -l)
  if [ "$lines" -gt 0 ]; then echo $((lines)) "$namespace/$name"; fi
done
