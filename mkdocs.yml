# `mkdocs serve` shows the manual, and `mkdocs build --strict` checks it. Neither needs the compiled core.
site_name: termwise
site_description: Short, readable equations from tables, with an honest figure for how well they predict
use_directory_urls: false # so that the built site also opens from a folder
watch: [README.md, CONTRIBUTING.md, CHANGELOG.md, python/termwise]
hooks: [tools/site_pages.py]

theme:
  name: material
  font: false
  icon:
    logo: material/function-variant
  palette:
    primary: teal
    accent: teal
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [site.css]

# A page in docs/ that is not listed here is added to "Guides".
nav:
  - Start:
      - Overview: README.md
      - Tutorial: tutorial.md
      - Is termwise the right tool?: comparison.md
      - Recipes: recipes.md
  - Guides:
      - python.md
      - results.md
      - forms.md
      - inference.md
      - guided.md
      - dynamics.md
      - tables.md
      - equations.md
      - command-line.md
      - validation.md
      - bridges.md
      - embedding.md
  - Reference:
      - api.md
      - model-format.md
      - CHANGELOG.md
  - Background:
      - method.md
      - laws.md
      - benchmarks.md
      - architecture.md
      - CONTRIBUTING.md

validation:
  links:
    anchors: warn
    unrecognized_links: warn

markdown_extensions:
  - tables
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_options:
              warnings: false # One entry may describe several arguments.
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
