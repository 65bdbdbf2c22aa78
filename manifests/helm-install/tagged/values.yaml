image:
  repository: app
  tag: latest
