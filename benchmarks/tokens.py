"""Compare the token estimate with real tokenizers: python benchmarks/tokens.py DATA_DIR

DATA_DIR holds the folders `skills` and `playbooks`, which the estimate was tuned on, and
`matching`, which it was not. Exits with 1 if it is below a real count for a tuning text.
"""

import json
import re
import statistics
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from skillbook.text.tokens import count_tokens

MODELS = ("openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct")


def files_in(folder: Path) -> list[str]:
    return [path.read_text("utf-8") for path in sorted(folder.rglob("*")) if path.is_file()]


def samples(data: Path) -> dict[str, list[str]]:
    playbooks = files_in(data / "playbooks" / "ace")
    families = (data / "matching" / "families.jsonl").read_text("utf-8").splitlines()
    return {
        "skills": files_in(data / "skills"),
        "playbooks": files_in(data / "playbooks"),
        "ACE entries": [e for text in playbooks for e in re.split(r"\n(?=\[)", text)[1:]],
        "unseen lessons": [json.loads(line)["lesson"] for line in families],
    }


def main(data: Path) -> int:
    too_low = 0
    for model in MODELS:
        tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json")).compile()
        for name, texts in samples(data).items():
            ratios = [count_tokens(text) / len(tokenizer.encode(text).ids) for text in texts]
            low = sum(ratio < 1 for ratio in ratios)
            too_low += 0 if name.startswith("unseen") else low
            print(
                f"{model}, {len(texts)} {name}: estimate / real is {min(ratios):.2f} at least, "
                f"{statistics.median(ratios):.2f} at the median; {low} too low"
            )
    return int(too_low > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
