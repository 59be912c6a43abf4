# MNIST digits with LeNet-5, trained for accuracy.
model:
  class_path: tercet.models.LeNet
  init_args:
    batch_norm: true
    label_smoothing: 0.1
    optimizer: muon
    activation: gelu
    learning_rate: 0.006
    weight_decay: 0.1
    schedule: linear
    warmup: 0.05
    bfloat16: true
data:
  class_path: tercet.datamodules.MNIST
  init_args:
    batch_size: 512
    rotation: 8  # stronger distortion did worse on validation images
    zoom: 0.08
    shear: 0.1
    shift: 0.05
trainer:
  max_epochs: 36
