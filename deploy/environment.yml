# The programs of the local stack, for machines that do not have them on PATH.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - meilisearch=1.5.1
  - valkey-server=9.1.0
  - llama.cpp=9222=cpu*
