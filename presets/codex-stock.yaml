# Codex with its own model catalog. A few tools stay visible to the model, but do nothing.
extends: codex
values:
  catalog_name: []
config_files:
  ../catalog.json: null
