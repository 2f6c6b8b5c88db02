"""Embeds a JSON list of texts from stdin with sentence-transformers, and times that.

Prints the texts, their vectors, and the best of three times singly and in batches of 32.
"""

import json
import sys
import timeit

from sentence_transformers import SentenceTransformer


def main() -> None:
    texts: list[str] = json.load(sys.stdin)
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    vectors = [[round(float(value), 6) for value in vector] for vector in model.encode(texts)]
    singly = min(timeit.repeat(lambda: [model.encode(text) for text in texts], number=1, repeat=3))
    batched = min(timeit.repeat(lambda: model.encode(texts, batch_size=32), number=1, repeat=3))
    print(json.dumps({"texts": texts, "vectors": vectors, "seconds": [singly, batched]}))


if __name__ == "__main__":
    main()
