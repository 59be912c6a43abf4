# Iris: RMSprop, SGD and Adam, beside scikit-learn's MLP.
about: Three optimisers at one learning rate, 0.01, with scikit-learn's MLPClassifier at its defaults on the same rows.
recipe: iris
seeds: 30
variants:
  rmsprop: {model.optimizer: rmsprop}
  sgd: {model.optimizer: sgd}
  adam: {model.optimizer: adam}
baselines: [scikit-learn MLP]
