# MNIST digits with LeNet-5, trained for accuracy.
model:
  class_path: tercet.models.LeNet
  init_args:
    batch_norm: true
    label_smoothing: 0.1
    optimizer: muon
    activation: gelu
    learning_rate: 0.006
    weight_decay: 0.3
    schedule: linear
    warmup: 0.05
    monitor: accuracy  # with smoothed labels, the loss rewards the epoch that is merely surest
    bfloat16: true
data:
  class_path: tercet.datamodules.MNIST
  init_args:
    batch_size: 512
    rotation: 10
    zoom: 0.1
    shear: 0.13
    shift: 0.065
    contrast: 0.45  # varies the pen, and undoes the blur of resampling
trainer:
  max_epochs: 40
  check_val_every_n_epoch: 10  # of many epochs, a lucky early one would beat the annealed last
