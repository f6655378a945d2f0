site_name: Spanwatch
site_description: Structural health monitoring from vibration records and static load tests
use_directory_urls: false  # so that the pages open from the disk
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from the internet.
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: false
            show_source: false
nav:
  - index.md
  - Vibration: [tutorial.md, members.md, monitoring.md, archives.md, simulation.md, method.md]
  - Modes: [modes.md, modal-method.md]
  - Load tests: [loadtest.md, example.md, girder-example.md, deliverables.md, planning.md, logger.md, importing.md, scenarios.md, loadtest-method.md]
  - Reference: [commands.md, notebooks.md, reference.md, formats.md, files.md, models.md, results.md, architecture.md]
