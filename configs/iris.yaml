# Fisher's irises: two hidden layers, three softmax outputs, RMSprop.
threads: 1  # a second thread only slows a network this small
model:
  class_path: tercet.models.MLP
  init_args:
    hidden: [16, 16]
    optimizer: rmsprop
    learning_rate: 0.01
data:
  class_path: tercet.datamodules.Iris
  init_args:
    batch_size: 8
    test_fraction: 0.2
    val_fraction: 0.16  # a fifth of what the test rows leave
trainer:
  max_epochs: 100
