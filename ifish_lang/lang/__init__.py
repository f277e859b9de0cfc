"""Turns YAML or Hy into spec data, and spec data into rules."""

import warnings

# Python warns that it may some day read a pattern such as `[[a]` in another way. Today it is valid, and the warning
# would only show a user a line of ifish. A filter serves every place and thread that compiles a spec's patterns.
warnings.filterwarnings("ignore", r"Possible (nested )?set\b", FutureWarning, r"(ifish_lang|jsonschema)\.")
