env:
  - { name: LOG_LEVEL, value: debug }
etiquettes:
  cycle: recette
