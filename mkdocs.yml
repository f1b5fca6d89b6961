site_name: raysel
strict: true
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
