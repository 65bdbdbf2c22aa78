image:
  tag: 1.29-alpine
