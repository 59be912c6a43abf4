# Multi30k: greedy decoding against beam search. --ckpt_path skips the training.
about: >-
  Greedy decoding takes the likeliest next token; beam search keeps several beginnings alive, at a cost in time.
  Every variant uses the same trained model. The seconds are for scoring the whole test set.
recipe: multi30k_fast
seeds: 1
variants:
  greedy: {model.beam_size: 1}
  beam 2: {model.beam_size: 2}
  beam 5: {model.beam_size: 5}
  beam 10: {model.beam_size: 10}
columns: [val_bleu, test_bleu, test_seconds, test_chrf]
