# English to French: a plain GRU encoder-decoder memorises 32 sentences.
threads: 1  # a second thread only slows a network this small
model:
  class_path: tercet.models.Seq2Seq
  init_args:
    width: 64
    heads: 0
    teacher_forcing: 0.5
    learning_rate: 0.01
    beam_size: 3
data:
  class_path: tercet.datamodules.MiniCorpus
  init_args:
    vocabulary_size: 400
    batch_size: 128
trainer:
  max_epochs: 500
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 25
