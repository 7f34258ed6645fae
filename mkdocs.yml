site_name: animatry
site_description: A laboratory for evolving embodied neural controllers and measuring what evolved
use_directory_urls: false  # so that the pages also open from a disk

nav:
  - Start:
      - Welcome: index.md
      - install.md
      - first-experiment.md
      - gallery.md
  - Guides:
      - Run experiments:
          - experiments.md
          - report.md
          - results.md
          - long-runs.md
      - Tasks and brains:
          - tasks.md
          - pictures.md
          - brains.md
          - networks.md
          - webots.md
      - Search:
          - optimisers.md
          - selection.md
          - own-optimiser.md
      - Measure what evolved:
          - measures.md
          - information.md
          - integration.md
      - Φ and causes:
          - phi.md
          - iit4.md
          - phi-from-recordings.md
          - surveys.md
          - reading-files.md
          - actual-causation.md
          - grains.md
          - phi-command.md
          - from-pyphi.md
  - Studies:
      - studies.md
      - findings.md
      - reaching.md
      - calibration.md
      - vehicles.md
      - animats.md
      - maze.md
      - predictability.md
  - Reference:
      - glossary.md
      - settings.md
      - Python calls:
          - python/animatry.md
          - python/results.md
          - python/engine.md
          - python/tasks.md
          - python/brains.md
          - python/evolution.md
          - python/measures.md
          - python/phi.md
          - python/information.md
          - python/report.md
      - project/CHANGELOG.md
  - How it is built:
      - architecture.md
      - performance.md
      - project/CONTRIBUTING.md

# With --strict, each of these warnings fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
exclude_docs: |
  /*.py
  __pycache__/
not_in_nav: /project/
hooks: [docs/site_hooks.py]
watch: [src]

theme:
  name: material
  font: false  # or every page would call on a font server
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # A forge's anchors, which keep letters such as φ.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - autorefs:
      resolve_closest: true
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            allow_inspection: false  # the source is read and never imported, so nothing compiles
            docstring_options: {warnings: false}  # ours may describe "x, y" in one line
            docstring_section_style: list
            extensions: [docs/site_exports.py:Exports]
            filters: ["!^_", "!^model_"]
            line_length: 88
            members_order: [__all__, source]
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            signature_crossrefs: true
