"""Names from when the harness knew one course. Each still works, and means what stands beside it.

Outside addons/, this is the only file that names an add-on.
"""

NEEDS = {"chart": "chart:traefik", "pinned-chart": "pinned-chart:traefik"}
# --traefik-chart X is --chart traefik=X.
CHART_OPTION, CHART = "traefik_chart", "traefik"
# `up --argocd` is `up --need argocd`.
UP_SWITCH, UP_NEED = "--argocd", "argocd"
# These are still written under their old names, so that what is stored under them is found.
CELLS = {"newest-chart-traefik": "newest-chart"}
CACHE_FOLDERS = {"charts/traefik": "charts"}
# Of a task's `work.supplier`: the method that gives the same for CHART.
SUPPLIER_ATTRIBUTES = {"traefik_chart": "chart", "traefik_image_tag": "chart_image_tag"}
