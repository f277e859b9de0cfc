site_name: ifish
site_description: A construction kit for persistent, personal information gatherers
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [docs/mkdocs_hooks.py]
exclude_docs: "*.py*"

theme:
  name: mkdocs
  color_mode: auto
  highlightjs: false  # It would be loaded from another host.

markdown_extensions:
  - toc: {permalink: "#"}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Start:
      - start/install.md
      - start/tutorial.md
  - Guides:
      - guides/teaching.md
      - guides/howto.md
      - guides/openapi.md
      - guides/tables.md
      - guides/asking.md
      - guides/agents.md
      - guides/python.md
      - guides/entities.md
      - guides/batches.md
      - guides/crawling.md
      - guides/markdown.md
      - guides/watching.md
      - guides/review.md
      - guides/team-review.md
      - guides/duplicates.md
      - guides/living.md
      - guides/page.md
      - guides/completeness.md
      - guides/upgrading.md
  - Bundled plug-ins:
      - plugins/finder.md
      - plugins/homepage.md
      - plugins/topics.md
      - plugins/advisors.md
      - plugins/postgres.md
      - plugins/cluster.md
  - Reference:
      - reference/language.md
      - reference/commands.md
      - reference/catalogue.md
      - reference/client.md
      - reference/citations.md
      - reference/prisma.md
      - reference/api.md
      - reference/limits.md
  - Extending:
      - extending/code.md
      - extending/plugins.md
  - Internals:
      - internals/architecture.md
      - internals/faults.md
      - internals/speed.md
