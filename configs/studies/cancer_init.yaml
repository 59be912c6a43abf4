# Breast Cancer: Gaussian, Xavier and constant first weights.
about: >-
  Does it matter how the first weights are drawn? Neurons that start with equal weights get equal gradients, so
  they stay copies of each other: distinct_neurons counts how many of the first layer's 16 differ after training.
recipe: breast_cancer
seeds: 30
epoch: last
settings: {model.optimizer: adam, model.learning_rate: 0.001, model.weight_decay: 0, trainer.max_epochs: 50}
variants:
  gaussian: {model.init: normal, model.init_scale: 0.1}
  xavier: {model.init: xavier}
  constant: {model.init: constant, model.init_scale: 0.5}
rank_by: val_loss
columns: [val_loss, test_accuracy, distinct_neurons]
references:
  gaussian: {val_loss: 0.0243}
  xavier: {val_loss: 0.1213}
  constant: {val_loss: 0.7503}
