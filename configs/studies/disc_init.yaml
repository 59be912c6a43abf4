# The disc: a shallow and a deep MLP under eight initialisations.
about: >-
  A shallow network learns from almost any start. In a deep one, each layer multiplies the signal by a factor that
  the weights' scale sets, so it vanishes or explodes unless that factor is near 1. Xavier and He choose it so.
  A network that diverged is scored as it stands: it gives every point the same class.
seeds: 10
epoch: last
settings: {trainer.check_val_every_n_epoch: 25}
grid:
  depth:
    shallow: {recipe: disc_shallow}
    deep: {recipe: disc_deep}
  initialisation:
    default: {}
    std 0.001: {model.init: normal, model.init_scale: 0.001}
    std 0.01: {model.init: normal, model.init_scale: 0.01}
    std 0.1: {model.init: normal, model.init_scale: 0.1}
    std 1: {model.init: normal, model.init_scale: 1}
    std 10: {model.init: normal, model.init_scale: 10}
    xavier: {model.init: xavier}
    he: {model.init: he}
columns: [train_error_rate, test_error_rate]
rank_by: val_error_rate
references:
  shallow, default: {test_error_rate: 0.015}
  shallow, std 0.001: {test_error_rate: 0.015}
  shallow, std 0.01: {test_error_rate: 0.015}
  shallow, std 0.1: {test_error_rate: 0.015}
  shallow, std 1: {test_error_rate: 0.015}
  shallow, std 10: {test_error_rate: 0.015}
  deep, default: {test_error_rate: 0.03}
  deep, std 0.001: {test_error_rate: 0.5}
  deep, std 0.01: {test_error_rate: 0.5}
  deep, std 0.1: {test_error_rate: 0.5}
  deep, std 1: {test_error_rate: 0.5}
  deep, std 10: {test_error_rate: 0.5}
