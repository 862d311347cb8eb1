# Used only with --software-deployment-method conda. Set INTERCODER_SOURCE to what pip should
# install: the path of a checkout or a wheel, followed by [local] if you need that extra.
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - pip:
      - ${INTERCODER_SOURCE}
