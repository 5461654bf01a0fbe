version: v2
lint:
  use: [STANDARD]
  # The folder is the Python package, which cannot share the name of the top-level `cabinscope`.
  except: [PACKAGE_DIRECTORY_MATCH]
  # TorchServe chose these names.
  ignore: [cabinscope_protos/torchserve]
