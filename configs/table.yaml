# Your own table: --data.path FILE --data.target COLUMN.
model:
  class_path: tercet.models.MLP
  init_args:
    hidden: [128, 128]
    activation: silu
    members: 6
    embedding: 4
    dropout: 0.1
    optimizer: muon
    learning_rate: 0.02
    label_smoothing: 0.05
    monitor: mse
    beta2: 0.95
    weight_decay: 0.02
    schedule: linear
    warmup: 0.1
    bfloat16: true
data:
  class_path: tercet.datamodules.Table
  init_args:
    scaling: robust
