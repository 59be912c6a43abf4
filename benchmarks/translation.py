"""Translation: each recipe's score and time, and speed against JoeyNMT's GRU at the same width and vocabulary."""

import argparse
import base64
import os
import re
import sys
import time
from pathlib import Path
from statistics import mean, median

import yaml

from benchmarks.harness import alone, fit, process, scratch, show

PEER = Path(__file__).parents[1] / ".venv-joeynmt"  # its pins conflict with tercet's
PEER_PACKAGES = ["joeynmt==2.3.0", "sentencepiece==0.2.0", "importlib_metadata<8", "zipp", "subword-nmt", "seaborn"]
PEER_PACKAGES += ["tensorboard", "protobuf", "absl-py"]
SAME_SIZE = ["--model.width=256", "--model.encoder_layers=1", "--model.decoder_layers=1", "--data.vocabulary_size=4000"]
PEER_CONFIG = Path(__file__).with_name("joeynmt.yaml")
EPOCHS = yaml.safe_load(PEER_CONFIG.read_text())["training"]["epochs"]


def sentences(split, language):
    from tercet.datamodules import Multi30k
    from tercet.datamodules.readers.text import read_lines

    return read_lines(
        next(path for path in Multi30k().fetch() if path.name.startswith(split) and f".{language}." in path.name)
    )


def bleu_as_published(checkpoint):
    """Lower-cased and Moses-tokenised, as WMT17's multimodal task was scored."""
    import sacrebleu
    from sacremoses import MosesPunctNormalizer, MosesTokenizer

    import tercet

    normalizer, tokenizer = MosesPunctNormalizer("fr"), MosesTokenizer("fr")
    ours, references = (
        [tokenizer.tokenize(normalizer.normalize(line.lower()), return_str=True) for line in lines]
        for lines in (tercet.load(checkpoint).predict(sentences("test", "en")), sentences("test", "fr"))
    )
    return {"BLEU as published": sacrebleu.corpus_bleu(ours, [references], tokenize="none", force=True).score}


def score_recipe(recipe):
    run = fit(recipe, recipe)
    row = {"BLEU": run["test"]["bleu"], "chrF": run["test"]["chrf"], "validation BLEU": run["val"]["bleu"]}
    row |= alone(bleu_as_published, run["folder"] / "best.ckpt") if recipe.startswith("multi30k") else {}
    show(recipe, [row | {"fit s": run["fit_seconds"], "command s": run["seconds"], "megabytes": run["megabytes"]}])
    print(run["test"]["signature"])


def tercet_speed(checkpoint, fit_seconds, folder):
    """Also leaves the corpus and the very same subwords in `folder`, for the peer."""
    import tercet

    translator, sources = tercet.load(checkpoint), sentences("val", "en")
    start = time.perf_counter()
    translations = translator.predict(sources, beam_size=5)
    seconds, subwords = time.perf_counter() - start, translator.encoder
    (folder / "subwords.model").write_bytes(base64.b64decode(subwords.model))
    (folder / "pieces.txt").write_text("\n".join(subwords.pieces(list(range(4, 4000)))))
    for split in ("train", "val"):
        for language in ("en", "fr"):
            (folder / f"{split}.{language}").write_text("\n".join(sentences(split, language)) + "\n")
    tokens = sum(len(tokens) + 1 for tokens in subwords.tokens(sentences("train", "fr")))
    return {"tokens/s": EPOCHS * tokens / fit_seconds, **decoding(translations, seconds)}


def joeynmt_speed(folder):
    if not PEER.exists():
        process(sys.executable, "-m", "pip", "install", "--no-deps", "--target", PEER, *PEER_PACKAGES)
    environment = os.environ | {"PYTHONPATH": str(PEER), "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}  # for its own files
    run = process(sys.executable, "-m", "joeynmt", "train", PEER_CONFIG, cwd=folder, env=environment)
    rates = [float(rate) for rate in re.findall(r"Tokens per Sec: +(\d+)", run["output"])]
    seconds = float(re.findall(r"Generation took ([\d.]+)", run["output"])[-1])  # its closing run, with the beam
    translations = (folder / "model" / "best.hyps.dev").read_text().splitlines()
    return {"tokens/s": median(rates), "megabytes": run["megabytes"], **decoding(translations, seconds)}


def decoding(translations, seconds):
    """With the length and the score, as a model that rambles takes longer."""
    import sacrebleu

    return {
        "sentences/s, beam 5": len(translations) / seconds,
        "words in a translation": mean(len(line.split()) for line in translations),
        "validation BLEU": sacrebleu.corpus_bleu(translations, [sentences("val", "fr")]).score,
    }


def compare_speed():
    run = fit("speed", "multi30k_fast", *SAME_SIZE, f"--trainer.max_epochs={EPOCHS}", test=False)
    (folder := scratch("peer")).mkdir()
    ours = alone(tercet_speed, run["folder"] / "best.ckpt", run["fit_seconds"], folder)
    ours["megabytes"], theirs = run["megabytes"], joeynmt_speed(folder)
    rows = [{"": key, "tercet": ours[key], "JoeyNMT": theirs[key], "ratio": ours[key] / theirs[key]} for key in ours]
    show("Speed", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "multi30k_fast", "multi30k", "tatoeba"])
    for part in parser.parse_args().parts:
        compare_speed() if part == "speed" else score_recipe(part)
