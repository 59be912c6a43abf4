# English to French everyday sentences.
model:
  class_path: tercet.models.Seq2Seq
  init_args:
    width: 192
    feed_forward: 384
    encoder_layers: 2
    decoder_layers: 2
    dropout: 0.05
    label_smoothing: 0.1
    optimizer: muon  # on the recurrent and attention matrices: far fewer epochs than Adam needs
    learning_rate: 0.007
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
  max_epochs: 10
