env:
  - { name: LOG_LEVEL, value: info }
  - { name: TZ, value: Europe/Paris }
etiquettes:
  equipe: voirie
  cycle: prod
