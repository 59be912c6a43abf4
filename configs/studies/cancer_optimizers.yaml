# Breast Cancer: plain mini-batch descent against Adam.
about: Adam is expected to converge faster early on, and to end about level with plain descent.
recipe: breast_cancer_softmax
seeds: 30
variants:
  sgd: {model.optimizer: sgd, model.learning_rate: 0.01}
  adam: {model.optimizer: adam, model.learning_rate: 0.001}
columns: [val_accuracy, test_accuracy, test_loss, test_f1]
references:
  sgd: {test_accuracy: 0.98, test_loss: 0.0153}
