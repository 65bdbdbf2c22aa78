image:
  tag: 1.28-alpine
