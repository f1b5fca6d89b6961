site_name: raysel
strict: true
nav:
  - Home: index.md
  - Your study:
      - Walkthrough: walkthrough.md
      - input.md
      - results.md
      - Other outcomes: outcomes.md
      - sites-and-covariates.md
      - validation.md
      - glossary.md
  - How it works:
      - methods.md
      - selectors.md
      - false-claims.md
      - benchmarks.md
      - benchmarks-selectors.md
      - papers.md
  - Going further:
      - jobs.md
      - tracking.md
      - clusters.md
      - imaging-genetics.md
  - For programmers:
      - python.md
      - reference.md
      - run-folder.md
      - architecture.md
theme:
  font: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_root_heading: true
            show_source: false
            separate_signature: true
            merge_init_into_class: true
            docstring_options:
              warn_unknown_params: false
              warnings: false
markdown_extensions:
  - pymdownx.superfences
  - tables
