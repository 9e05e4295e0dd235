"""Checks that the generate example's greedy tokens are those of Python transformers.

Usage: compare_greedy.py COMMAND...   (the command that runs the example)
"""

import json
import subprocess
import sys

from transformers import AutoTokenizer, GPT2LMHeadModel

MODEL = "distilbert/distilgpt2"
PROMPTS = ["The meaning of life is", "In 1969, the café's owner discovered that"]
TOKENS = 24


def reference(prompt: str) -> list[int]:
    inputs = AutoTokenizer.from_pretrained(MODEL)(prompt, return_tensors="pt")
    model = GPT2LMHeadModel.from_pretrained(MODEL)
    output = model.generate(**inputs, do_sample=False, max_new_tokens=TOKENS)
    return [int(token) for token in output[0][inputs["input_ids"].shape[1] :]]


def example(command: list[str], prompt: str) -> list[int]:
    options = ["--greedy", "--ids", "--tokens", str(TOKENS), "--prompt", prompt]
    printed = subprocess.check_output(command + options, text=True)
    print(printed)
    line = next(line for line in printed.splitlines() if line.startswith("ids: "))
    return [int(token) for token in json.loads(line.removeprefix("ids: "))]


def main() -> None:
    for prompt in PROMPTS:
        got, expected = example(sys.argv[1:], prompt), reference(prompt)
        if got != expected:
            sys.exit(f"{prompt!r}: got {got}, and transformers gives {expected}")
    print(f"greedy output matches transformers on {len(PROMPTS)} prompts")


if __name__ == "__main__":
    main()
