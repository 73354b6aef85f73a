"""The seconds that sentence-transformers takes over a JSON list of texts: plain_encoding.py MODEL REVISION < TEXTS"""

import json
import sys
import time

if __name__ == "__main__":
    from sentence_transformers import SentenceTransformer

    model, texts = SentenceTransformer(sys.argv[1], revision=sys.argv[2], device="cpu"), json.load(sys.stdin)
    model.encode(texts[:32])
    began = time.perf_counter()
    model.encode(texts)
    print(time.perf_counter() - began)
