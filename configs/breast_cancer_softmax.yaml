# Breast Cancer Wisconsin: two softmax outputs, He weights, plain mini-batch descent.
threads: 1  # a second thread only slows a network this small
model:
  class_path: tercet.models.MLP
  init_args:
    hidden: [24, 24]
    init: he
    optimizer: sgd
    learning_rate: 0.03
data:
  class_path: tercet.datamodules.BreastCancer
  init_args:
    batch_size: 16
trainer:
  max_epochs: 80
