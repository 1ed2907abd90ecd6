format: jb-book
root: book/index
parts:
  - caption: Guide
    chapters:
      - file: book/guide/running
      - file: book/guide/cohorts
      - file: book/guide/clusters
      - file: book/guide/notation
      - file: book/guide/bibliography
