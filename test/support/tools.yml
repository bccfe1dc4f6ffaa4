# Programs that only the tests need.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=18.4
  - docker-compose=5.1.4
  - kustomize=5.8.1
