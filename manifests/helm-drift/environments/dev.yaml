image:
  tag: 1.30-alpine
