site_name: robonix_pilot
strict: true
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
theme:
  name: material
  font: false
  features: [navigation.sections]
markdown_extensions: [tables, pymdownx.superfences]
nav:
  - index.md
  - concepts.md
  - How to:
      [install.md, your-robot.md, pyrobosim.md, models.md, small-models.md, guards.md, routines.md,
       goals.md, cameras.md, seeing.md, voice.md, console.md, operating.md, queue.md, reload.md,
       notifications.md, control-api.md, robonix.md]
  - Reference: [safety.md, capabilities.md, goals-reference.md, tasks.md, interfaces.md, settings.md]
  - Figures: [evidence.md, goals-evidence.md, performance.md, faults.md]
  - The code: [architecture.md, planners.md, contributing.md]
