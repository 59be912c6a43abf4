# English to French everyday sentences.
model:
  class_path: tercet.models.Seq2Seq
  init_args:
    dropout: 0.15
    label_smoothing: 0.1
    optimizer: muon
    learning_rate: 0.004
    weight_decay: 0.05
    beta2: 0.98
    schedule: linear
    warmup: 0.05
    monitor: bleu
    bfloat16: true
data:
  class_path: tercet.datamodules.Tatoeba
  init_args:
    vocabulary_size: 4000
    batch_size: 3000
trainer:
  max_epochs: 8
