# Your own images: --data.path FOLDER, with a sub-folder for each class.
model:
  class_path: tercet.models.LeNet
  init_args:
    batch_norm: true
    label_smoothing: 0.1
    optimizer: muon
    learning_rate: 0.006
    weight_decay: 0.1
    schedule: linear
    warmup: 0.05
    monitor: mse
    bfloat16: true
data:
  class_path: tercet.datamodules.Images
  init_args:
    rotation: 8
    zoom: 0.08
    shear: 0.1
    shift: 0.05
