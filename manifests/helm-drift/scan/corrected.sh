# Prints "LINES NAMESPACE/NAME" for each release whose objects differ from its manifest, and exits
# with 2 if one could not be compared. Arguments go to helm list.
# Fields that were only added by hand are not in the manifest, so no diff shows them.
set -o pipefail
releases=$(helm list -A --no-headers "$@") || exit 2
result=0
while read -r name namespace _; do
  [ -n "$name" ] || continue
  manifest=$(helm get manifest "$name" -n "$namespace") || { result=2; continue; }
  lines=$(kubectl diff -n "$namespace" -f - <<<"$manifest" | wc -l)
  case $? in # kubectl diff: 0 same, 1 different, more for a failure
    0) ;;
    1) echo $((lines)) "$namespace/$name" ;;
    *) echo "cannot compare $namespace/$name" >&2; result=2 ;;
  esac
done <<<"$releases"
exit $result
