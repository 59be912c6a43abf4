# MNIST digits with an MLP.
model:
  class_path: tercet.models.MLP
  init_args:
    hidden: [256, 128]
    optimizer: adamw
    learning_rate: 0.004
    weight_decay: 0.05
    schedule: linear
    warmup: 0.1
    label_smoothing: 0.1
    bfloat16: true
    monitor: accuracy
data:
  class_path: tercet.datamodules.MNIST
  init_args:
    batch_size: 256
    rotation: 8
    zoom: 0.08
    shear: 0.1
    shift: 0.05
trainer:
  max_epochs: 15
