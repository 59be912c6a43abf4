# MNIST: LeNet-5 against an MLP on plain, shifted and scrambled digits.
about: >-
  Must a network's structure match its data's? Convolution assumes that nearby pixels belong together, and that a
  pattern means the same anywhere. Shifted digits reward that; one fixed permutation of the pixels makes it false,
  and means nothing to an MLP. Both train alike, with no distortion.
seeds: 5
settings:
  trainer: {max_epochs: 4, check_val_every_n_epoch: 1}
  data: {rotation: 0, zoom: 0, shear: 0, shift: 0, contrast: 0}
grid:
  digits:
    plain: {}
    shifted: {data.scatter: 4}
    permuted: {data.permute: true}
  network:
    LeNet-5: {recipe: mnist_lenet}
    MLP: {recipe: mnist_mlp}
columns: [val_accuracy, test_accuracy]
references:
  plain, LeNet-5: {test_accuracy: 0.9719}
  plain, MLP: {test_accuracy: 0.9683}
