# Breast Cancer Wisconsin: a 30-16-8-1 MLP with one sigmoid output.
threads: 1  # a second thread only slows a network this small
model:
  class_path: tercet.models.MLP
  init_args:
    hidden: [16, 8]
    single_logit: true
    init: normal
    optimizer: adamw
    learning_rate: 0.002
    weight_decay: 0.1
data:
  class_path: tercet.datamodules.BreastCancer
  init_args:
    batch_size: 32
trainer:
  max_epochs: 50
