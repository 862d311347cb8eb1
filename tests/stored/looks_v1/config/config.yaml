texts: texts.csv
codebook: codebook.yaml
ratings: ratings
cache: responses
runs:
  m:
    ratings: model.csv
resamples: 0
exports: []
