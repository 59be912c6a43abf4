# MNIST digits with LeNet-5, trained for speed.
model:
  class_path: tercet.models.LeNet
  init_args:
    batch_norm: true
    optimizer: muon
    learning_rate: 0.01
    weight_decay: 0.02
    schedule: linear
    warmup: 0.05
    label_smoothing: 0.1
    bfloat16: true
data:
  class_path: tercet.datamodules.MNIST
  init_args:
    batch_size: 256
trainer:
  max_epochs: 1
