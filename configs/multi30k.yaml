# English to French image captions, trained for quality.
model:
  class_path: tercet.models.Seq2Seq
  init_args:
    width: 192
    feed_forward: 384
    encoder_layers: 3
    decoder_layers: 2
    dropout: 0.2  # 29,000 pairs are soon learnt by heart
    token_dropout: 0.1
    label_smoothing: 0.1
    optimizer: muon  # on the recurrent and attention matrices: far fewer epochs than Adam needs
    learning_rate: 0.007
    weight_decay: 0.15
    beta2: 0.98
    schedule: linear
    warmup: 0.05
    monitor: bleu
    bfloat16: true
data:
  class_path: tercet.datamodules.Multi30k
  init_args:
    vocabulary_size: 4000
    batch_size: 2000
trainer:
  max_epochs: 32
  check_val_every_n_epoch: 2
