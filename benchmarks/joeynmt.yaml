# JoeyNMT's GRU with attention. translation.py writes the corpus and tercet's own subwords where it runs.
name: peer
joeynmt_version: 2.3.0
model_dir: model
use_cuda: false
data:
  train: train
  dev: val
  dataset_type: plain
  src: &side
    lang: en
    level: bpe
    voc_file: pieces.txt
    tokenizer_type: sentencepiece
    tokenizer_cfg: {model_file: subwords.model}
  trg: {<<: *side, lang: fr}
model:
  embed_initializer: normal
  embed_init_weight: 0.1
  encoder: &gru
    type: recurrent
    rnn_type: gru
    hidden_size: 256
    embeddings: {embedding_dim: 256}
    dropout: 0.2
    bidirectional: true
  decoder: {<<: *gru, bidirectional: false, attention: luong, init_hidden: bridge}
training:
  epochs: 2
  batch_size: 64
  optimizer: adam
  learning_rate: 0.002
  scheduling: exponential
  decrease_factor: 0.7
  clip_grad_norm: 1.0
  label_smoothing: 0.1
  normalization: tokens
  logging_freq: 100
  validation_freq: 900  # once, near the end: it saves no checkpoint otherwise
testing:
  beam_size: 5
  beam_alpha: 1.0
  batch_size: 64
  max_output_length: 80
  eval_metrics: [bleu]
