# Inside or outside a disc: six ever wider hidden layers, plain SGD.
threads: 1  # a second thread only slows a network this small
model:
  class_path: tercet.models.MLP
  init_args:
    hidden: [4, 8, 16, 32, 64, 128]
    optimizer: sgd
    learning_rate: 0.1
data:
  class_path: tercet.datamodules.Disc
  init_args:
    batch_size: 100
trainer:
  max_epochs: 250
  check_val_every_n_epoch: 5  # an epoch is only ten steps
