# MNIST digits with LeNet-5, in one epoch.
model:
  class_path: tercet.models.LeNet
  init_args:
    batch_norm: true
    label_smoothing: 0.1
    optimizer: muon
    learning_rate: 0.02
    momentum: 0.8  # there are only 144 steps
    weight_decay: 0.02
    schedule: linear
    warmup: 0.05
    bfloat16: true
data:
  class_path: tercet.datamodules.MNIST
  init_args:
    batch_size: 384
trainer:
  max_epochs: 1
